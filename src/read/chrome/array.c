#include "read/chrome/array.h"

#include "read/chrome/record.h"

#define PIECE_SIZE ((size_t)256 << 10)
#define OVERHANG ((size_t)8 << 10)

#define MAX_GUESSES 64

typedef struct {
    JsonParser *outer, *inner;
} Worker;

typedef struct {
    Builder *builder;
    char usual_phase;
    Worker *workers;
    RecordVisitor visit;
    void *context;
    uint64_t end;
} Array;

/* The buffer has a byte to spare before the text. */
static bool load(const Array *array, EventPiece *piece, uint64_t from, size_t size, Text *text,
                 GError **error)
{
    piece->offset = from - 1;
    if (!bulk_reserve(&piece->buffer, size + 1 + SOURCE_PADDING, error))
        return false;
    const Source *source = array->builder->trace->source;
    *text = text_sized((char *)piece->buffer.data + 1, MIN(size, source->size - from));
    return source_read(source, from, text_length(*text), (char *)piece->buffer.data + 1, error);
}

static char *writable(const EventPiece *piece, const char *at)
{
    return (char *)piece->buffer.data + (at - (const char *)piece->buffer.data);
}

static uint64_t offset_of(const EventPiece *piece, const char *at)
{
    return piece->offset + (uint64_t)(at - (const char *)piece->buffer.data);
}

static const char *after_previous_object(Text text, const char *at)
{
    while (at > text.start && (is_space(at[-1]) || at[-1] == ','))
        at--;
    return at == text.start || at[-1] == '}' ? at : NULL;
}

/* An object that follows another, and has a time. NULL if none is seen. */
static const char *guess_event(Text text, const char *from)
{
    unsigned guesses = 0;
    for (const char *at = from;
         guesses < MAX_GUESSES && at < text.end && (at = text_find_char((Text){at, text.end}, '{')); at++) {
        if (!after_previous_object(text, at))
            continue;
        const char *end = json_value_end((Text){at, text.end});
        if (end && (text_find((Text){at, end}, TEXT("\"ts\"")) || text_find((Text){at, end}, TEXT("\"ph\""))))
            return at;
        guesses++;
    }
    return NULL;
}

static void forget_records(EventPiece *piece)
{
    piece->count = 0;
    piece->is_cut = piece->is_closed = false;
    piece->damaged.count = piece->repaired.count = 0;
}

/* All the events from `text.start` up to `next`, as one array. If that is sound, `next` is an event. */
static bool parse_at_once(RecordMaker *maker, JsonParser *parser, Text text, const char *next)
{
    char *open = writable(maker->piece, text.start - 1),
         *close = writable(maker->piece, after_previous_object(text, next));
    char before = *open, after = *close;
    *open = '[';
    *close = ']';
    bool ok = json_visit_objects(parser, (Text){open, close + 1}, add_records, maker);
    *open = before;
    *close = after;
    return ok;
}

static void parse_one(RecordMaker *maker, JsonParser *parser, Text event)
{
    EventPiece *piece = maker->piece;
    uint32_t count = piece->count;
    if (*event.start == '{' && json_visit_objects(parser, event, add_records, maker))
        return;
    piece->count = count;
    const char *repaired = *event.start == '{' ? json_repair(writable(piece, event.start), event.end) : NULL;
    if (!repaired || !json_visit_objects(parser, event, add_records, maker)) {
        piece->count = count;
        count_damage(piece, event.start);
    } else if (!piece->repaired.count++) {
        piece->repaired.first = offset_of(piece, repaired);
    }
}

