#include "symbols/unwind.h"

#include "base/cursor.h"

#include <dwarf.h>
#include <stdlib.h>

#define MAX_OPERATIONS 256
#define MAX_OPERANDS 16
#define FRAME_ADDRESS UNWIND_REGISTERS
/* Where no DWARF number is free for the program counter. */
#define SPARE_REGISTER (UNWIND_REGISTERS - 1)

// clang-format off
static const Architecture architectures[] = {
    {{"x86_64", "x86"}, 8, 7, 6, 16,
     {0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1},
     UINT64_MAX},
    {{"x86", "i386", "i686"}, 4, 4, 5, 8,
     {0, 3, 1, 2, 6, 7, 5, 4, 8, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1},
     UINT32_MAX},
    {{"aarch64", "arm64"}, 8, 31, 29, SPARE_REGISTER,
     {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, SPARE_REGISTER},
     ((uint64_t)1 << 48) - 1},
    /* A 32-bit process on a 64-bit kernel has its program counter in the last place. */
    {{"arm", "aarch64"}, 4, 13, 11, 15,
     {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 15},
     UINT32_MAX - 1},
};
// clang-format on

const Architecture *architecture_find(const char *machine, unsigned word_size)
{
    for (const Architecture *own = architectures; own < architectures + G_N_ELEMENTS(architectures); own++)
        for (size_t i = 0; i < G_N_ELEMENTS(own->names) && own->names[i]; i++)
            if (own->word_size == word_size && g_str_has_prefix(machine, own->names[i]))
                return own;
    return NULL;
}

struct UnwindTables {
    Dwarf_CFI *exceptions; /* .eh_frame */
    ElfFile *with_frames;  /* the file that has .debug_frame, or NULL */
};

UnwindTables *unwind_tables_new(ElfFile *binary, ElfFile *debug)
{
    UnwindTables tables = {dwarf_getcfi_elf(elf_file_handle(binary)),
                           elf_file_has_section(binary, ".debug_frame")           ? binary
                           : debug && elf_file_has_section(debug, ".debug_frame") ? debug
                                                                                  : NULL};
    return g_memdup2(&tables, sizeof tables);
}

void unwind_tables_free(UnwindTables *tables)
{
    dwarf_cfi_end(tables->exceptions);
    g_free(tables);
}

/* A DWARF expression's step. The last of an expression names what it gives: the frame's address, or the
 * place of a register. */
typedef struct {
    int64_t number;
    uint8_t atom,
        base; /* base: the register of a DW_OP_bregx. `number` is added to it, or to the frame's address. */
    bool is_last;
    uint8_t target;
} Operation;

struct UnwindRule {
    bool is_outermost, is_signal_frame;
    uint8_t return_register;
    unsigned count;
    Operation operations[];
};

static Operation operation_of(const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return (Operation){(int64_t)op->number, DW_OP_bregx, op->atom - DW_OP_breg0};
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return (Operation){op->atom - DW_OP_lit0, DW_OP_consts};
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return (Operation){(int64_t)op->number, DW_OP_consts};
    if (op->atom != DW_OP_bregx && op->atom != DW_OP_regx)
        return (Operation){op->atom == DW_OP_call_frame_cfa ? 0 : (int64_t)op->number, op->atom};
    return op->number < UNWIND_REGISTERS ? (Operation){(int64_t)op->number2, op->atom, (uint8_t)op->number}
                                         : (Operation){};
}

static void add_expression(UnwindRule *rule, const Dwarf_Op *ops, size_t count, uint8_t target)
{
    if (!count || count > MAX_OPERATIONS - rule->count) {
        rule->is_outermost |= count > 0 || target == FRAME_ADDRESS;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        Operation op = operation_of(&ops[i]);
        if (i && op.atom == DW_OP_plus_uconst && ops[i - 1].atom == DW_OP_call_frame_cfa)
            rule->operations[rule->count - 1].number = op.number;
        else
            rule->operations[rule->count++] = op;
    }
    rule->operations[rule->count - 1].is_last = true;
    rule->operations[rule->count - 1].target = target;
}

static Dwarf_Frame *find_frame(UnwindTables *tables, uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(tables->exceptions, address, &frame) == 0)
        return frame;
    return tables->with_frames && dwarf_cfi_addrframe(dwarf_getcfi(elf_file_dwarf(tables->with_frames)),
                                                      address, &frame) == 0
               ? frame
               : NULL;
}

