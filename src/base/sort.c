#include "base/sort.h"

#include <string.h>

static size_t end_of_run(const Keyed *items, size_t start, size_t count)
{
    size_t end = MIN(start + 1, count);
    while (end < count && items[end - 1].key <= items[end].key)
        end++;
    return end;
}

static void merge(const Keyed *left, const Keyed *middle, const Keyed *end, Keyed *out)
{
    const Keyed *right = middle;
    while (left < middle && right < end) {
        bool takes_right = right->key < left->key;
        *out++ = *(takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
    out = mempcpy(out, left, (size_t)(middle - left) * sizeof *out);
    memcpy(out, right, (size_t)(end - right) * sizeof *out);
}

static void merge_pairs_of_runs(const Keyed *from, size_t start, size_t count, Keyed *to)
{
    for (size_t end; start < count; start = end) {
        size_t middle = end_of_run(from, start, count);
        end = end_of_run(from, middle, count);
        merge(from + start, from + middle, from + end, to + start);
    }
}

/* The first run is often most of the whole, so it is left out until the last merge. */
bool sort_keyed(Bulk *items, size_t count, Bulk *scratch, GError **error)
{
    size_t head = end_of_run(items->data, 0, count);
    if (head == count)
        return true;
    if (!bulk_reserve(scratch, count * sizeof(Keyed), error))
        return false;
    Keyed *first = items->data, *from = first, *to = scratch->data;
    while (end_of_run(from, head, count) < count) {
        merge_pairs_of_runs(from, head, count, to);
        Keyed *merged = to;
        to = from;
        from = merged;
    }
    if (from != first)
        memcpy(first + head, from + head, (count - head) * sizeof(Keyed));
    merge(first, first + head, first + count, scratch->data);
    Bulk sorted = *scratch;
    *scratch = *items;
    *items = sorted;
    return true;
}
