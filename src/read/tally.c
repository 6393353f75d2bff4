#include "read/tally.h"

#define MAX_KINDS 1000
#define KINDS_NAMED 24

void tally_add(Tally *tally, const char *kind, uint64_t count)
{
    if (!count)
        return;
    if (!tally->counts)
        tally->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    uint64_t *total = g_hash_table_lookup(tally->counts, kind);
    if (!total && g_hash_table_size(tally->counts) >= MAX_KINDS)
        total = g_hash_table_lookup(tally->counts, kind = "others");
    if (!total)
        g_hash_table_insert(tally->counts, g_strdup(kind), total = g_new0(uint64_t, 1));
    *total += count;
}

static uint64_t count_of(GHashTable *counts, const char *kind)
{
    return *(const uint64_t *)g_hash_table_lookup(counts, kind);
}

static gint compare_kinds(gconstpointer a, gconstpointer b, gpointer counts)
{
    uint64_t first = count_of(counts, a), second = count_of(counts, b);
    return first == second ? strcmp(a, b) : first > second ? -1 : 1;
}

void tally_report(const Tally *tally, Builder *builder, Problem problem)
{
    if (!tally->counts)
        return;
    g_autoptr(GList) kinds =
        g_list_sort_with_data(g_hash_table_get_keys(tally->counts), compare_kinds, tally->counts);
    GString *list = g_string_new(NULL);
    uint64_t total = 0, place = 0;
    for (const GList *kind = kinds; kind; kind = kind->next, place++) {
        uint64_t count = count_of(tally->counts, kind->data);
        total += count;
        if (place >= KINDS_NAMED)
            continue;
        g_string_append_printf(list, "%s%s (", place ? ", " : "", (const char *)kind->data);
        append_count(list, (int64_t)count);
        g_string_append_c(list, ')');
    }
    if (place > KINDS_NAMED)
        g_string_append_printf(list, " and %" G_GUINT64_FORMAT " more kinds", place - KINDS_NAMED);
    builder_problem_about(builder, problem, total, g_string_free(list, false));
}

void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->counts, g_hash_table_unref);
}
