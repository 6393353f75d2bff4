#include "analysis/equal_arguments.h"

#include "base/map.h"
#include "base/parts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SETS_PER_PART 16384
/* Past this many different sets, the later ones are compared only with those. */
#define MOST_REMEMBERED ((uint32_t)1 << 22)

/* Two sets with one hash of 128 bits are taken to be equal. */
typedef struct {
    XXH128_hash_t hash;
    uint64_t set; /* or NO_ARGUMENTS */
} Digest;

typedef struct {
    const Trace *trace;
    EventReaders *readers;
    uint64_t *firsts;
    Map by_hash;
    Bulk remembered; /* of Digest */
} Search;

static void spell_out(FieldList fields, GString *bytes)
{
    bytes->len = 0;
    for (const Field *field = fields.items; field < fields.items + fields.count; field++) {
        const uint64_t head[] = {field->type | text_length(field->name) << 8, (uint64_t)field->number,
                                 text_length(field->text)};
        append_text(bytes, text_sized(head, sizeof head));
        append_text(bytes, field->name);
        append_text(bytes, field->text);
    }
}

static bool digest_part(void *context, uint32_t part, unsigned worker, GString *out, GError **error)
{
    Search *search = context;
    EventReader *reader = event_readers_get(search->readers, worker);
    g_autoptr(GString) bytes = g_string_new(NULL);
    Items sets = items_of_part(argument_set_count(search->trace), SETS_PER_PART, part);
    for (size_t set = sets.first; set < sets.end; set++) {
        FieldList fields;
        if (!arguments_load(reader, set, &fields, error))
            return false;
        spell_out(fields, bytes);
        Digest digest = {XXH3_128bits(bytes->str, bytes->len), fields.count ? set : NO_ARGUMENTS};
        append_text(out, text_sized(&digest, sizeof digest));
    }
    return true;
}

static bool match_part(void *context, uint32_t part, Text bytes, GError **error)
{
    Search *search = context;
    uint64_t *first = search->firsts + (size_t)part * SETS_PER_PART;
    for (const Digest *own = (const Digest *)bytes.start; own < (const Digest *)bytes.end; own++, first++) {
        uint32_t place = map_get(&search->by_hash, own->hash.low64), count = (uint32_t)search->by_hash.count;
        const Digest *known = place == NONE ? own : (const Digest *)search->remembered.data + place;
        *first = known->hash.high64 == own->hash.high64 ? known->set : own->set;
        if (place != NONE || count == MOST_REMEMBERED)
            continue;
        if (!bulk_reserve(&search->remembered, (count + 1) * sizeof *own, error) ||
            !map_put(&search->by_hash, own->hash.low64, count, error))
            return false;
        ((Digest *)search->remembered.data)[count] = *own;
    }
    return true;
}

bool find_equal_arguments(EventReaders *readers, Bulk *firsts, GError **error)
{
    const Trace *trace = readers->trace;
    uint64_t count = argument_set_count(trace);
    if (!bulk_reserve(firsts, count * sizeof(uint64_t), error))
        return false;
    Search search = {trace, readers, firsts->data};
    bool ok =
        make_in_parts(trace->jobs, part_count(count, SETS_PER_PART), digest_part, match_part, &search, error);

    map_free(&search.by_hash);
    bulk_free(&search.remembered);
    return ok;
}
