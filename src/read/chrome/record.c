#include "read/chrome/record.h"

#include "base/cursor.h"

#include <math.h>

typedef enum {
    OTHER,
    PHASE,
    TIME,
    DURATION,
    PID,
    TID,
    CATEGORY,
    NAME,
    ARGUMENTS,
    ID,
    ID2,
    INSTANT_SCOPE,
    BINDING,
    FRAME,
    SCOPE,
    BIND_ID,
    FLOW_IN,
    FLOW_OUT,
    PREVIOUS,
    KEYS
} Key;

/* A key of up to four letters as one number. The multiplier gives each of those below a place of its own. */
#define KEY(a, b, c, d) ((uint32_t)(a) | (b) << 8 | (c) << 16 | (d) << 24)
#define PLACE_OF_KEY(letters) ((uint32_t)((letters) * 0x9e377a19U) >> 27)
#define SHORT_KEY(key, letters) [PLACE_OF_KEY(letters)] = {letters, key}

static const struct {
    uint32_t letters;
    Key key;
} short_keys[32] = {
    SHORT_KEY(PHASE, KEY('p', 'h', 0, 0)),       SHORT_KEY(TIME, KEY('t', 's', 0, 0)),
    SHORT_KEY(DURATION, KEY('d', 'u', 'r', 0)),  SHORT_KEY(PID, KEY('p', 'i', 'd', 0)),
    SHORT_KEY(TID, KEY('t', 'i', 'd', 0)),       SHORT_KEY(CATEGORY, KEY('c', 'a', 't', 0)),
    SHORT_KEY(NAME, KEY('n', 'a', 'm', 'e')),    SHORT_KEY(ARGUMENTS, KEY('a', 'r', 'g', 's')),
    SHORT_KEY(ID, KEY('i', 'd', 0, 0)),          SHORT_KEY(ID2, KEY('i', 'd', '2', 0)),
    SHORT_KEY(INSTANT_SCOPE, KEY('s', 0, 0, 0)), SHORT_KEY(BINDING, KEY('b', 'p', 0, 0)),
    SHORT_KEY(FRAME, KEY('s', 'f', 0, 0)),
};

typedef struct {
    const JsonMember *all;
    uint32_t places[KEYS]; /* in `all`, plus one; or 0 */
} Members;

static inline Key key_of_member(const JsonMember *member)
{
    static const char *const long_keys[] = {"scope", "bind_id", "flow_in", "flow_out", "weft_previous"};
    size_t length = text_length(member->key);
    if (G_LIKELY(length <= 4)) {
        uint32_t letters =
            (uint32_t)(load_unsigned(member->key.start, 4, false) & ((1ULL << 8 * length) - 1));
        return short_keys[PLACE_OF_KEY(letters)].key * (short_keys[PLACE_OF_KEY(letters)].letters == letters);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(long_keys); i++)
        if (text_equals(member->key, text_of(long_keys[i])))
            return SCOPE + i;
    return OTHER;
}

/* NULL to NULL if there is none. */
static inline Text value_of(const Members *found, Key key)
{
    return found->places[key] ? found->all[found->places[key] - 1].value : (Text){};
}

static inline Place place_of(const EventPiece *piece, Text text)
{
    return text.start ? (Place){(uint32_t)(text.start - (const char *)piece->buffer.data),
                                (uint32_t)text_length(text)}
                      : (Place){};
}

/* Most ids and times are short, and the text is padded. */
static inline uint64_t hash_of(Text text)
{
    size_t length = text_length(text);
    return length > 7 ? text_hash(text)
           : length   ? spread_bits(load_unsigned(text.start, 8, false) << (64 - 8 * length) | length)
                      : 0;
}

static inline uint64_t hash_of_both(Text first, Text second)
{
    return spread_bits(hash_of(first)) + hash_of(second);
}

static inline bool parse_microseconds(Text text, int64_t *nanoseconds)
{
    Text rest = text;
    uint64_t whole;
    if (!text_take_long_unsigned(&rest, &whole) || !text_is_empty(rest) || whole >= MAX_TIME / 1000)
        return text_to_scaled(json_unquoted(text), 3, nanoseconds);
    *nanoseconds = (int64_t)whole * 1000;
    return true;
}

/* 10, "10" and "0xa" are one id. */
static uint64_t hash_of_id(Text id)
{
    int64_t number;
    id = json_unquoted(id);
    return text_to_integer(id, &number) ? spread_bits((uint64_t)number) : hash_of(id);
}

static char first_letter(Text string)
{
    string = json_unquoted(string);
    return text_is_empty(string) ? '\0' : *string.start;
}

static void take_id2(void *context, const JsonMember *members, size_t count)
{
    if (count)
        *(JsonMember *)context = members[0];
}

static void set_id(const RecordMaker *maker, Members *found, Record *record)
{
    JsonMember id2 = {TEXT(""), value_of(found, ID)};
    if (found->places[ID2] && *value_of(found, ID2).start == '{')
        json_visit_objects(maker->inner_parser, value_of(found, ID2), take_id2, &id2);
    record->event.id_scope = text_is_empty(id2.key)                ? ID_UNSCOPED
                             : text_equals(id2.key, TEXT("local")) ? ID_LOCAL
                                                                   : ID_GLOBAL;
    record->event.id = hash_of_id(id2.value) + spread_bits(hash_of(value_of(found, SCOPE)));
    record->id = place_of(maker->piece, id2.value);
}

