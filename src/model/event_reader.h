/* Decoding raw events on demand, through the decoder that their reader gave the trace. */
#pragma once

#include "model/raw.h"

typedef struct {
    Text name;
    enum { FIELD_TEXT, FIELD_SIGNED, FIELD_UNSIGNED } type;
    int64_t number;
    Text text; /* a number may have one too: prev_state is both 1 and "S" */
} Field;

/* The field's text, or else its number, which is written into `digits`. */
#define FIELD_DIGITS 24
Text field_spelling(const Field *field, char digits[FIELD_DIGITS]);

#define MAX_FIELDS 128
#define FIELD_STORAGE ((size_t)16 << 10)
#define FLAGS_SIZE 12

typedef struct {
    Field items[MAX_FIELDS];
    unsigned count;
    size_t stored;
    char storage[FIELD_STORAGE + SOURCE_PADDING]; /* for text that is not in the raw bytes */
} Fields;

static inline void fields_clear(Fields *fields)
{
    fields->count = 0;
    fields->stored = 0;
}

/* A copy that lasts as long as the fields, of as much as there is room for. */
static inline Text fields_keep(Fields *fields, Text text)
{
    size_t length = MIN(text_length(text), FIELD_STORAGE - fields->stored);
    char *copy = memcpy(fields->storage + fields->stored, text.start, length);
    fields->stored += length;
    return text_sized(copy, length);
}

static inline void fields_add(Fields *fields, Field field)
{
    if (fields->count < MAX_FIELDS)
        fields->items[fields->count++] = field;
}

/* The last field of that name, or NULL. */
static inline const Field *fields_find(const Fields *fields, Text name)
{
    for (unsigned i = fields->count; i-- > 0;)
        if (text_equals(fields->items[i].name, name))
            return &fields->items[i];
    return NULL;
}

typedef struct {
    uint32_t type;
    Text payload;           /* with `type`, all that its fields and its text depend on */
    char flags[FLAGS_SIZE]; /* the latency column, such as "d.h1", or empty */
} RawEvent;

struct EventDecoder {
    /* State for the whole trace; making it is cheap. */
    void *(*attach)(const Trace *trace);
    void (*detach)(void *shared);
    /* State for one thread. */
    void *(*open)(void *shared, GError **error);
    void (*close)(void *state);

    /* `event->type` is set already. */
    bool (*load)(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error);
    void (*describe)(void *state, const RawEvent *event, GString *text);
    void (*list_fields)(void *state, const RawEvent *event, Fields *fields);
    /* Whether `describe` is slow enough that its results should be kept. */
    bool describing_is_slow;
};

/* One thread uses it. What it gives lasts until the next event_load. */
typedef struct EventReader EventReader;

EventReader *event_reader_new(const Trace *trace, GError **error);
void event_reader_free(EventReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventReader, event_reader_free)

const RawEvent *event_load(EventReader *reader, uint32_t event, GError **error);

/* Of the event last loaded: its text as the kernel would print it, and its fields. */
Text event_text(EventReader *reader);
const Fields *event_fields(EventReader *reader);

/* Readers for the workers of a parallel loop, each made when it is first wanted. */
typedef struct {
    const Trace *trace;
    EventReader **by_worker;
} EventReaders;

EventReaders event_readers_new(const Trace *trace);
EventReader *event_readers_get(EventReaders *readers, unsigned worker, GError **error);
void event_readers_free(EventReaders *readers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventReaders, event_readers_free)
