/* Imports perf.data. One thread applies its records, since each sample depends on the mappings before it. */
#include "model/profiles.h"
#include "read/format.h"
#include "read/perf/counts.h"
#include "read/perf/embedded.h"
#include "read/perf/naming.h"
#include "read/perf/recording.h"
#include "read/perf/stacks.h"
#include "read/perf/stream.h"
#include "read/perf/tracepoints.h"
#include "read/tracedat/decoder.h"

#include <inttypes.h>

#define MISC_LOST_BY_FILTER 0x8000
#define KSYMBOL_REMOVED 1
#define LOOK_AHEAD 24
#define CACHE_LINE 64
#define MOST_FETCHED_AHEAD 512

typedef struct {
    Builder *builder;
    PerfFile *file;
    TypeRegistry *types;
    Kernel *kernel;
    Spaces *spaces;
    StackMaker *stacks;
    Counts counts;
    GString *stored_chain;
    uint64_t lost_records, lost_samples;
    bool has_switched;

    /* Known once the first record is applied, since in pipe mode the descriptions are records too. */
    bool has_started;
    Tracepoints *tracepoints; /* or NULL */
    bool tracepoints_tell_switches, tracepoints_tell_births, has_own_switches, has_wide_switches;
} Reader;

static bool detect(Text head)
{
    return text_starts_with(head, TEXT(PERF_MAGIC)) || text_starts_with(head, TEXT(PERF_MAGIC_SWAPPED));
}

static bool is_raw_event(const Reader *reader, const Attribute *attribute)
{
    return attribute->type == PERF_TYPE_TRACEPOINT && attribute->sample_type & PERF_SAMPLE_RAW &&
           reader->tracepoints;
}

/* weft describes the stacks at which threads slept so, however it came by them. */
static bool is_of_waits(const Reader *reader, const Attribute *attribute)
{
    return reader->file->is_own && attribute->type == PERF_TYPE_TRACEPOINT &&
           !(attribute->sample_type & PERF_SAMPLE_RAW);
}