/* Room for the next record, which is added by counting it. NULL on failure. */
static inline Record *next_record(const RecordMaker *maker)
{
    EventPiece *piece = maker->piece;
    size_t size = (piece->count + (size_t)1) * sizeof(Record);
    if (G_UNLIKELY(size > piece->storage.size) &&
        (*maker->error || !bulk_reserve(&piece->storage, size, maker->error)))
        return NULL;
    piece->records = piece->storage.data;
    return &piece->records[piece->count];
}

typedef struct {
    const RecordMaker *maker;
    Record record;
} Counter;

/* A counter's event has a value for each of its series. */
static void add_values(void *context, const JsonMember *series, size_t count)
{
    const Counter *counter = context;
    Record record = counter->record;
    for (size_t i = 0; i < count; i++) {
        double value = NAN;
        if (!text_equals(series[i].value, TEXT("null")) &&
            !text_to_real(json_unquoted(series[i].value), &value))
            continue;
        memcpy(&record.event.duration, &value, sizeof value);
        record.arguments =
            place_of(counter->maker->piece, (Text){series[i].key.start - 1, series[i].key.end + 1});
        record.what = spread_bits(counter->record.what) + hash_of(series[i].key);
        Record *next = next_record(counter->maker);
        if (!next)
            return;
        *next = record;
        counter->maker->piece->count++;
    }
}

void count_damage(EventPiece *piece, const char *at)
{
    if (!piece->damaged.count++)
        piece->damaged.first = piece->offset + (uint64_t)(at - (const char *)piece->buffer.data);
}

static void set_flow(const Members *found, PhasedEvent *event)
{
    /* weft's own files bind a flow to the event before it, which no time can do. */
    event->binding = found->places[PREVIOUS]                                                ? BIND_LAST_MARK
                     : event->phase == 'f' && first_letter(value_of(found, BINDING)) != 'e' ? BIND_NEXT
                                                                                            : BIND_ENCLOSING;
    if (!found->places[BIND_ID])
        return;
    event->bind_id = hash_of_id(value_of(found, BIND_ID));
    event->flows_in = first_letter(value_of(found, FLOW_IN)) == 't';
    event->flows_out = first_letter(value_of(found, FLOW_OUT)) == 't';
}

void add_records(void *context, const JsonMember *members, size_t count)
{
    const RecordMaker *maker = context;
    EventPiece *piece = maker->piece;
    Members found = {members};
    /* Some writers end the array with an empty object, to be rid of the last comma. */
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        found.places[key_of_member(&members[i])] = (uint32_t)i + 1;
    char phase = found.places[PHASE] ? first_letter(value_of(&found, PHASE)) : maker->usual_phase,
         scope = first_letter(value_of(&found, INSTANT_SCOPE));
    Record *record = next_record(maker);
    if (!record)
        return;
    *record = (Record){
        .event = {.phase = phase,
                  .instant_scope = scope == 'g'   ? SCOPE_GLOBAL
                                   : scope == 'p' ? SCOPE_PROCESS
                                                  : SCOPE_THREAD},
        .who = hash_of_both(value_of(&found, PID), value_of(&found, TID)),
        .what = hash_of_both(value_of(&found, CATEGORY), value_of(&found, NAME)),
        .pid = place_of(piece, value_of(&found, PID)),
        .tid = place_of(piece, value_of(&found, TID)),
        .category = place_of(piece, value_of(&found, CATEGORY)),
        .name = place_of(piece, value_of(&found, NAME)),
        .arguments = text_length(value_of(&found, ARGUMENTS)) > 2 && *value_of(&found, ARGUMENTS).start == '{'
                         ? place_of(piece, value_of(&found, ARGUMENTS))
                         : (Place){},
    };
    if (!phase || (!parse_microseconds(value_of(&found, TIME), &record->event.time) && phase != 'M')) {
        count_damage(piece, members[0].key.start);
        return;
    }
    if (!found.places[DURATION] || !parse_microseconds(value_of(&found, DURATION), &record->event.duration))
        record->event.duration = -1;
    if (found.places[ID] || found.places[ID2])
        set_id(maker, &found, record);
    set_flow(&found, &record->event);

    if (phase == 'C') {
        record->what =
            spread_bits(hash_of_both(value_of(&found, PID), value_of(&found, NAME))) + record->event.id;
        if (record->arguments.size)
            json_visit_objects(maker->inner_parser, value_of(&found, ARGUMENTS), add_values,
                               &(Counter){maker, *record});
        return;
    }
    if (phase == 'P' && found.places[FRAME]) {
        record->event.phase = PHASE_OF_SAMPLE;
        record->id = place_of(piece, value_of(&found, FRAME));
        record->arguments = place_of(piece, json_member(members, count, TEXT("comm")));
        if (!text_to_scaled(json_unquoted(json_member(members, count, TEXT("weight"))), 0,
                            &record->event.duration))
            record->event.duration = 1;
        int64_t cpu;
        bool has_cpu =
            text_to_integer(json_member(members, count, TEXT("cpu")), &cpu) && cpu >= 0 && cpu < MAX_CPUS;
        record->event.id = has_cpu ? (uint64_t)cpu : NO_CPU;
    }
    piece->count++;
}
