/* percentile(X, P) and median(X), as SQLite's own extension defines them: P is from 0 to 100, and a rank
 * between two values lies on the line between them. NULLs are passed over. */
#include "analysis/spread.h"
#include "sql/modules.h"

#include <math.h>

typedef struct {
    Bulk keys;
    size_t count;
    double percent;
} Values;

/* Turns a double's bits into an integer that sorts as it does, and back. */
static int64_t reorder_bits(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t key_of_real(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return reorder_bits(bits);
}

static double real_of_key(int64_t key)
{
    double value;
    key = reorder_bits(key);
    memcpy(&value, &key, sizeof value);
    return value;
}

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void add_value(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    Values *values = sqlite3_aggregate_context(context, sizeof *values);
    double percent = argc == 1 ? 50 : is_number(argv[1]) ? sqlite3_value_double(argv[1]) : NAN;
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL)
        return;
    if (!values || !bulk_reserve(&values->keys, (values->count + 1) * sizeof(int64_t), NULL)) {
        sqlite3_result_error_nomem(context);
    } else if (!(percent >= 0 && percent <= 100) || (values->count && percent != values->percent)) {
        sqlite3_result_error(context, "percentile() takes one number from 0 to 100 as its second argument",
                             -1);
    } else if (!is_number(argv[0])) {
        sqlite3_result_error(context, "percentile() and median() take numbers", -1);
    } else {
        values->percent = percent;
        ((int64_t *)values->keys.data)[values->count++] = key_of_real(sqlite3_value_double(argv[0]));
    }
}

static void finish(sqlite3_context *context)
{
    Values *values = sqlite3_aggregate_context(context, 0);
    if (values && values->count) {
        int64_t *keys = values->keys.data;
        double rank = values->percent * (double)(values->count - 1) / 100;
        size_t below = (size_t)rank;
        double low = real_of_key(select_rank(keys, values->count, below));
        double high = rank > (double)below
                          ? real_of_key(select_rank(keys + below + 1, values->count - below - 1, 0))
                          : low;
        sqlite3_result_double(context, high > low ? low + (high - low) * (rank - (double)below) : low);
    }
    if (values)
        bulk_free(&values->keys);
}

bool register_percentiles(sqlite3 *connection)
{
    return sqlite3_create_function(connection, "percentile", 2, SQLITE_UTF8, NULL, NULL, add_value, finish) ==
               SQLITE_OK &&
           sqlite3_create_function(connection, "median", 1, SQLITE_UTF8, NULL, NULL, add_value, finish) ==
               SQLITE_OK;
}
