#include "read/tracedat/interpret.h"

#include <inttypes.h>

bool interpret_by_fields(Interpreter *interpreter, Batch *batch, const KernelEvent *event, const Plan *plan,
                         Text data, bool big_endian)
{
    Argument arguments[MEANING_FIELDS];
    char address[32];
    arguments[0].number = arguments[1].number = 0;
    for (size_t i = 0; plan->meaning->kinds[i]; i++) {
        const FieldPlace *place = &plan->fields[i];
        char kind = plan->meaning->kinds[i];
        if (kind == 's')
            arguments[i] = (Argument){0, field_bytes(data, place, big_endian)};
        else
            arguments[i].number = place->size ? field_number(data.start, place, big_endian) : 0;
        if (plan->op == OP_SWITCH && i == PREV_STATE)
            arguments[i].number = plan->prev_states[(uint64_t)arguments[i].number % PREV_STATE_VALUES];
        if (kind == 'f') {
            const Symbol *symbol = formats_symbol(interpreter->formats, (uint64_t)arguments[i].number);
            if (!symbol)
                g_snprintf(address, sizeof address, "0x%" PRIx64, (uint64_t)arguments[i].number);
            arguments[i].text = text_of(symbol ? symbol->name : address);
        }
    }
    return kernel_add_event(batch, *event, plan->meaning, plan->name, arguments, &interpreter->syscalls);
}
