#include "model/trace.h"

#include "model/event_reader.h"

#define ID(Struct, member, target) ID_COLUMN(Struct, member, &target##_schema, false)
#define OPTIONAL_ID(Struct, member, target) ID_COLUMN(Struct, member, &target##_schema, true)
#define STRING(Struct, member) ID(Struct, member, strings)

#define SINCE_2(Struct, member) ADDED_COLUMN(2, Struct, member, NULL)
#define ID_SINCE_2(Struct, member, target) ADDED_COLUMN(2, Struct, member, &target##_schema)

static const Schema tracks_schema, sources_schema;

const Schema starts_schema = {"tracks", {COLUMN(Starts, first)}};
static const Schema characters_schema = {"text", {COLUMN(Characters, bytes)}};
static const Schema strings_schema = {"strings", {ID(Strings, offset, characters)}};
static const Schema origins_schema = {"files", {SINCE_2(Origins, location)}};
static const Schema properties_schema = {"properties",
                                         {STRING(Properties, name), STRING(Properties, text),
                                          COLUMN(Properties, number),
                                          ID_SINCE_2(Properties, origin, origins)}};
static const Schema problems_schema = {
    "problems",
    {STRING(Problems, name), STRING(Problems, message), COLUMN(Problems, count), COLUMN(Problems, severity)}};
static const Schema cpus_schema = {"CPUs", {COLUMN(Cpus, last_event)}};
static const Schema processes_schema = {"processes",
                                        {COLUMN(Processes, pid), COLUMN(Processes, start),
                                         COLUMN(Processes, end), STRING(Processes, name),
                                         OPTIONAL_ID(Processes, parent, processes),
                                         COLUMN(Processes, assumed), ID_SINCE_2(Processes, label, strings)}};
static const Schema threads_schema = {"threads",
                                      {COLUMN(Threads, tid), COLUMN(Threads, start), COLUMN(Threads, end),
                                       STRING(Threads, name), ID(Threads, process, processes)}};
static const Schema lanes_schema = {"lanes",
                                    {ID(Lanes, track, tracks), COLUMN(Lanes, depth),
                                     OPTIONAL_ID(Lanes, above, lanes), OPTIONAL_ID(Lanes, below, lanes)}};
static const Schema tracks_schema = {"tracks",
                                     {COLUMN(Tracks, type), COLUMN(Tracks, scope), COLUMN(Tracks, owner),
                                      STRING(Tracks, name), STRING(Tracks, unit),
                                      OPTIONAL_ID(Tracks, top_lane, lanes), SINCE_2(Tracks, parent)}};
static const Schema labels_schema = {
    "labels", {STRING(Labels, category), STRING(Labels, name), COLUMN(Labels, number)}};
static const Schema binaries_schema = {
    "binaries", {STRING(Binaries, path), STRING(Binaries, build_id), COLUMN(Binaries, is_kernel)}};
static const Schema functions_schema = {
    "functions", {STRING(Functions, name), ID(Functions, binary, binaries), COLUMN(Functions, is_inlined)}};
static const Schema frames_schema = {
    "frames",
    {COLUMN(Frames, address), ID(Frames, function, functions), OPTIONAL_ID(Frames, first_source, sources)}};
static const Schema sources_schema = {"source lines",
                                      {ID(Sources, frame, frames), ID(Sources, function, functions),
                                       STRING(Sources, file), COLUMN(Sources, line)}};
static const Schema stacks_schema = {
    "stacks", {OPTIONAL_ID(Stacks, caller, stacks), ID(Stacks, frame, frames), COLUMN(Stacks, depth)}};
static const Schema profiles_schema = {"profiles", {STRING(Profiles, name), COLUMN(Profiles, kind)}};
static const Schema event_types_schema = {"event types",
                                          {STRING(EventTypes, name), STRING(EventTypes, system),
                                           STRING(EventTypes, buffer), COLUMN(EventTypes, native_id)}};
static const Schema events_schema = {"events",
                                     {COLUMN(Events, time_low), ID(Events, thread, threads),
                                      ID(Events, type, event_types), ID(Events, cpu, cpus),
                                      COLUMN(Events, location_low), COLUMN(Events, location_high)}};
static const Schema epochs_schema = {"epochs", {ID(Epochs, first_event, events), COLUMN(Epochs, base)}};
static const Schema runs_schema = {
    "runs",
    {COLUMN(Runs, time), OPTIONAL_ID(Runs, thread, threads), COLUMN(Runs, priority), COLUMN(Runs, ending)}};
static const Schema states_schema = {"thread states",
                                     {COLUMN(States, time), COLUMN(States, state), COLUMN(States, detail)}};
static const Schema blocked_reasons_schema = {
    "reasons",
    {COLUMN(BlockedReasons, time), STRING(BlockedReasons, function), COLUMN(BlockedReasons, is_io)}};
