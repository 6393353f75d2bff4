/* The changes from an earlier trace. */
#include "serve/calls.h"

#define ROWS_OF_KIND 6

bool api_compare(Api *api, Side before, GError **error)
{
    return (api->changes =
                diff_traces((Side[]){before, {api->trace, api->selection}}, &api->changed_stacks, error));
}

/* The rows of one "kind", or the first of each. */
bool call_diff(Api *api, Call *call, GError **error)
{
    if (!api->changes)
        return fail_usage(error, "there is no trace to compare with");
    g_autoptr(Result) shown = result_new(api->changes->columns);
    const char *wanted = call_text(call, "kind");
    for (size_t row = 0; row < api->changes->row_count; row++) {
        const Cell *cells = result_row(api->changes, row);
        if (*wanted
                ? strcmp(cells[DIFF_KIND].text, wanted) == 0
                : row < ROWS_OF_KIND || *call_text(call, "find") ||
                      cells[DIFF_KIND].text != result_row(api->changes, row - ROWS_OF_KIND)[DIFF_KIND].text)
            result_add_cells(shown, cells, shown->column_count);
    }
    shown->note = api->changes->note;
    return answer_table(api, call, shown, error);
}
