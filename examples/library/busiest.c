/* Prints a trace's three busiest threads, and the switches on each CPU.
 *
 *   cc busiest.c $(pkg-config --cflags --libs weft) -o busiest && ./busiest trace.dat
 */
#include <inttypes.h>
#include <stdio.h>
#include <weft/weft.h>

int main(int argc, char **argv)
{
    char *error = NULL;
    weft_trace *trace = weft_open(argc > 1 ? argv[1] : "trace.dat", NULL, &error);

    weft_rows *threads = trace ? weft_report(trace, "threads", NULL, &error) : NULL;
    for (int shown = 0; threads && shown < 3 && weft_next(threads, &error) > 0; shown++)
        printf("%s ran for %" PRId64 " ns\n", weft_text(threads, weft_column_index(threads, "name")),
               weft_integer(threads, weft_column_index(threads, "running_ns")));
    weft_free_rows(threads);

    weft_rows *cpus =
        error ? NULL : weft_query(trace, "select cpu, count(*) from sched group by cpu", &error);
    while (cpus && weft_next(cpus, &error) > 0)
        printf("CPU %" PRId64 " switched %" PRId64 " times\n", weft_integer(cpus, 0), weft_integer(cpus, 1));
    weft_free_rows(cpus);

    weft_close(trace);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n", error);
    weft_free_error(error);
    return 1;
}
