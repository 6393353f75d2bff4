#include "record/records.h"

#include <math.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

int64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * MILLISECONDS + now.tv_nsec;
}

void put_u32(GString *out, uint32_t value)
{
    append_text(out, text_sized(&value, sizeof value));
}

void put_u64(GString *out, uint64_t value)
{
    append_text(out, text_sized(&value, sizeof value));
}

void put_string(GString *out, Text text)
{
    append_text(out, text);
    g_string_append_c(out, '\0');
}

size_t record_begin(GString *out, uint32_t type, uint16_t misc)
{
    append_text(out, text_sized(&(struct perf_event_header){type, misc}, RECORD_HEADER_SIZE));
    return out->len - RECORD_HEADER_SIZE;
}

static void put_moment(GString *out, const Moment *at)
{
    const uint64_t words[] = {key_of((uint32_t)at->tid, (uint32_t)at->pid), (uint64_t)MAX(at->time, 0),
                              at->cpu};
    append_text(out, text_sized(words, sizeof words));
}

void record_end(GString *out, size_t start, const Moment *at)
{
    append_text(out, text_sized(&(uint64_t){}, (start - out->len) % 8));
    if (at) {
        put_moment(out, at);
        put_u64(out, 0);
    }
    memcpy(out->str + start + offsetof(struct perf_event_header, size),
           &(uint16_t){(uint16_t)(out->len - start)}, 2);
}

void put_record(GString *out, uint32_t type, uint16_t misc, Text body, const Moment *at)
{
    size_t start = record_begin(out, type, misc);
    append_text(out, body);
    record_end(out, start, at);
}

/* `text` may be NULL. */
static void put_feature(GString *out, uint64_t feature, const uint64_t *words, size_t count, const char *text)
{
    size_t start = record_begin(out, RECORD_FEATURE, 0);
    put_u64(out, feature);
    for (size_t i = 0; i < count; i++)
        put_u64(out, words[i]);
    if (text) {
        put_u32(out, (uint32_t)strlen(text) + 1);
        put_string(out, text_of(text));
    }
    record_end(out, start, NULL);
}

void put_header(GString *out)
{
    struct utsname machine;
    uname(&machine);
    append_text(out, TEXT(PERF_MAGIC));
    put_u64(out, PIPE_HEADER_SIZE);
    put_feature(out, FEATURE_OWN, NULL, 0, NULL);
    put_feature(out, FEATURE_HOST, NULL, 0, machine.nodename);
    put_feature(out, FEATURE_RELEASE, NULL, 0, machine.release);
    put_feature(out, FEATURE_MACHINE, NULL, 0, machine.machine);
    put_feature(out, FEATURE_CPUS, (uint64_t[]){(uint64_t)get_nprocs()}, 1, NULL);
    put_feature(out, FEATURE_CLOCK_DATA,
                (uint64_t[]){key_of(CLOCK_MONOTONIC, 1), (uint64_t)g_get_real_time() * 1000,
                             (uint64_t)monotonic_now()},
                3, NULL);
}

void put_attribute(GString *out, const struct perf_event_attr *attribute, const uint64_t *ids, size_t count)
{
    size_t start = record_begin(out, RECORD_ATTRIBUTE, 0);
    append_text(out, text_sized(attribute, sizeof *attribute));
    append_text(out, text_sized(ids, count * sizeof *ids));
    record_end(out, start, NULL);
}

void put_event_name(GString *out, uint64_t id, const char *name)
{
    size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
    put_u64(out, UPDATE_OF_NAME);
    put_u64(out, id);
    put_string(out, text_of(name));
    record_end(out, start, NULL);
}

size_t sample_begin(GString *out, const Head *head, uint16_t misc)
{
    size_t start = record_begin(out, PERF_RECORD_SAMPLE, misc);
    put_u64(out, head->attribute + 1);
    put_u64(out, head->address);
    put_moment(out, &head->at);
    put_u64(out, head->period);
    return start;
}

void put_name(GString *out, const Moment *at, Text name, bool is_exec)
{
    size_t start = record_begin(out, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_u32(out, (uint32_t)at->pid);
    put_u32(out, (uint32_t)at->tid);
    put_string(out, name);
    record_end(out, start, at);
}

void put_life(GString *out, uint32_t type, const Moment *at, int32_t parent_pid, int32_t parent_tid)
{
    const int32_t ids[] = {at->pid, parent_pid, at->tid, parent_tid};
    put_record(out, type, 0, text_sized(ids, sizeof ids), at);
}

void put_mapping(GString *out, const Moment *at, const Mapped *mapped)
{
    uint8_t identity[4 + BUILD_ID_BYTES] = {};
    identity[0] = (uint8_t)bytes_of_hex(mapped->build_id, identity + 4, BUILD_ID_BYTES);
    size_t start = record_begin(out, PERF_RECORD_MMAP2,
                                (at->pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
                                    PERF_RECORD_MISC_MMAP_BUILD_ID);
    put_u32(out, (uint32_t)at->pid);
    put_u32(out, (uint32_t)at->tid);
    append_text(out,
                text_sized((uint64_t[]){mapped->start, mapped->size, mapped->offset}, 3 * sizeof(uint64_t)));
    append_text(out, text_sized(identity, sizeof identity));
    put_u64(out, 0);
    put_string(out, mapped->path);
    record_end(out, start, at);
}

void put_value(GString *out, const Moment *at, const Value *value)
{
    const RecordedValue fixed = {value->start, value->value,
                                 (uint16_t)lround(value->unwatched * WHOLLY_UNWATCHED), value->type,
                                 value->scope};
    const char *strings[] = {value->device, value->stack, value->name, value->unit};
    size_t start = record_begin(out, RECORD_VALUE, 0);
    append_text(out, text_sized(&fixed, sizeof fixed));
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        put_string(out, text_of(strings[i] ? strings[i] : ""));
    record_end(out, start, at);
}