/* Takes the events one by one, up to `limit` or the array's end. False if `text` is too short for that. */
static bool parse_in_turn(RecordMaker *maker, JsonParser *parser, Text text, uint64_t limit, bool is_all)
{
    EventPiece *piece = maker->piece;
    for (;;) {
        while (!text_is_empty(text) && (is_space(*text.start) || *text.start == ',' || !*text.start))
            text.start++;
        piece->piece.end = offset_of(piece, text.start);
        if (text_is_empty(text))
            return piece->piece.is_last = is_all;
        if (piece->piece.end >= limit)
            return true;
        if (*text.start == ']') {
            piece->piece.end++;
            return piece->piece.is_last = piece->is_closed = true;
        }
        const char *end = json_value_end(text);
        if (!end && !is_all)
            return false;
        /* An event that never closes is cut short, or has lost a quote or a brace. */
        if (!end && (end = guess_event(text, text.start + 1)))
            count_damage(piece, text.start);
        else if (end)
            parse_one(maker, parser, (Text){text.start, end});
        else
            return piece->piece.is_last = piece->is_cut = true;
        text.start = end;
    }
}

static bool parse_piece(void *context, Piece *base, uint64_t from, uint64_t limit, bool is_guess,
                        unsigned index, GError **error)
{
    const Array *array = context;
    Worker *worker = &array->workers[index];
    EventPiece *piece = (EventPiece *)base;
    if (!worker->outer)
        *worker = (Worker){json_parser_new(), json_parser_new()};
    g_autoptr(GError) failure = NULL;
    RecordMaker maker = {piece, worker->inner, array->usual_phase, &failure};
    Text text;
    size_t size = limit - from + OVERHANG;
    if (!load(array, piece, from, size, &text, error))
        return false;
    const char *next =
        text_length(text) > limit - from ? guess_event(text, text.start + (limit - from)) : NULL;
    if (is_guess && (!(text.start = guess_event(text, text.start)) || text.start == next))
        return true;
    base->start = from = offset_of(piece, text.start);

    forget_records(piece);
    if (next && parse_at_once(&maker, worker->outer, text, next)) {
        base->end = offset_of(piece, next);
    } else {
        for (;; size = MIN(4 * size, MAX_JSON_VALUE)) {
            forget_records(piece);
            if (parse_in_turn(&maker, worker->outer, text, limit,
                              offset_of(piece, text.end) == array->builder->trace->source->size))
                break;
            /* From a wrong guess, an event may seem to go on for ever. */
            if (is_guess) {
                base->start = NO_START;
                return true;
            }
            if (size == MAX_JSON_VALUE)
                return fail(error,
                            "the event at offset %" G_GUINT64_FORMAT " never ends, or is larger than 1 GiB",
                            base->end);
            if (!load(array, piece, from, MIN(4 * size, MAX_JSON_VALUE), &text, error))
                return false;
        }
    }
    return !failure || fail(error, "%s", failure->message);
}

static bool apply_piece(void *context, Piece *base, GError **error)
{
    Array *array = context;
    Builder *builder = array->builder;
    const EventPiece *piece = (const EventPiece *)base;
    for (uint32_t i = 0; i < piece->count; i++)
        array->visit(array->context, piece, &piece->records[i]);
    if (piece->damaged.count)
        builder_problem_at(builder, PROBLEM_DAMAGED_RECORDS, piece->damaged.count, "offset",
                           piece->damaged.first);
    if (piece->repaired.count)
        builder_problem_at(builder, PROBLEM_REPAIRED_TEXT, piece->repaired.count, "offset",
                           piece->repaired.first);
    if (piece->is_cut)
        builder_cut_short(builder, "offset", base->end);
    array->end = piece->is_closed ? base->end : builder->trace->source->size;
    return builder_check(builder, error);
}

static void clear_piece(void *slot)
{
    EventPiece *piece = slot;
    bulk_free(&piece->buffer);
    bulk_free(&piece->storage);
}

bool event_array_read(Builder *builder, uint64_t *offset, char usual_phase, RecordVisitor visit,
                      void *context, GError **error)
{
    const Trace *trace = builder->trace;
    g_autofree Worker *workers = g_new0(Worker, trace->jobs);
    Array array = {builder, usual_phase, workers, visit, context, trace->source->size};
    PiecePlan plan = {trace->source, *offset,     PIECE_SIZE,  sizeof(EventPiece),
                      parse_piece,   apply_piece, clear_piece, &array};
    bool ok = pieces_read(&plan, trace->jobs, error);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        json_parser_free(worker->outer);
        json_parser_free(worker->inner);
    }
    *offset = array.end;
    return ok;
}