static const Schema slices_schema = {
    "slices",
    {COLUMN(Slices, time), COLUMN(Slices, duration), ID(Slices, label, labels), COLUMN(Slices, parent),
     OPTIONAL_ID(Slices, event, events), COLUMN(Slices, unfinished), SINCE_2(Slices, arguments)}};
static const Schema arguments_schema = {"sets of arguments",
                                        {SINCE_2(Arguments, location), SINCE_2(Arguments, size),
                                         SINCE_2(Arguments, context), SINCE_2(Arguments, more)}};
static const Schema dictionary_schema = {
    "interned texts",
    {SINCE_2(Dictionary, context), SINCE_2(Dictionary, key), ID_SINCE_2(Dictionary, text, strings)}};
static const Schema flows_schema = {"flows",
                                    {ID_SINCE_2(Flows, from, slices), ID_SINCE_2(Flows, to, slices)}};
static const Schema samples_schema = {"samples",
                                      {COLUMN(Samples, time), COLUMN(Samples, period),
                                       ID(Samples, stack, stacks), STRING(Samples, name),
                                       COLUMN(Samples, cpu), ID(Samples, profile, profiles)}};
static const Schema counters_schema = {
    "counter values", {COLUMN(Counters, time), COLUMN(Counters, value), SINCE_2(Counters, unwatched)}};
static const Schema sheet_cells_schema = {"cells", {SINCE_2(SheetCells, value)}};
static const Schema sheet_rows_schema = {"reports",
                                         {SINCE_2(SheetRows, sheet), SINCE_2(SheetRows, time),
                                          SINCE_2(SheetRows, duration), SINCE_2(SheetRows, first_cell)}};
static const Schema counter_sums_schema = {
    "sums", {COLUMN(CounterSums, sum), COLUMN(CounterSums, unwatched), COLUMN(CounterSums, known)}};
static const Schema migrations_schema = {"migrations",
                                         {COLUMN(Migrations, time), ID(Migrations, thread, threads),
                                          COLUMN(Migrations, from_cpu), COLUMN(Migrations, to_cpu)}};
static const Schema gaps_schema = {
    "gaps", {COLUMN(Gaps, start), COLUMN(Gaps, end), ID(Gaps, cpu, cpus), COLUMN(Gaps, lost)}};
static const Schema raw_blocks_schema = {"raw blocks",
                                         {COLUMN(RawBlocks, location), COLUMN(RawBlocks, offset),
                                          COLUMN(RawBlocks, size), COLUMN(RawBlocks, packed_size),
                                          COLUMN(RawBlocks, codec)}};
static const Schema attachments_schema = {"attachments",
                                          {STRING(Attachments, name), COLUMN(Attachments, location),
                                           COLUMN(Attachments, size),
                                           ID_SINCE_2(Attachments, origin, origins)}};
static const Schema sums_schema = {"sums", {COLUMN(Sums, value)}};
static const Schema longest_schema = {"tree nodes", {COLUMN(LongestTree, length), COLUMN(LongestTree, row)}};
static const Schema extremes_schema = {"tree nodes",
                                       {COLUMN(ExtremesTree, minimum), COLUMN(ExtremesTree, maximum)}};
static const Schema event_groups_schema = {"event groups", {COLUMN(EventGroups, group)}};

// clang-format off
#define TABLE(member) {#member, &member##_schema, offsetof(Trace, member), false}
#define STARTS(member) {#member, &starts_schema, offsetof(Trace, member), false}
/* Raise the number in the prefix when the meaning of a summary changes: old files then rebuild theirs. */
#define SUMMARY(name, member, schema) {"summary1." name, &schema##_schema, offsetof(Trace, member), true}
// clang-format on

