#include "read/perf/stacks.h"

#include "model/profiles.h"

#include <sys/utsname.h>

/* A record holds no more addresses than this, nor its copy of a stack more frames. */
#define MAX_DEPTH 8192
/* The user part of the chain comes in a later record, which this mark and a number refer to. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
/* Unwinders put these where they failed. */
#define LARGEST_NON_ADDRESS 2

typedef struct {
    UnwindRule *rule;
    bool is_known;
} CachedRule;

#define LANDMARK_FRAMES 4
#define MAX_RECENT_BITS 18
#define RECENT_FRAMES 8192

typedef struct {
    uint64_t key;
    uint32_t id;
    uint32_t hash_high; /* of a stack: without what it was read against */
} Recent;

struct StackMaker {
    Builder *builder;
    Spaces *spaces;
    /* The stacks at every LANDMARK_FRAMES of depth, by the hash of their frames. The hash has 64 bits, so
     * among ten million two are confused once in 300,000 recordings. */
    Map landmarks;
    uint64_t keys[MAX_DEPTH / LANDMARK_FRAMES];
    Bulk recent; /* of stacks, by the low bits of the hash */
    uint64_t recent_mask;
    Recent recent_frames[RECENT_FRAMES];
    Bulk rules; /* a CachedRule for each frame */
    struct utsname host;
    uint32_t frames[MAX_DEPTH];
    uint64_t addresses[MAX_DEPTH]; /* of unwound frames, as a call chain has them */
};

StackMaker *stack_maker_new(Spaces *spaces)
{
    StackMaker *maker = g_new0(StackMaker, 1);
    maker->builder = spaces->modules->file->builder;
    maker->spaces = spaces;
    uname(&maker->host);
    uint32_t count = 1U << MIN(g_bit_storage(spaces->modules->file->source->size / 256), MAX_RECENT_BITS);
    builder_element(maker->builder, &maker->recent, count - 1, sizeof(Recent));
    maker->recent_mask = maker->builder->error ? 0 : count - 1;
    return maker;
}

void stack_maker_free(StackMaker *maker)
{
    for (size_t i = 0; i < maker->rules.size / sizeof(CachedRule); i++)
        g_free(((CachedRule *)maker->rules.data)[i].rule);
    bulk_free(&maker->rules);
    bulk_free(&maker->recent);
    map_free(&maker->landmarks);
    g_free(maker);
}

static inline uint64_t mappings_key(const StackMaker *maker, const Space *space)
{
    return spread_bits(~(space->version ^ maker->spaces->kernel.version << 32));
}

inline void expect_stack(const StackMaker *maker, uint64_t hash)
{
    __builtin_prefetch((const Recent *)maker->recent.data + (hash & maker->recent_mask));
}

inline bool may_remember_stack(const StackMaker *maker, uint64_t hash)
{
    return hash && ((const Recent *)maker->recent.data)[hash & maker->recent_mask].hash_high == hash >> 32;
}

inline uint32_t *remembered_stack(StackMaker *maker, uint64_t hash, int32_t pid)
{
    Recent *recent = (Recent *)maker->recent.data + (hash & maker->recent_mask);
    uint64_t key = hash + mappings_key(maker, space_of(maker->spaces, pid));
    if (recent->key != key)
        *recent = (Recent){key, NONE, (uint32_t)(hash >> 32)};
    return &recent->id;
}

static uint32_t find_frame(StackMaker *maker, const Space *space, unsigned mode, uint64_t address)
{
    const Modules *modules = maker->spaces->modules;
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    const Mapping *mapping = is_kernel                       ? space_find(&maker->spaces->kernel, address)
                             : mode == PERF_RECORD_MISC_USER ? space_find(space, address)
                                                             : NULL;
    /* Garbage from code without frame pointers is one frame, not thousands. */
    return mapping     ? module_frame(maker->spaces->modules, mapping->module, address + mapping->shift)
           : is_kernel ? module_frame(maker->spaces->modules, modules->kernel, address)
                       : module_frame(maker->spaces->modules, modules->nowhere, 0);
}

static inline uint32_t frame_at(StackMaker *maker, const Space *space, unsigned mode, uint64_t address)
{
    uint64_t key = spread_bits(address * 8 + mode);
    Recent *recent = &maker->recent_frames[key % RECENT_FRAMES];
    key += mappings_key(maker, mode == PERF_RECORD_MISC_USER ? space : &maker->spaces->kernel);
    if (recent->key != key)
        *recent = (Recent){key, find_frame(maker, space, mode, address)};
    return recent->id;
}

/* The first `count` of maker->frames, which are innermost first, called from `stack`. Each step down the tree
 * of stacks waits for memory, so it starts from the deepest known landmark, and all of those are fetched at
 * once. */
static uint32_t push_frames(StackMaker *maker, uint32_t stack, size_t count)
{
    const uint32_t *frame = maker->frames + count;
    uint64_t key = spread_bits(stack + (uint64_t)1 + ((uint64_t)1 << 32));
    size_t landmarks = count / LANDMARK_FRAMES, known = landmarks;
    for (size_t i = 0; i < landmarks; i++) {
        for (int step = 0; step < LANDMARK_FRAMES; step++)
            key = spread_bits(key + *--frame);
        map_prefetch(&maker->landmarks, maker->keys[i] = key);
    }
    uint32_t found = NONE;
    while (known && (found = map_get(&maker->landmarks, maker->keys[known - 1])) == NONE)
        known--;
    stack = known ? found : stack;
    for (size_t depth = known * LANDMARK_FRAMES; depth < count;) {
        stack = builder_stack(maker->builder, stack, maker->frames[count - ++depth]);
        if (depth % LANDMARK_FRAMES == 0)
            builder_remember(maker->builder, &maker->landmarks, maker->keys[depth / LANDMARK_FRAMES - 1],
                             stack);
    }
    return stack;
}

