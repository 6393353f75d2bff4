/* Imports an FtraceSpool. Each series of each CPU is a stream, and each block a batch. */
#include "model/kernel/catalog.h"
#include "model/kernel/import.h"
#include "model/perfetto/ftrace_schema.h"
#include "read/format.h"
#include "read/perfetto/ftrace_event.h"
#include "read/perfetto/ftrace_spool.h"

#include <inttypes.h>

typedef struct {
    SpoolBlock header;
    uint64_t offset; /* of its contents */
} Block;

typedef struct {
    const Meaning *meaning;
    Text name;
    uint16_t number;
} Type;

typedef struct {
    Bulk buffer;
    GHashTable *types; /* of Type, by the payload's number or the hash of a generic event's name */
    GStringChunk *names;
    SyscallNames syscalls;
    Fields fields;
} Worker;

typedef struct {
    const Source *source;
    unsigned version;
    TypeRegistry *registry;
    GArray *blocks;         /* of Block, by stream */
    uint32_t *first_blocks; /* by stream */
    Worker *workers;
} Reader;

static const Type *type_of(const Reader *reader, Worker *worker, const ProtoField *payload)
{
    Text generic =
        payload->number == FTRACE_GENERIC ? proto_find(payload->bytes, GENERIC_NAME).bytes : TEXT("");
    void *key = GSIZE_TO_POINTER(text_is_empty(generic) ? payload->number : text_hash(generic));
    Type *type = g_hash_table_lookup(worker->types, key);
    if (type)
        return type;
    const FtraceSchema *schema = ftrace_schema(payload->number);
    g_autofree char *name = schema                    ? g_strdup(schema->name)
                            : !text_is_empty(generic) ? text_copy(generic)
                                                      : g_strdup_printf("event_%u", payload->number);
    type = g_memdup2(
        &(Type){kernel_meaning(TEXT(""), text_of(name)), text_of(g_string_chunk_insert(worker->names, name)),
                type_registry_get(reader->registry, text_of(name), TEXT(""), TEXT(""), payload->number)},
        sizeof *type);
    g_hash_table_insert(worker->types, key, type);
    return type;
}

/* Some drivers have events of their own for what others write to trace_marker. */
static void add_driver_marker(Batch *batch, KernelEvent event, const ProtoField *payload)
{
    enum { ZERO_FLAGS = 1, ZERO_NAME, ZERO_PID, ZERO_VALUE, DPU_PID = 1, DPU_NAME = 4, DPU_PHASE, DPU_VALUE };
    const Glance glance = proto_glance(payload->bytes);
    const ProtoField *field = glance.field;
    bool is_zero = payload->number == FTRACE_ZERO;
    char phase = (char)(!is_zero                      ? field[DPU_PHASE].value
                        : field[ZERO_FLAGS].value & 1 ? 'B'
                        : field[ZERO_FLAGS].value & 2 ? 'E'
                                                      : 'C');
    /* The pid is that of whoever calls the driver, or one that it makes up for its counters. */
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%c|%d|%.*s", phase,
                    phase == 'C' ? (int32_t)field[is_zero ? ZERO_PID : DPU_PID].value : 0,
                    TEXT_ARGS(field[is_zero ? ZERO_NAME : DPU_NAME].bytes));
    if (phase == 'C')
        g_string_append_printf(text, "|%" PRId64, (int64_t)field[is_zero ? ZERO_VALUE : DPU_VALUE].value);
    event.op = OP_MARKER;
    event.value = batch_add_text(batch, text_of(text->str));
    batch_add(batch, event);
}

static void add_switch(const Reader *reader, Batch *batch, KernelEvent event, Text payload)
{
    ProtoField field[SWITCH_NEXT_PRIO + 1] = {};
    field[SWITCH_PREV_COMM].bytes = field[SWITCH_NEXT_COMM].bytes = text_sized(payload.start, 0);
    FOR_EACH_FIELD(found, payload)
        field[found.number <= SWITCH_NEXT_PRIO ? found.number : 0] = found;
    kernel_add_switch(batch, event, field[SWITCH_PREV_COMM].bytes,
                      field[SWITCH_PREV_PID].number ? (int32_t)field[SWITCH_PREV_PID].value : event.tid,
                      (int64_t)field[SWITCH_PREV_PRIO].value,
                      state_of_bits(field[SWITCH_PREV_STATE].value, reader->version),
                      field[SWITCH_NEXT_COMM].bytes, (int32_t)field[SWITCH_NEXT_PID].value,
                      (int64_t)field[SWITCH_NEXT_PRIO].value);
}

static bool add_event(const Reader *reader, Worker *worker, Batch *batch, KernelEvent event,
                      const ProtoField *payload)
{
    const Type *type = type_of(reader, worker, payload);
    Argument arguments[MEANING_FIELDS];
    event.type = type->number;
    if (payload->number == FTRACE_SWITCH) {
        add_switch(reader, batch, event, payload->bytes);
        return true;
    }
    if (payload->number == FTRACE_ZERO || payload->number == FTRACE_DPU_MARKER) {
        add_driver_marker(batch, event, payload);
        return true;
    }
    if (type->meaning && type->meaning->op != OP_SWITCH) {
        fields_clear(&worker->fields);
        ftrace_event_fields(payload, reader->version, &worker->fields);
        if (kernel_fetch_arguments(&worker->fields, type->meaning, arguments))
            return kernel_add_event(batch, event, type->meaning, type->name, arguments, &worker->syscalls);
    }
    batch_add(batch, event);
    return !type->meaning;
}