const TraceTable trace_tables[] = {
    TABLE(characters),
    TABLE(strings),
    TABLE(properties),
    TABLE(problems),
    TABLE(cpus),
    TABLE(threads),
    TABLE(processes),
    TABLE(tracks),
    TABLE(lanes),
    TABLE(labels),
    TABLE(binaries),
    TABLE(functions),
    TABLE(frames),
    TABLE(sources),
    TABLE(stacks),
    TABLE(profiles),
    TABLE(runs),
    TABLE(states),
    TABLE(slices),
    TABLE(samples),
    TABLE(counters),
    STARTS(run_starts),
    STARTS(state_starts),
    STARTS(slice_starts),
    STARTS(sample_starts),
    STARTS(counter_starts),
    TABLE(blocked_reasons),
    STARTS(blocked_reason_starts),
    TABLE(migrations),
    TABLE(gaps),
    TABLE(event_types),
    TABLE(events),
    TABLE(epochs),
    TABLE(raw_blocks),
    TABLE(attachments),
    TABLE(origins),
    TABLE(arguments),
    TABLE(dictionary),
    TABLE(flows),
    TABLE(sheet_rows),
    TABLE(sheet_cells),
    SUMMARY("run_sums", span_summaries[SPANS_RUNS].sums, sums),
    SUMMARY("run_tree", span_summaries[SPANS_RUNS].longest, longest),
    SUMMARY("state_sums", span_summaries[SPANS_STATES].sums, sums),
    SUMMARY("state_tree", span_summaries[SPANS_STATES].longest, longest),
    SUMMARY("slice_sums", span_summaries[SPANS_SLICES].sums, sums),
    SUMMARY("slice_tree", span_summaries[SPANS_SLICES].longest, longest),
    SUMMARY("counter_tree", counter_extremes, extremes),
    SUMMARY("counter_sums", counter_sums, counter_sums),
    SUMMARY("event_counts", event_counts, sums),
    SUMMARY("cpu_events", events_by_cpu.groups, event_groups),
    SUMMARY("cpu_event_starts", events_by_cpu.starts, starts),
    SUMMARY("thread_events", events_by_thread.groups, event_groups),
    SUMMARY("thread_event_starts", events_by_thread.starts, starts),
    {},
};

Trace *trace_new(unsigned jobs)
{
    Trace *trace = g_new0(Trace, 1);
    trace->jobs = jobs;
    trace->decoders = g_array_new(false, false, sizeof(AttachedDecoder));
    for (const TraceTable *entry = trace_tables; entry->name; entry++)
        trace_table(trace, entry)->schema = entry->schema;
    return trace;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    for (guint origin = 0; origin < trace->decoders->len; origin++) {
        const AttachedDecoder *attached = trace_decoder(trace, origin);
        if (attached->decoder->detach)
            attached->decoder->detach(attached->shared);
    }
    g_array_unref(trace->decoders);
    for (const TraceTable *entry = trace_tables; entry->name; entry++)
        table_free(trace_table(trace, entry));
    if (trace->mapping)
        g_mapped_file_unref(trace->mapping);
    source_free(trace->source);
    g_free(trace);
}

static const char *name_or_placeholder(const Trace *trace, uint32_t name)
{
    return name ? trace_string(trace, name) : "<...>";
}

const char *thread_name(const Trace *trace, uint32_t thread)
{
    return name_or_placeholder(trace, trace->threads.name[thread]);
}

const char *process_name(const Trace *trace, uint32_t process)
{
    return name_or_placeholder(trace, trace->processes.name[process]);
}

static uint32_t find_named(const Trace *trace, const uint32_t *names, const uint32_t *origins, uint32_t count,
                           uint32_t origin, const char *name)
{
    for (uint32_t row = 0; row < count; row++)
        if (origins[row] == origin && strcmp(trace_string(trace, names[row]), name) == 0)
            return row;
    return NONE;
}

uint32_t origin_property_row(const Trace *trace, uint32_t origin, const char *name)
{
    const Properties *properties = &trace->properties;
    return find_named(trace, properties->name, properties->origin, COUNT(*properties), origin, name);
}

const char *origin_property_text(const Trace *trace, uint32_t origin, const char *name)
{
    uint32_t row = origin_property_row(trace, origin, name);
    return row == NONE ? "" : trace_string(trace, trace->properties.text[row]);
}

int64_t origin_property(const Trace *trace, uint32_t origin, const char *name)
{
    uint32_t row = origin_property_row(trace, origin, name);
    return row == NONE ? 0 : trace->properties.number[row];
}

const char *trace_property_text(const Trace *trace, const char *name)
{
    return origin_property_text(trace, 0, name);
}

int64_t trace_property(const Trace *trace, const char *name)
{
    return origin_property(trace, 0, name);
}

uint32_t trace_attachment(const Trace *trace, uint32_t origin, const char *name)
{
    const Attachments *attachments = &trace->attachments;
    return find_named(trace, attachments->name, attachments->origin, COUNT(*attachments), origin, name);
}

void trace_attach_decoder(Trace *trace, const EventDecoder *decoder)
{
    AttachedDecoder attached = {decoder,
                                decoder->attach ? decoder->attach(trace, trace->decoders->len) : trace};
    g_array_append_val(trace->decoders, attached);
}

bool trace_has_switches(const Trace *trace)
{
    for (uint32_t row = 0; row < COUNT(trace->states) && !COUNT(trace->runs); row++)
        if (state_is_running(trace->states.state[row]))
            return true;
    return COUNT(trace->runs);
}

const char *trace_format(const Trace *trace)
{
    const char *formats = trace_property_text(trace, PROPERTY_MADE_OF);
    return *formats ? formats : trace_property_text(trace, "format");
}