static const UnwindRule *rule_of(StackMaker *maker, Module *module, uint32_t frame, uint64_t offset)
{
    CachedRule *cached = builder_element(maker->builder, &maker->rules, frame, sizeof *cached);
    if (cached->is_known)
        return cached->rule;
    uint64_t address;
    module_locate(maker->spaces->modules, module);
    if (module->file && !module->unwind_tables)
        module->unwind_tables = unwind_tables_new(module->file, module->debug);
    cached->is_known = true;
    return cached->rule = module->file && elf_file_address(module->file, offset, &address)
                              ? unwind_rule_new(module->unwind_tables, address)
                              : NULL;
}

/* Fills the frames and addresses, and gives their number. */
static size_t unwind(StackMaker *maker, const Space *space, const Sample *sample)
{
    const PerfFile *file = maker->spaces->modules->file;
    /* A recorder that was killed has not said which machine it ran on. */
    const Architecture *architecture =
        architecture_find(file->machine ? file->machine : maker->host.machine, sample->word_size);
    if (!architecture || file->big_endian) {
        builder_problem(maker->builder, PROBLEM_NOT_UNWOUND, 1);
        return 0;
    }
    UnwindState state = {.architecture = architecture, .stack = sample->stack, .is_interrupted = true};
    Cursor values = sample->registers;
    for (uint64_t mask = sample->attribute->user_registers; mask; mask &= mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(mask);
        uint64_t value = cursor_u64(&values);
        if (number < UNWIND_REGISTERS && architecture->of_perf_register[number] >= 0)
            state.registers[architecture->of_perf_register[number]] = value;
    }
    state.stack_address = state.registers[architecture->stack_pointer];
    size_t count = 0;
    for (bool goes_on = true; goes_on && count < MAX_DEPTH;) {
        uint64_t address = state.registers[architecture->program_counter] - !state.is_interrupted;
        const Mapping *mapping = space_find(space, address);
        if (!mapping)
            break;
        maker->addresses[count] = address + (count > 0);
        uint32_t frame = maker->frames[count++] =
            module_frame(maker->spaces->modules, mapping->module, address + mapping->shift);
        goes_on = unwind_step(&state, rule_of(maker, mapping->module, frame, address + mapping->shift));
    }
    return count;
}

const uint64_t *unwind_to_chain(StackMaker *maker, const Sample *sample, size_t *count)
{
    *count = text_is_empty(sample->registers.rest)
                 ? 0
                 : unwind(maker, space_of(maker->spaces, sample->head.at.pid), sample);
    return maker->addresses;
}

static unsigned mode_of_context(uint64_t mark)
{
    return mark == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
           : mark == (uint64_t)PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER
                                                 : PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

/* A return address may belong to the next line, or function, so the call's last byte stands for it. The first
 * address of a context is exact, and so are those of recorders that unwind by themselves. */
static uint32_t read_chain(StackMaker *maker, const Space *space, Cursor chain, unsigned mode, uint32_t base)
{
    bool all_are_exact = g_hash_table_size(maker->spaces->modules->file->embedded), is_exact = all_are_exact;
    size_t count = 0;
    for (uint64_t address; count < MAX_DEPTH && !text_is_empty(chain.rest) &&
                           (address = cursor_u64(&chain)) != CONTEXT_USER_DEFERRED;) {
        bool is_mark = address >= (uint64_t)PERF_CONTEXT_MAX;
        mode = is_mark ? mode_of_context(address) : mode;
        if (mode == PERF_RECORD_MISC_USER && base != NONE)
            break;
        if (!is_mark && address > LARGEST_NON_ADDRESS)
            maker->frames[count++] = frame_at(maker, space, mode, address - !is_exact);
        is_exact = is_mark || all_are_exact;
    }
    return push_frames(maker, base, count);
}

uint32_t stack_of_sample(StackMaker *maker, const Sample *sample, unsigned mode)
{
    const Space *space = space_of(maker->spaces, sample->head.at.pid);
    bool has_copy = !text_is_empty(sample->stack) && !text_is_empty(sample->registers.rest);
    uint32_t base = has_copy ? push_frames(maker, NONE, unwind(maker, space, sample)) : NONE;
    if (base != NONE && mode == PERF_RECORD_MISC_USER)
        return builder_stack(maker->builder, maker->builder->trace->stacks.caller[base],
                             frame_at(maker, space, mode, sample->head.address));

    /* The chain starts where the interrupt came. The sample's own address may be more precise, and replaces
     * it. */
    Cursor callers = sample->chain;
    uint64_t first = cursor_u64(&callers);
    unsigned chain_mode = first >= (uint64_t)PERF_CONTEXT_MAX ? mode_of_context(first) : mode;
    if (first >= (uint64_t)PERF_CONTEXT_MAX)
        first = cursor_u64(&callers);
    uint32_t caller = read_chain(maker, space, chain_mode == mode ? callers : sample->chain, mode, base);
    return builder_stack(maker->builder, caller,
                         frame_at(maker, space, mode, sample->head.address ? sample->head.address : first));
}
