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

bool sort_keyed(Bulk *items, size_t count, Bulk *scratch, GError **error)
{
    while (end_of_run(items->data, 0, count) < count) {
        if (!bulk_reserve(scratch, count * sizeof(Keyed), error))
            return false;
        const Keyed *from = items->data;
        for (size_t start = 0, end; start < count; start = end) {
            size_t middle = end_of_run(from, start, count);
            end = end_of_run(from, middle, count);
            merge(from + start, from + middle, from + end, (Keyed *)scratch->data + start);
        }
        Bulk merged = *scratch;
        *scratch = *items;
        *items = merged;
    }
    return true;
}
