/* Decoding raw events and the arguments of slices on demand, through the decoders that readers gave the
 * trace. */
#pragma once

#include "model/raw.h"

/* The last three occur in arguments alone. These numbers are part of the .weft format. */
typedef enum { FIELD_TEXT, FIELD_SIGNED, FIELD_UNSIGNED, FIELD_REAL, FIELD_BOOLEAN, FIELD_NULL } FieldType;

typedef struct {
    Text name;
    FieldType type;
    union {
        int64_t number;
        double real;
    };
    Text text; /* a number may have one too: prev_state is both 1 and "S" */
} Field;

typedef struct {
    const Field *items;
    unsigned count;
} FieldList;

/* The field's text, or else its number, which is written into `digits`. */
#define FIELD_DIGITS REAL_DIGITS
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
static inline const Field *field_list_find(FieldList list, Text name)
{
    for (unsigned i = list.count; i-- > 0;)
        if (text_equals(list.items[i].name, name))
            return &list.items[i];
    return NULL;
}

static inline const Field *fields_find(const Fields *fields, Text name)
{
    return field_list_find((FieldList){fields->items, fields->count}, name);
}

/* The arguments of a slice, however many. */
typedef struct ArgumentList ArgumentList;

#define MAX_ARGUMENTS ((uint32_t)1 << 24)

/* Copies the name and the text. */
void arguments_add(ArgumentList *list, Field field);

typedef struct {
    uint32_t type;
    Text payload;           /* with `type`, all that its fields and its text depend on */
    char flags[FLAGS_SIZE]; /* the latency column, such as "d.h1", or empty */
} RawEvent;

/* As the kernel prints common_flags and common_preempt_count. */
void spell_event_flags(uint8_t flags, uint8_t depths, char text[FLAGS_SIZE]);

struct EventDecoder {
    /* State for all of an origin; making it is cheap. Without these, it is the trace. */
    void *(*attach)(const Trace *trace, uint32_t origin);
    void (*detach)(void *shared);
    /* State for one thread. */
    void *(*open)(void *shared, GError **error);
    void (*close)(void *state);

    /* `event->type` is set already. */
    bool (*load)(void *state, RawReader *raw, uint64_t location, RawEvent *event, GError **error);
    void (*describe)(void *state, const RawEvent *event, GString *text);
    void (*list_fields)(void *state, const RawEvent *event, Fields *fields);

    void (*list_arguments)(void *state, Text bytes, uint32_t context, ArgumentList *list);
};

/* For a format without raw events or arguments. */
extern const EventDecoder no_decoder;

/* One thread uses it. What it gives lasts until its next load. */
typedef struct EventReader EventReader;

EventReader *event_reader_new(const Trace *trace);
void event_reader_free(EventReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventReader, event_reader_free)

const RawEvent *event_load(EventReader *reader, uint32_t event, GError **error);

/* Of the event last loaded: its text as the kernel would print it, and its fields. */
Text event_text(EventReader *reader);
const Fields *event_fields(EventReader *reader);

/* A set of arguments is the fields of a raw event, and has its number; or else it is a row of Arguments, and
 * those are numbered on from there. */
#define NO_ARGUMENTS UINT64_MAX

static inline uint64_t argument_set_count(const Trace *trace)
{
    return (uint64_t)COUNT(trace->events) + COUNT(trace->arguments);
}

static inline uint64_t slice_argument_set(const Trace *trace, uint32_t slice)
{
    uint32_t own = trace->slices.arguments[slice], event = trace->slices.event[slice];
    return own ? (uint64_t)COUNT(trace->events) + own - 1 : event != NONE ? event : NO_ARGUMENTS;
}

/* An empty list for NO_ARGUMENTS. */
bool arguments_load(EventReader *reader, uint64_t set, FieldList *list, GError **error);

/* Without the "args." or "debug." with which SQL names it. */
Text argument_name(const Field *field);

/* Readers for the workers of a parallel loop, each made when it is first wanted. */
typedef struct {
    const Trace *trace;
    EventReader **by_worker;
} EventReaders;

EventReaders event_readers_new(const Trace *trace);
EventReader *event_readers_get(EventReaders *readers, unsigned worker);
void event_readers_free(EventReaders *readers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventReaders, event_readers_free)
