#include "model/profiles.h"

#define UNKNOWN_NAME "[unknown]"

uint32_t builder_binary(Builder *builder, Text path, Text build_id, bool is_kernel)
{
    Binaries *binaries = &builder->trace->binaries;
    uint32_t path_id = builder_string(builder, path), build = builder_string(builder, build_id);
    /* A string takes two bytes or more of a table of 2^32, so there are fewer than 2^31. */
    uint64_t key = key_of(path_id, build << 1 | is_kernel);
    uint32_t row = map_get(&builder->binaries, key);
    if (row != NONE)
        return row;
    row = builder_add_row(builder, &binaries->table);
    binaries->path[row] = path_id;
    binaries->build_id[row] = build;
    binaries->is_kernel[row] = is_kernel;
    builder_remember(builder, &builder->binaries, key, row);
    return row;
}

uint32_t builder_function(Builder *builder, Text name, uint32_t binary, bool is_inlined)
{
    Functions *functions = &builder->trace->functions;
    uint32_t name_id = builder_string(builder, name);
    /* Each binary has a path, so there are fewer than 2^31. */
    uint64_t key = key_of(name_id, binary << 1 | is_inlined);
    uint32_t row = map_get(&builder->functions, key);
    if (row != NONE)
        return row;
    row = builder_add_row(builder, &functions->table);
    functions->name[row] = name_id;
    functions->binary[row] = binary;
    functions->is_inlined[row] = is_inlined;
    builder_remember(builder, &builder->functions, key, row);
    return row;
}

uint16_t builder_profile(Builder *builder, Text name, ProfileKind kind)
{
    Profiles *profiles = &builder->trace->profiles;
    uint32_t name_id = builder_string(builder, name), row = 0;
    while (row < COUNT(*profiles) && profiles->name[row] != name_id)
        row++;
    if (row < COUNT(*profiles))
        return (uint16_t)row;
    if (row == MAX_PROFILES && !builder->error)
        (void)fail(&builder->error, "too many kinds of sample: more than %d", MAX_PROFILES);
    row = builder_add_row(builder, &profiles->table);
    profiles->name[row] = name_id;
    profiles->kind[row] = kind;
    return (uint16_t)row;
}

uint32_t builder_add_stack(Builder *builder, uint32_t caller, uint32_t frame)
{
    Stacks *stacks = &builder->trace->stacks;
    uint32_t stack = builder_add_row(builder, &stacks->table);
    stacks->caller[stack] = caller;
    stacks->frame[stack] = frame;
    stacks->depth[stack] = caller == NONE ? 0 : stacks->depth[caller] + 1;
    if (stack != caller + 1)
        builder_remember(builder, &builder->stacks, key_of(caller, frame), stack);
    return stack;
}

uint32_t builder_add_frame(Builder *builder, uint32_t function, uint64_t address)
{
    Frames *frames = &builder->trace->frames;
    uint32_t frame = builder_add_row(builder, &frames->table);
    frames->address[frame] = address;
    frames->function[frame] = function;
    frames->first_source[frame] = NONE;
    return frame;
}

void builder_add_source(Builder *builder, uint32_t frame, uint32_t function, Text file, uint32_t line)
{
    Trace *trace = builder->trace;
    uint32_t file_id = builder_string(builder, file), row = builder_add_row(builder, &trace->sources.table);
    trace->sources.frame[row] = frame;
    trace->sources.function[row] = function;
    trace->sources.file[row] = file_id;
    trace->sources.line[row] = line;
    trace->frames.first_source[frame] = MIN(trace->frames.first_source[frame], row);
}

Rows frame_sources(const Trace *trace, uint32_t frame)
{
    Rows rows = {trace->frames.first_source[frame], trace->frames.first_source[frame]};
    while (rows.end < COUNT(trace->sources) && trace->sources.frame[rows.end] == frame)
        rows.end++;
    return rows;
}

const char *binary_name(const Trace *trace, uint32_t binary)
{
    const char *path = trace_string(trace, trace->binaries.path[binary]), *slash = strrchr(path, '/');
    return !*path ? UNKNOWN_NAME : slash && *path != '[' ? slash + 1 : path;
}

const char *function_name(const Trace *trace, uint32_t function)
{
    uint32_t name = trace->functions.name[function];
    return name ? trace_string(trace, name) : UNKNOWN_NAME;
}

void append_function_label(GString *out, const Trace *trace, uint32_t function)
{
    if (trace->functions.name[function]) {
        g_string_append(out, function_name(trace, function));
        return;
    }
    const char *binary = binary_name(trace, trace->functions.binary[function]);
    g_string_append_printf(out, *binary == '[' ? "%s" : "[%s]", binary);
}
