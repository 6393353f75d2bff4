/* perf_sample and the stack_profile tables, with Perfetto's columns and some more. */
#include "model/profiles.h"
#include "sql/table_spec.h"

/* A column that is one member of a table of the model. */
#define INTEGER_CELL(name, member)                                                                           \
    static Cell name(const Place *at)                                                                        \
    {                                                                                                        \
        return integer_cell((int64_t)at->trace->member[at->row]);                                            \
    }
#define STRING_CELL(name, member)                                                                            \
    static Cell name(const Place *at)                                                                        \
    {                                                                                                        \
        return string_cell(at->trace, at->trace->member[at->row]);                                           \
    }
#define ROW_COUNT(name, table)                                                                               \
    static uint32_t name(const Trace *trace)                                                                 \
    {                                                                                                        \
        return COUNT(trace->table);                                                                          \
    }

// clang-format off
ROW_COUNT(count_samples, samples)
ROW_COUNT(count_profiles, profiles)
ROW_COUNT(count_stacks, stacks)
ROW_COUNT(count_frames, frames)
ROW_COUNT(count_sources, sources)
ROW_COUNT(count_binaries, binaries)
INTEGER_CELL(sample_time, samples.time)
INTEGER_CELL(sample_period, samples.period)
STRING_CELL(sample_thread_name, samples.name)
INTEGER_CELL(stack_depth, stacks.depth)
INTEGER_CELL(stack_frame, stacks.frame)
INTEGER_CELL(frame_address, frames.address)
INTEGER_CELL(source_frame, sources.frame)
STRING_CELL(source_file, sources.file)
STRING_CELL(binary_path, binaries.path)
STRING_CELL(binary_build_id, binaries.build_id)

static bool is_sampled(const Place *at)
// clang-format on
{
    return at->trace->profiles.kind[at->trace->samples.profile[at->row]] != PROFILE_TRACEPOINT;
}

static const Starts *samples_by_thread(const Trace *trace)
{
    return &trace->sample_starts;
}

static uint32_t find_sample(const Trace *trace, Rows rows, int64_t time)
{
    return lower_bound_i64(trace->samples.time, rows, time);
}

static uint32_t sample_cpu(const Place *at)
{
    return (uint16_t)(at->trace->samples.cpu[at->row] + 1);
}

static Cell sample_mode(const Place *at)
{
    const Trace *trace = at->trace;
    uint32_t binary = trace->functions.binary[stack_function(trace, trace->samples.stack[at->row])];
    return text_cell(trace->binaries.is_kernel[binary] ? "kernel"
                     : trace->binaries.path[binary]    ? "user"
                                                       : "unknown");
}

static uint32_t sample_stack(const Place *at)
{
    return at->trace->samples.stack[at->row];
}

static uint32_t sample_profile(const Place *at)
{
    return at->trace->samples.profile[at->row];
}

static Cell name_of_profile(Database *database, uint32_t profile)
{
    return text_cell(profile_name(database->trace, profile));
}

static const Domain stack_domain = {count_stacks, cell_of_code},
                    profile_domain = {count_profiles, name_of_profile};

static const ColumnSpec sample_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"ts", "INTEGER", sample_time, ROLE_TIME},
    {"utid", "INTEGER", NULL, ROLE_SEGMENT, code_of_segment, &thread_domain},
    {"cpu", "INTEGER", NULL, ROLE_PLAIN, sample_cpu, &optional_cpu_domain},
    {"cpu_mode", "TEXT", sample_mode},
    {"callsite_id", "INTEGER", NULL, ROLE_PLAIN, sample_stack, &stack_domain},
    {"event", "TEXT", NULL, ROLE_PLAIN, sample_profile, &profile_domain},
    {"period", "INTEGER", sample_period},
    {"comm", "TEXT", sample_thread_name},
    {},
};

static const TableSpec perf_sample = {"perf_sample", sample_columns,    0,          count_samples,
                                      is_sampled,    samples_by_thread, find_sample};

static Cell stack_caller(const Place *at)
{
    return id_cell(at->trace->stacks.caller[at->row]);
}

static const ColumnSpec callsite_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"depth", "INTEGER", stack_depth},
    {"parent_id", "INTEGER", stack_caller},
    {"frame_id", "INTEGER", stack_frame},
    {},
};

static const TableSpec callsite = {"stack_profile_callsite", callsite_columns, 0, count_stacks};

static Cell frame_name(const Place *at)
{
    return string_cell(at->trace, at->trace->functions.name[at->trace->frames.function[at->row]]);
}

static Cell frame_binary(const Place *at)
{
    return integer_cell(at->trace->functions.binary[at->trace->frames.function[at->row]]);
}

static Cell frame_symbol_set(const Place *at)
{
    return integer_cell_if(at->trace->frames.first_source[at->row] != NONE, at->row);
}

static const ColumnSpec frame_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},        {"name", "TEXT", frame_name},
    {"mapping", "INTEGER", frame_binary},           {"rel_pc", "INTEGER", frame_address},
    {"symbol_set_id", "INTEGER", frame_symbol_set}, {},
};

static const TableSpec frame = {"stack_profile_frame", frame_columns, 0, count_frames};

static Cell source_name(const Place *at)
{
    return string_cell(at->trace, at->trace->functions.name[at->trace->sources.function[at->row]]);
}

static Cell source_line(const Place *at)
{
    return integer_cell_if(at->trace->sources.line[at->row], at->trace->sources.line[at->row]);
}

static Cell source_is_inlined(const Place *at)
{
    return integer_cell(at->trace->functions.is_inlined[at->trace->sources.function[at->row]]);
}

static const ColumnSpec symbol_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"symbol_set_id", "INTEGER", source_frame},
    {"name", "TEXT", source_name},
    {"source_file", "TEXT", source_file},
    {"line_number", "INTEGER", source_line},
    {"inlined", "INTEGER", source_is_inlined},
    {},
};

static const TableSpec symbol = {"stack_profile_symbol", symbol_columns, 0, count_sources};

static const ColumnSpec mapping_columns[] = {
    {"id", "INTEGER", cell_of_row, ROLE_ID},
    {"build_id", "TEXT", binary_build_id},
    {"name", "TEXT", binary_path},
    {},
};

static const TableSpec mapping = {"stack_profile_mapping", mapping_columns, 0, count_binaries};

const TableSpec *const profile_tables[] = {&perf_sample, &callsite, &frame, &symbol, &mapping, NULL};
