#include "read/perf/sample.h"

#define TRAILER_MEMBERS                                                                                      \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |         \
     PERF_SAMPLE_IDENTIFIER)
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TIME_MEMBERS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Newer than some systems' headers. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HAS_INDEX (1U << 17)
#define BRANCH_HAS_COUNTERS (1U << 19)
#define BRANCH_SIZE 24

static inline size_t size_of_words(uint64_t members)
{
    return (size_t)__builtin_popcountll(members) * 8;
}

static inline uint64_t take_if(Cursor *cursor, uint64_t is_there)
{
    return is_there ? cursor_u64(cursor) : 0;
}

/* All events of a file have their id in one place. perf's made-up records have id 0, and the first's layout.
 */
static inline Attribute *attribute_of(const PerfFile *file, const Record *record)
{
    Attribute *first = perf_attribute(file, 0);
    uint64_t members = first->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE, is_fixed = members & PERF_SAMPLE_IDENTIFIER;
    if (file->attributes->len == 1 || !(is_fixed || members & PERF_SAMPLE_ID) ||
        !(is_sample || first->has_trailers))
        return first;
    Cursor body = record->body;
    cursor_bytes(&body,
                 is_sample ? (is_fixed ? 0 : size_of_words(members & BEFORE_ID))
                           : text_length(body.rest) - 8 - (is_fixed ? 0 : size_of_words(members & AFTER_ID)));
    uint64_t id = cursor_u64(&body);
    uint32_t index = map_get(&file->by_id, id);
    return index != NONE ? perf_attribute(file, index) : is_sample && id ? NULL : first;
}

bool sample_read_head(const PerfFile *file, Record *record, Sample *sample)
{
    const Attribute *attribute = sample->attribute =
        file->attributes->len ? attribute_of(file, record) : NULL;
    if (!attribute)
        return false;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    uint64_t members = attribute->sample_type & (is_sample                 ? UINT64_MAX
                                                 : attribute->has_trailers ? TRAILER_MEMBERS
                                                                           : 0);
    Cursor cursor = record->body;
    if (is_sample)
        take_if(&cursor, members & PERF_SAMPLE_IDENTIFIER);
    else
        record->body = cursor_part(&cursor, text_length(cursor.rest) - size_of_words(members));
    sample->address = take_if(&cursor, members & PERF_SAMPLE_IP);
    sample->at.pid = members & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&cursor) : -1;
    sample->at.tid = members & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&cursor) : -1;
    uint64_t time = take_if(&cursor, members & PERF_SAMPLE_TIME);
    cursor_bytes(&cursor,
                 size_of_words(members & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    uint32_t cpu = members & PERF_SAMPLE_CPU ? cursor_u32(&cursor) : NONE;
    cursor_bytes(&cursor, members & PERF_SAMPLE_CPU ? 4 : 0);
    sample->period = members & PERF_SAMPLE_PERIOD ? cursor_u64(&cursor) : attribute->fixed_period;
    sample->at.tid = MAX(sample->at.tid, -1);
    sample->at.cpu = cpu < MAX_CPUS ? (uint16_t)cpu : NO_CPU;
    sample->at.time = time && time < MAX_TIME ? (int64_t)time : UNTIMED;
    if (is_sample)
        record->body = cursor;
    return !cursor.overrun && (time < MAX_TIME || !is_sample);
}

static inline Cursor take_array(Cursor *body, uint64_t count, size_t item_size)
{
    return cursor_part(body, MIN(count, UINT32_MAX) * item_size);
}

/* Leaves out what is in front of a group's counters. */
static Cursor take_counts(Cursor *body, uint64_t format)
{
    size_t each = 8 + size_of_words(format & (PERF_FORMAT_ID | FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return cursor_part(body, each + size_of_words(format & TIME_MEMBERS));
    uint64_t count = cursor_u64(body);
    cursor_bytes(body, size_of_words(format & TIME_MEMBERS));
    return take_array(body, count, each);
}

bool sample_take_count(Sample *sample, uint64_t *id, uint64_t *value)
{
    uint64_t format = sample->attribute->read_format;
    *value = cursor_u64(&sample->counts);
    cursor_bytes(&sample->counts, format & PERF_FORMAT_GROUP ? 0 : size_of_words(format & TIME_MEMBERS));
    *id = take_if(&sample->counts, format & PERF_FORMAT_ID);
    take_if(&sample->counts, format & FORMAT_LOST);
    return !sample->counts.overrun;
}

bool sample_read_rest(Cursor *body, Sample *sample)
{
    const Attribute *attribute = sample->attribute;
    uint64_t members = attribute->sample_type;
    sample->counts =
        members & PERF_SAMPLE_READ ? take_counts(body, attribute->read_format) : cursor_part(body, 0);
    sample->chain = take_array(body, take_if(body, members & PERF_SAMPLE_CALLCHAIN), 8);
    sample->raw = cursor_bytes(body, members & PERF_SAMPLE_RAW ? cursor_u32(body) : 0);
    if (members & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_u64(body);
        take_if(body, attribute->branch_sample_type & BRANCH_HAS_INDEX);
        take_array(body, count, BRANCH_SIZE + (attribute->branch_sample_type & BRANCH_HAS_COUNTERS ? 8 : 0));
    }
    uint64_t abi = take_if(body, members & PERF_SAMPLE_REGS_USER);
    sample->word_size = abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
    sample->registers = cursor_part(body, abi ? size_of_words(attribute->user_registers) : 0);
    Text stack = cursor_bytes(body, take_if(body, members & PERF_SAMPLE_STACK_USER));
    uint64_t used = take_if(body, text_length(stack));
    sample->stack = text_sized(stack.start, MIN(used, text_length(stack)));
    return !body->overrun;
}
