#include "model/kernel/batch.h"

void batch_reset(Batch *batch, NameCache *names)
{
    *batch = (Batch){
        .events = batch->events,
        .capacity = batch->capacity,
        .text = batch->text ? g_string_truncate(batch->text, 0) : g_string_new(NULL),
        .types =
            batch->types ? g_array_set_size(batch->types, 0) : g_array_new(false, false, sizeof(BatchType)),
        .names = names,
    };
    memset(names, 0, sizeof *names);
}

void batch_clear(Batch *batch)
{
    g_free(batch->events);
    if (batch->text) {
        g_string_free(batch->text, true);
        g_array_unref(batch->types);
    }
    *batch = (Batch){0};
}

void batch_grow(Batch *batch)
{
    batch->capacity += MAX(batch->capacity / 2, 256);
    batch->events = g_renew(KernelEvent, batch->events, batch->capacity);
}

void batch_add_fact(Batch *batch, int64_t time, uint16_t cpu, Op op, unsigned variant, int32_t subject,
                    uint32_t value)
{
    *batch_add(batch) = (KernelEvent){.time = time,
                                      .subject = subject,
                                      .value = value,
                                      .type = NOT_AN_EVENT,
                                      .cpu = cpu,
                                      .op = op,
                                      .variant = (uint8_t)variant};
}

void batch_add_loss(Batch *batch, int64_t time, uint16_t cpu, LossKind kind, uint64_t count)
{
    batch_add_fact(batch, time, cpu, OP_LOST, kind, (int32_t)(count >> 32), (uint32_t)count);
}

uint32_t batch_add_text(Batch *batch, Text text)
{
    uint32_t offset = (uint32_t)batch->text->len;
    append_text(batch->text, text);
    g_string_append_c(batch->text, '\0');
    return offset;
}

Text batch_text(const Batch *batch, uint32_t text)
{
    return text_of(batch->text->str + text);
}

uint16_t batch_add_type(Batch *batch, Text name, Text system, Text buffer, uint32_t native_id)
{
    BatchType type = {.name = batch_add_text(batch, name), .native_id = native_id};
    type.system = batch_add_text(batch, system);
    type.buffer = batch_add_text(batch, buffer);
    g_array_append_val(batch->types, type);
    return (uint16_t)(batch->types->len - 1);
}

void batch_problem(Batch *batch, Problem problem, uint64_t place)
{
    if (!batch->problems[problem].count++)
        batch->problems[problem].place = place;
}