static void add_threads(Batch *batch, Text bytes)
{
    SpooledThread thread;
    for (; text_length(bytes) >= sizeof thread; bytes.start += sizeof thread) {
        memcpy(&thread, bytes.start, sizeof thread);
        if (thread.tid <= 0)
            continue;
        batch_add_fact(batch, CLAMP(thread.time, 0, MAX_TIME - 1), 0, OP_TGID, 0, thread.tid,
                       (uint32_t)thread.pid);
        batch_add_name(batch, thread.tid, NAME_FROM_TABLE,
                       text_sized(thread.name, strnlen(thread.name, sizeof thread.name)));
    }
}

static bool decode_block(void *context, uint32_t stream, uint32_t index, Batch *batch, unsigned worker_index,
                         GError **error)
{
    const Reader *reader = context;
    Worker *worker = &reader->workers[worker_index];
    const Block *block = &g_array_index(reader->blocks, Block, reader->first_blocks[stream] + index);
    Text bytes;
    if (!source_read_text(reader->source, block->offset, block->header.size, &worker->buffer, &bytes, error))
        return false;
    if (block->header.series == SERIES_THREADS) {
        add_threads(batch, bytes);
        return true;
    }
    if (block->header.follows_loss)
        batch_add_loss(batch, CLAMP(block->header.loss_time, 0, MAX_TIME - 1), block->header.cpu,
                       LOSS_BY_KERNEL, 0);
    ProtoField field;
    for (Text rest = bytes, before = rest; proto_take_field(&rest, &field); before = rest) {
        FtraceEvent parsed = ftrace_event_parse(field.bytes);
        uint64_t location = block->offset + (uint64_t)(before.start - bytes.start);
        KernelEvent event = {.time = parsed.time,
                             .tid = parsed.has_pid ? parsed.pid : TID_AS_BEFORE,
                             .cpu = block->header.cpu,
                             .context = !parsed.has_flags                              ? CONTEXT_UNKNOWN
                                        : parsed.flags & (FLAG_HARDIRQ | FLAG_SOFTIRQ) ? CONTEXT_INTERRUPT
                                                                                       : CONTEXT_TASK};
        kernel_event_locate(&event, location);
        if (parsed.time < 0 || parsed.time >= MAX_TIME || !parsed.payload.number)
            batch_problem(batch, PROBLEM_DAMAGED_RECORDS, block->header.cpu);
        else if (!add_event(reader, worker, batch, event, &parsed.payload))
            batch_problem(batch, PROBLEM_MALFORMED_EVENTS, block->header.cpu);
    }
    return true;
}

/* What is known of threads comes first. */
static uint32_t stream_key(const Block *block)
{
    return block->header.series == SERIES_THREADS ? 0
                                                  : 1 + block->header.series * MAX_CPUS + block->header.cpu;
}

static gint compare_streams(gconstpointer a, gconstpointer b)
{
    return (gint)stream_key(a) - (gint)stream_key(b);
}

static bool list_blocks(Builder *builder, GArray *blocks, GError **error)
{
    const Source *source = builder->trace->source;
    g_auto(Bulk) buffer = {};
    for (Block block = {.offset = strlen(FTRACE_SPOOL_MAGIC)}; block.offset < source->size;
         block.offset += block.header.size) {
        Text machine;
        if (!source_read(source, block.offset, sizeof block.header, &block.header, error))
            return false;
        block.offset += sizeof block.header;
        if (block.header.series != SERIES_MACHINE) {
            block.header.cpu %= MAX_CPUS;
            g_array_append_val(blocks, block);
        } else if (source_read_text(source, block.offset, block.header.size, &buffer, &machine, error)) {
            builder_text_property(builder, "machine", machine);
        } else {
            return false;
        }
    }
    g_array_sort(blocks, compare_streams);
    return true;
}

static bool read_spool(Builder *builder, const SymbolSearch *search, GError **error)
{
    const Trace *trace = builder->trace;
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Block));
    if (!list_blocks(builder, blocks, error))
        return false;
    g_autofree uint32_t *firsts = g_new0(uint32_t, blocks->len + 1),
                        *counts = g_new0(uint32_t, blocks->len + 1);
    uint32_t streams = 0;
    for (guint i = 0; i < blocks->len; i++) {
        if (!i || compare_streams(&g_array_index(blocks, Block, i - 1), &g_array_index(blocks, Block, i)))
            firsts[streams++] = i;
        counts[streams - 1]++;
    }
    const char *machine = trace_property_text(trace, "machine"), *architecture = strrchr(machine, ' ');
    g_autoptr(TypeRegistry) registry = type_registry_new();
    g_autofree Worker *workers = g_new0(Worker, trace->jobs);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        worker->types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        worker->names = g_string_chunk_new(1024);
        worker->syscalls.architecture = architecture ? kernel_architecture(text_of(architecture + 1)) : 0;
    }
    Reader reader = {trace->source, kernel_version(machine), registry, blocks, firsts, workers};
    raw_add_range(builder, 0, trace->source->size, RAW_BLOCK_SIZE);
    bool ok = kernel_import(
        builder, &(KernelFeed){streams, counts, decode_block, &reader, registry, "CPU", TEXT("")}, error);
    for (Worker *worker = workers; worker < workers + trace->jobs; worker++) {
        bulk_free(&worker->buffer);
        g_hash_table_unref(worker->types);
        g_string_chunk_free(worker->names);
        syscall_names_clear(&worker->syscalls);
    }
    return ok;
}

static bool detect(Text head)
{
    return text_starts_with(head, TEXT(FTRACE_SPOOL_MAGIC));
}

const Format ftrace_spool_format = {"protobuf-ftrace", detect, read_spool, &ftrace_spool_decoder};