UnwindRule *unwind_rule_new(UnwindTables *tables, uint64_t address)
{
    g_autofree Dwarf_Frame *frame = find_frame(tables, address);
    Dwarf_Op storage[3], *ops;
    size_t count;
    bool is_signal_frame;
    int return_register = frame ? dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) : -1;
    if (return_register < 0 || return_register >= UNWIND_REGISTERS ||
        dwarf_frame_cfa(frame, &ops, &count) != 0)
        return NULL;
    UnwindRule *rule = g_malloc0(sizeof(UnwindRule) + MAX_OPERATIONS * sizeof(Operation));
    rule->is_signal_frame = is_signal_frame;
    rule->return_register = (uint8_t)return_register;
    add_expression(rule, ops, count, FRAME_ADDRESS);
    for (int number = 0; number < SPARE_REGISTER; number++) {
        if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
            continue;
        /* No operations mean "unchanged" if `ops` is NULL, and otherwise "undefined". */
        rule->is_outermost |= number == return_register && !count && ops;
        add_expression(rule, ops, count, (uint8_t)number);
    }
    return g_realloc(rule, sizeof(UnwindRule) + rule->count * sizeof(Operation));
}

static inline bool read_word(const UnwindState *state, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - state->stack_address, size = state->architecture->word_size;
    if (offset >= text_length(state->stack) || size > text_length(state->stack) - offset)
        return false;
    *value = load_unsigned(state->stack.start + offset, size, false);
    return true;
}

/* Those that compilers and linkers use in call frame information. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Runs one expression, and moves `*next` past it. */
static inline bool evaluate(const UnwindState *state, const Operation **next, uint64_t frame_address,
                            uint64_t *value)
{
    const Operation *op = *next;
    /* Nearly all are a register saved in the frame, or a frame that a register points near. */
    if (G_LIKELY(op->is_last && op->atom == DW_OP_call_frame_cfa))
        return read_word(state, frame_address + (uint64_t)(*next)++->number, value);
    if (G_LIKELY(op->is_last && op->atom == DW_OP_bregx && op->target == FRAME_ADDRESS)) {
        *value = state->registers[op->base] + (uint64_t)(*next)++->number;
        return true;
    }
    uint64_t operands[MAX_OPERANDS + 1] = {}, *top = operands;
    bool ok = true;
    do {
        op = (*next)++;
        if (top == operands + MAX_OPERANDS)
            ok = false;
        else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
            *++top = state->registers[op->base] + (uint64_t)op->number;
        else if (op->atom == DW_OP_call_frame_cfa || op->atom == DW_OP_consts)
            *++top = (uint64_t)op->number + (op->atom == DW_OP_consts ? 0 : frame_address);
        else if (op->atom == DW_OP_plus_uconst)
            *top += (uint64_t)op->number;
        else if (op->atom == DW_OP_deref)
            ok &= read_word(state, *top, top);
        else if (op->atom != DW_OP_stack_value &&
                 (ok &= top > operands + 1 && combine(op->atom, top - 1, *top)))
            top--;
    } while (!op->is_last);
    *value = *top;
    bool is_place = op->target != FRAME_ADDRESS && op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
    return ok && (!is_place || read_word(state, *top, value));
}

static bool follow_rule(UnwindState *state, const UnwindRule *rule)
{
    const Architecture *architecture = state->architecture;
    const Operation *next = rule->operations;
    uint64_t frame_address, values[FRAME_ADDRESS + 1], restored = 0;
    if (rule->is_outermost || !evaluate(state, &next, 0, &frame_address))
        return false;
    /* In an epilogue, a register that is restored already may seem to lie below the copied stack. */
    for (uint64_t value; next < rule->operations + rule->count;) {
        bool is_known = evaluate(state, &next, frame_address, &value);
        if (!is_known && next[-1].target == rule->return_register)
            return false;
        values[next[-1].target] = is_known ? value : 0;
        restored |= (uint64_t)is_known << next[-1].target;
    }
    state->registers[architecture->stack_pointer] = frame_address;
    for (; restored; restored &= restored - 1)
        state->registers[__builtin_ctzll(restored)] = values[__builtin_ctzll(restored)];
    state->registers[architecture->program_counter] = state->registers[rule->return_register];
    return true;
}

/* A frame pointer leads to the caller's, and after that the return address. 32-bit Arm has no such rule. */
static bool follow_frame_pointer(UnwindState *state)
{
    const Architecture *architecture = state->architecture;
    uint64_t *registers = state->registers, frame = registers[architecture->frame_pointer],
             word = architecture->word_size;
    registers[architecture->stack_pointer] = frame + 2 * word;
    return architecture->address_mask & 1 &&
           read_word(state, frame, &registers[architecture->frame_pointer]) &&
           read_word(state, frame + word, &registers[architecture->program_counter]);
}

bool unwind_step(UnwindState *state, const UnwindRule *rule)
{
    const Architecture *architecture = state->architecture;
    uint64_t old_stack = state->registers[architecture->stack_pointer];
    if (!(rule ? follow_rule(state, rule) : follow_frame_pointer(state)))
        return false;
    uint64_t stack = state->registers[architecture->stack_pointer];
    /* Only a leaf can have no frame of its own, and only a signal can change stacks. */
    bool is_signal_frame = rule && rule->is_signal_frame;
    bool makes_progress =
        is_signal_frame || stack > old_stack || (stack == old_stack && state->is_interrupted);
    state->is_interrupted = is_signal_frame;
    return (state->registers[architecture->program_counter] &= architecture->address_mask) && makes_progress;
}