static bool has_stacks(const Attribute *attribute)
{
    return attribute->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Two events of one name stay apart. */
static inline uint16_t profile_of(Reader *reader, uint32_t index)
{
    Attribute *attribute = perf_attribute(reader->file, index);
    Builder *builder = reader->builder;
    for (unsigned copy = 1; attribute->profile == NONE; copy++) {
        g_autofree char *name =
            copy == 1 ? g_strdup(attribute->name) : g_strdup_printf("%s #%u", attribute->name, copy);
        uint32_t count = COUNT(builder->trace->profiles);
        uint16_t profile = builder_profile(builder, text_of(name),
                                           is_raw_event(reader, attribute) || is_of_waits(reader, attribute)
                                               ? PROFILE_TRACEPOINT
                                               : PROFILE_SAMPLED);
        attribute->profile = profile == count || builder->error ? profile : NONE;
    }
    return (uint16_t)attribute->profile;
}

/* Profiles are in the order in which their events were asked for. */
static void start(Reader *reader)
{
    reader->has_started = true;
    reader->tracepoints = tracepoints_new(reader->file, reader->kernel, reader->types);
    reader->tracepoints_tell_switches = tracepoints_include(reader->tracepoints, "sched_switch");
    reader->tracepoints_tell_births = tracepoints_include(reader->tracepoints, "task_newtask");
    for (guint i = 0; i < reader->file->attributes->len; i++) {
        Attribute *attribute = perf_attribute(reader->file, i);
        reader->has_own_switches |= attribute->has_switches && !reader->tracepoints_tell_switches;
        if (!is_raw_event(reader, attribute) && !is_of_waits(reader, attribute) &&
            (!reader->file->is_own || has_stacks(attribute)))
            profile_of(reader, i);
    }
}

/* The leader of a group may read every counter. Each that has moved is then a sample of its own event. */
static void add_counted(Reader *reader, Sample *sample, uint32_t stack)
{
    for (uint64_t id, value; sample_take_count(sample, &id, &value);) {
        uint32_t index = map_get(&reader->file->by_id, id);
        index = index == NONE ? sample->head.attribute : index;
        uint64_t period =
            counts_add(&reader->counts, sample, kernel_thread_at(reader->kernel, &sample->head.at),
                       perf_attribute(reader->file, index), id, value);
        if (period)
            kernel_sample(reader->kernel, &sample->head.at, profile_of(reader, index), period, stack);
    }
}

/* Gives its stack, or NONE. */
static uint32_t add_sample(Reader *reader, Record *record, const Head *head)
{
    Sample sample;
    if (!sample_read_rest(reader->file, &record->body, head, &sample)) {
        builder_problem(reader->builder, PROBLEM_DAMAGED_RECORDS, 1);
        return NONE;
    }
    if (is_raw_event(reader, sample.attribute)) {
        tracepoints_add(reader->tracepoints, &sample);
        if (!has_stacks(sample.attribute))
            return NONE;
    }
    Text rest = record->body.rest;
    if (reader->file->stack_nodes && text_is_empty(sample.chain.rest) && text_length(rest) >= 8) {
        expand_stored_chain(reader->file, (uint32_t)head->at.pid, load_unsigned(rest.end - 8, 8, false),
                            reader->stored_chain);
        sample.chain.rest = text_of_string(reader->stored_chain);
    }
    uint32_t stack = stack_of_sample(reader->stacks, &sample, record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
    if (text_is_empty(sample.counts.rest))
        kernel_sample(reader->kernel, &head->at, profile_of(reader, head->attribute), head->period, stack);
    else
        add_counted(reader, &sample, stack);
    return stack;
}

static void apply_name(Reader *reader, Record *record, Moment at)
{
    at.pid = (int32_t)cursor_u32(&record->body);
    at.tid = (int32_t)cursor_u32(&record->body);
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        spaces_exec(reader->spaces, at.pid);
    kernel_name(reader->kernel, &at, text_take_until(&record->body.rest, '\0'));
}

/* perf makes up a fork, without a time, for each thread that is there when it starts. */
static void apply_fork_or_exit(Reader *reader, Record *record, Moment at)
{
    at.pid = (int32_t)cursor_u32(&record->body);
    int32_t parent_pid = (int32_t)cursor_u32(&record->body);
    at.tid = (int32_t)cursor_u32(&record->body);
    int32_t parent_tid = (int32_t)cursor_u32(&record->body);
    bool is_timed = at.time != UNTIMED;
    if (record->type == PERF_RECORD_EXIT) {
        if (is_timed)
            kernel_exit(reader->kernel, &at, reader->has_own_switches && !reader->has_wide_switches);
        return;
    }
    if (at.pid == at.tid && at.pid != parent_pid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        spaces_fork(reader->spaces, parent_pid, at.pid);
    if (!is_timed || !reader->tracepoints_tell_births)
        kernel_fork(reader->kernel, &at, parent_pid, parent_tid, is_timed);
}

static void apply_switch(Reader *reader, Record *record, const Moment *at)
{
    bool is_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    cursor_u32(&record->body);
    int32_t other = (int32_t)cursor_u32(&record->body);
    reader->has_switched = true;
    reader->has_wide_switches |= is_wide && at->cpu != NO_CPU;
    if (!reader->tracepoints_tell_switches && at->time != UNTIMED)
        kernel_switch(reader->kernel, at, record->misc & PERF_RECORD_MISC_SWITCH_OUT,
                      record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, is_wide ? &other : NULL);
}

static void add_kernel_symbol(SymbolTable *table, Cursor body)
{
    Symbol symbol = {.address = cursor_u64(&body)};
    symbol.size = cursor_u32(&body);
    cursor_u16(&body);
    if (cursor_u16(&body) & KSYMBOL_REMOVED || !symbol.size)
        return;
    symbol.name = symbol_table_keep(table, cursor_string(&body));
    symbol_table_add(table, symbol);
}

static void apply_other(Reader *reader, Record *record, Moment at)
{
    uint64_t lost;
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        spaces_map(reader->spaces, *record);
        break;
    case PERF_RECORD_COMM:
        apply_name(reader, record, at);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        apply_fork_or_exit(reader, record, at);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(&record->body);
        reader->lost_records += lost = cursor_u64(&record->body);
        kernel_loss(reader->kernel, &at, lost);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        reader->lost_samples += record->misc & MISC_LOST_BY_FILTER ? 0 : cursor_u64(&record->body);
        break;
    case PERF_RECORD_THROTTLE:
        builder_problem(reader->builder, PROBLEM_THROTTLED, 1);
        break;
    case PERF_RECORD_KSYMBOL:
        add_kernel_symbol(reader->spaces->modules->kernel_extras, record->body);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        apply_switch(reader, record, &at);
        break;
    default:
        recording_apply(reader->builder, reader->kernel, *record, &at);
    }
}

/* Gives a sample's stack, or NONE. */
static uint32_t apply_record(Reader *reader, const Entry *entry)
{
    Head head;
    Record record;
    record_read(reader->file, text_sized(entry->bytes, entry->size), &record);
    if (!record_read_head(reader->file, &record, &head))
        return NONE;
    if (record.type == PERF_RECORD_SAMPLE)
        return add_sample(reader, &record, &head);
    apply_other(reader, &record, head.at);
    return NONE;
}

/* Most samples have a stack that has been seen, and their records are not looked at again. */
static bool apply(void *context, const Keyed *entries, size_t count, GError **error)
{
    Reader *reader = context;
    if (!reader->has_started)
        start(reader);
    for (size_t i = 0; i < count && !reader->builder->error; i++) {
        const Entry *entry = entry_at(entries, i);
        const Entry *later = entry_at(entries, MIN(i + 2 * (size_t)LOOK_AHEAD, count - 1));
        __builtin_prefetch(later);
        __builtin_prefetch(&later->stack_hash);
        expect_stack(reader->stacks, entry_at(entries, MIN(i + LOOK_AHEAD, count - 1))->stack_hash);
        const Entry *soon = entry_at(entries, MIN(i + LOOK_AHEAD / 2, count - 1));
        if (!may_remember_stack(reader->stacks, soon->stack_hash))
            for (size_t offset = 0; offset < MIN(soon->size, MOST_FETCHED_AHEAD); offset += CACHE_LINE)
                __builtin_prefetch(soon->bytes + offset);
        uint32_t unkept = NONE;
        uint32_t *stack = entry->stack_hash
                              ? remembered_stack(reader->stacks, entry->stack_hash, entry->head.at.pid)
                              : &unkept;
        if (*stack == NONE)
            *stack = apply_record(reader, entry);
        else
            kernel_sample(reader->kernel, &entry->head.at, profile_of(reader, entry->head.attribute),
                          entry->head.period, *stack);
    }
    return builder_check(reader->builder, error);
}

static bool check_contents(const PerfFile *file, GError **error)
{
    const Builder *builder = file->builder;
    const Trace *trace = builder->trace;
    if (COUNT(trace->samples) || COUNT(trace->events))
        return true;
    if (file->is_directory)
        return fail(error, "its samples are in other files, as after `perf record --threads`; open the "
                           "output of `perf script`");
    if (file->is_cut)
        return fail(error, "cut short: it ends at offset %" PRIu64 ", before its first sample",
                    file->source->size);
    if (builder->problems[PROBLEM_HARDWARE_TRACE].count)
        return fail(error, "%s", problem_info[PROBLEM_HARDWARE_TRACE].message);
    return fail(error, builder->problems[PROBLEM_DAMAGED_RECORDS].count ||
                               builder->problems[PROBLEM_UNREADABLE_REST].count
                           ? "damaged: none of its samples can be read"
                           : "a perf.data with no samples in it");
}

static bool import(PerfFile *file, const SymbolSearch *search, GError **error)
{
    Builder *builder = file->builder;
    g_auto(Modules) modules;
    modules_init(&modules, file, search);
    g_auto(Spaces) spaces;
    spaces_init(&spaces, &modules);
    g_autoptr(StackMaker) stacks = stack_maker_new(&spaces);
    g_autoptr(TypeRegistry) types = type_registry_new();
    g_autoptr(Kernel) kernel = kernel_new(builder, types);

    g_autoptr(GString) stored_chain = g_string_new(NULL);
    Reader reader = {builder, file, types, kernel, &spaces, stacks, {builder}, stored_chain};
    bool ok = stream_records(file, apply, &reader, error);
    counts_finish(&reader.counts);
    if (reader.tracepoints) {
        tracepoints_finish(reader.tracepoints);
        tracepoints_free(reader.tracepoints);
    }
    if (!ok || !(reader.has_switched || file->is_own || check_contents(file, error)))
        return false;
    /* Newer versions of perf end with a total of what the kernel has reported as lost already. */
    kernel_finish(kernel, TEXT(""),
                  file->is_own ? reader.lost_records + reader.lost_samples
                               : MAX(reader.lost_records, reader.lost_samples),
                  file->is_own ? PROBLEM_LOST_RECORDS : PROBLEM_LOST_SAMPLES);
    if (file->release) {
        g_autofree char *machine =
            g_strjoin(" ", "Linux", file->host ? file->host : "-", file->release, file->machine, NULL);
        builder_text_property(builder, "machine", text_of(machine));
    }
    return name_frames(&modules, error) && builder_check(builder, error);
}

static bool read_perf_data(Builder *builder, const SymbolSearch *search, GError **error)
{
    Source *original = builder->trace->source;
    g_auto(PerfFile) file;
    bool ok = perf_file_open(&file, builder, error) && import(&file, search, error);
    /* Its tracepoints have a source of their own, which stays unless the file must be read again. */
    if (builder->trace->source != original) {
        source_free(ok ? original : builder->trace->source);
        builder->trace->source = ok ? builder->trace->source : original;
    }
    return ok;
}

const Format perf_data_format = {"perf.data", detect, read_perf_data, &tracedat_decoder};
