#include "model/kernel/batch.h"

void batch_reset(Batch *batch, NameCache *names)
{
    *batch = (Batch){
        .events = batch->events,
        .capacity = batch->capacity,
        .text = batch->text ? g_string_truncate(batch->text, 0) : g_string_new(NULL),
        .names = names,
    };
}

void batch_clear(Batch *batch)
{
    g_free(batch->events);
    if (batch->text)
        g_string_free(batch->text, true);
    *batch = (Batch){};
}

void batch_reserve(Batch *batch, uint32_t count)
{
    if (count <= batch->capacity)
        return;
    batch->capacity = MAX(count, batch->capacity + batch->capacity / 2 + 256);
    batch->events = g_renew(KernelEvent, batch->events, batch->capacity);
}

void batch_add_fact(Batch *batch, int64_t time, uint16_t cpu, Op op, unsigned variant, int32_t subject,
                    uint32_t value)
{
    batch_add(batch, (KernelEvent){.time = time,
                                   .subject = subject,
                                   .value = value,
                                   .type = NOT_AN_EVENT,
                                   .cpu = cpu,
                                   .op = op,
                                   .variant = (uint8_t)variant});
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

COLD void batch_add_name(Batch *batch, int32_t tid, NameRank rank, Text name)
{
    const KernelEvent *last = &batch->events[batch->count - 1];
    if (tid > 0)
        batch_add_fact(batch, last->time, last->cpu, OP_NAME, rank, tid, batch_add_text(batch, name));
}

void batch_problem(Batch *batch, Problem problem, uint64_t place)
{
    if (!batch->problems[problem].count++)
        batch->problems[problem].place = place;
}

void batch_add_problems(Batch *batch, const Batch *other)
{
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++) {
        if (!batch->problems[problem].count)
            batch->problems[problem].place = other->problems[problem].place;
        batch->problems[problem].count += other->problems[problem].count;
    }
}

void batch_report_problems(const Batch *batch, Builder *builder, const char *place_unit)
{
    for (Problem problem = 0; problem < PROBLEM_COUNT; problem++)
        if (batch->problems[problem].count)
            builder_problem_at(builder, problem, batch->problems[problem].count, place_unit,
                               batch->problems[problem].place);
}
