/* One step up a copied stack, by the call frame information of the code at an address. */
#pragma once

#include "symbols/elf_file.h"

#define UNWIND_REGISTERS 33

/* Registers have their DWARF numbers. */
typedef struct {
    const char *names[3]; /* as uname has them, up to any digits */
    unsigned word_size;
    uint8_t stack_pointer, frame_pointer, program_counter;
    int8_t of_perf_register[UNWIND_REGISTERS]; /* -1 for one that does not matter */
    uint64_t address_mask;                     /* takes off a pointer's signature, or the Thumb bit */
} Architecture;

/* Of a process with words of that size, on a machine of that name. NULL if weft cannot unwind it. */
const Architecture *architecture_find(const char *machine, unsigned word_size);

typedef struct {
    const Architecture *architecture;
    uint64_t registers[UNWIND_REGISTERS];
    Text stack;
    uint64_t stack_address; /* of stack.start */
    bool is_interrupted;    /* the program counter is not a return address */
} UnwindState;

typedef struct UnwindTables UnwindTables;

/* `debug` may be NULL. Both must outlive it. */
UnwindTables *unwind_tables_new(ElfFile *binary, ElfFile *debug);
void unwind_tables_free(UnwindTables *tables);

typedef struct UnwindRule UnwindRule;

/* Slow, so keep the rule; free it with g_free. NULL if the tables do not cover the address. */
UnwindRule *unwind_rule_new(UnwindTables *tables, uint64_t address);

/* Makes the state the caller's, by the rule or with NULL by the frame pointer. False at the end of the stack,
 * or of what was copied of it. */
bool unwind_step(UnwindState *state, const UnwindRule *rule);
