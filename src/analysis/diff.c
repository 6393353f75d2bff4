#include "analysis/diff.h"

#include "analysis/report.h"
#include "analysis/why/batches.h"
#include "analysis/why/why.h"
#include "base/parallel.h"
#include "model/spans.h"

#include <math.h>

/* Counts of samples vary by their square root. Among many functions, some will by twice that. */
#define NOISE_DEVIATIONS 3
#define STACK_FRAMES_SHOWN 64

static const ResultColumn columns[] = {{"kind", UNIT_TEXT},
                                       {"name", UNIT_TEXT},
                                       {"before_ns", UNIT_DURATION},
                                       {"after_ns", UNIT_DURATION},
                                       {"change_ns", UNIT_DURATION},
                                       {"before", UNIT_REAL},
                                       {"after", UNIT_REAL},
                                       {"change", UNIT_REAL},
                                       {"unit", UNIT_TEXT},
                                       {"change_percent", UNIT_PERCENT},
                                       {"note", UNIT_TEXT},
                                       {"is_noise", UNIT_ID, true},
                                       {}};

typedef struct {
    const char *name, *note, *unit; /* unit: NULL for a time */
    double amounts[2];
    uint64_t samples[2];
} Change;

typedef struct {
    const Side *sides;
    Evidence evidence[2];
    Wording wording[2];
    Result *result;
    /* Of the kind that is being gathered. */
    GArray *changes; /* of Change */
    Map by_name;     /* by its hash */
    GStringChunk *texts;
} Differ;

/* The result lasts until the next is added. */
static Change *add(Differ *differ, unsigned side, const char *name, const char *unit, double amount,
                   uint64_t samples)
{
    uint64_t key = text_hash(text_of(name));
    uint32_t row = map_get(&differ->by_name, key);
    if (row == NONE) {
        Change change = {g_string_chunk_insert(differ->texts, name), NULL,
                         unit ? g_string_chunk_insert_const(differ->texts, unit) : NULL};
        if (!map_put(&differ->by_name, key, row = differ->changes->len, NULL))
            g_error("cannot allocate memory");
        g_array_append_val(differ->changes, change);
    }
    Change *change = &g_array_index(differ->changes, Change, row);
    change->amounts[side] += amount;
    change->samples[side] += samples;
    return change;
}

/* Times by their difference. Other things have no common unit, so by their ratio. */
static double size_of(const Change *change)
{
    double difference = fabs(change->amounts[1] - change->amounts[0]);
    return change->unit && !change->samples[0] && !change->samples[1]
               ? difference / (fabs(change->amounts[0]) + fabs(change->amounts[1]) + DBL_MIN)
               : difference;
}

static gint compare_sizes(gconstpointer a, gconstpointer b)
{
    double first = size_of(a), second = size_of(b);
    return (first < second) - (first > second);
}

static bool is_noise(const Change *change)
{
    double samples = (double)(change->samples[0] + change->samples[1]),
           whole = change->amounts[0] + change->amounts[1];
    return samples &&
           fabs(change->amounts[1] - change->amounts[0]) <= NOISE_DEVIATIONS * whole / sqrt(samples);
}

static void forget_changes(Differ *differ)
{
    map_free(&differ->by_name);
    g_array_set_size(differ->changes, 0);
    g_string_chunk_clear(differ->texts);
}

/* Times are whole nanoseconds. */
static double amount_of(const Change *change, unsigned side)
{
    return change->unit ? change->amounts[side] : round(change->amounts[side]);
}

static void drop_unchanged(GArray *changes)
{
    Change *all = (Change *)changes->data;
    guint kept = 0;
    for (guint i = 0; i < changes->len; i++)
        if (amount_of(&all[i], 0) != amount_of(&all[i], 1))
            all[kept++] = all[i];
    g_array_set_size(changes, kept);
}

static void put_changes(Differ *differ, const char *kind, bool keeps_unchanged)
{
    Result *result = differ->result;
    if (!keeps_unchanged)
        drop_unchanged(differ->changes);
    g_array_sort(differ->changes, compare_sizes);
    for (guint i = 0; i < differ->changes->len; i++) {
        const Change *change = &g_array_index(differ->changes, Change, i);
        double before = amount_of(change, 0), after = amount_of(change, 1);
        Cell *cells = result_add_row(result);
        const double values[] = {before, after, after - before};
        cells[DIFF_KIND] = text_cell(kind);
        cells[DIFF_NAME] = result_copy_text(result, text_of(change->name));
        for (int value = 0; value < 3; value++)
            cells[(change->unit ? DIFF_BEFORE : DIFF_BEFORE_TIME) + value] =
                change->unit ? real_cell(values[value]) : integer_cell((int64_t)values[value]);
        cells[DIFF_UNIT] =
            change->unit && *change->unit ? result_copy_text(result, text_of(change->unit)) : EMPTY_CELL;
        cells[DIFF_PERCENT] = real_cell(before ? 100 * (after - before) / fabs(before) : NAN);
        cells[DIFF_NOTE] = is_noise(change) ? text_cell("within sampling noise")
                           : change->note   ? result_copy_text(result, text_of(change->note))
                                            : EMPTY_CELL;
        cells[DIFF_IS_NOISE] = integer_cell(is_noise(change));
    }
    forget_changes(differ);
}

/* The name of the busiest process's first thread, among those whose name the other trace lacks; or NULL. */
static const char *own_program(const Evidence *own, const Trace *other)
{
    const Trace *trace = own->trace;
    g_autoptr(GHashTable) theirs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree int64_t *busyness = g_new0(int64_t, COUNT(trace->processes) + 1);
    uint32_t best = NONE;
    for (uint32_t thread = 0; thread < COUNT(other->threads); thread++)
        g_hash_table_add(theirs, (void *)thread_name(other, thread));
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++)
        busyness[trace->threads.process[thread]] += thread_busyness(own, thread, BEFORE_TRACE, AFTER_TRACE);
    for (uint32_t thread = IDLE_THREAD + 1; thread < COUNT(trace->threads); thread++)
        if (trace->threads.tid[thread] == thread_pid(trace, thread) &&
            is_of_recorded_command(trace, thread) &&
            !g_hash_table_contains(theirs, thread_name(trace, thread)) &&
            (best == NONE ||
             busyness[trace->threads.process[thread]] > busyness[trace->threads.process[best]]))
            best = thread;
    return best == NONE ? NULL : thread_name(trace, best);
}

static void differ_init(Differ *differ, const Side sides[2])
{
    *differ = (Differ){sides, .result = result_new(columns), g_array_new(false, false, sizeof(Change)),
                       .texts = g_string_chunk_new(1 << 16)};
    const char *names[2];
    for (unsigned side = 0; side < 2; side++) {
        evidence_gather(&differ->evidence[side], sides[side].trace);
        names[side] = own_program(&differ->evidence[side], sides[!side].trace);
        differ->wording[side] = (Wording){&differ->evidence[side]};
    }
    if (names[0] && names[1])
        differ->wording[0] = (Wording){&differ->evidence[0], names[0], names[1]};
}

static void differ_clear(Differ *differ)
{
    evidence_clear(&differ->evidence[0]);
    evidence_clear(&differ->evidence[1]);
    g_clear_pointer(&differ->result, result_free);
    map_free(&differ->by_name);
    g_array_unref(differ->changes);
    g_string_chunk_free(differ->texts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Differ, differ_clear)

static bool add_causes(Differ *differ, unsigned side, const char *slice, unsigned runs, GError **error)
{
    const Evidence *evidence = &differ->evidence[side];
    g_auto(Subject) subject = {};
    if (!subject_find(evidence, differ->sides[side].selection, slice, &subject, error))
        return false;
    g_autoptr(GArray) parts = subject_split(evidence, &subject, true, NULL);
    g_autoptr(Result) table = why_table(&differ->wording[side], parts, true);
    for (size_t row = 0; row < table->row_count; row++) {
        const Cell *cells = result_row(table, row);
        g_autofree char *name = g_strdup_printf("%s: %s", cells[WHY_STATE].text, cells[WHY_CAUSE].text);
        Change *change = add(differ, side, name, NULL, (double)cells[WHY_DURATION].integer / runs,
                             cells[WHY_COUNT].integer ? 0 : (uint64_t)cells[WHY_SAMPLES].integer);
        bool has_waiter =
            cells[WHY_WAITER].type == CELL_TEXT &&
            !g_regex_match_simple("^weft-| at (pthread_\\w*join|wait)", cells[WHY_WAITER].text, 0, 0);
        if (change->amounts[side] < change->amounts[!side] || cells[WHY_THREAD].type != CELL_TEXT)
            continue;
        g_autofree char *note =
            g_strdup_printf("in %s%s%s", cells[WHY_THREAD].text, has_waiter ? ", waited for by " : "",
                            has_waiter ? cells[WHY_WAITER].text : "");
        change->note = g_string_chunk_insert(differ->texts, note);
    }
    differ->result->note = table->note;
    return true;
}

typedef struct {
    Differ *differ;
    unsigned side, runs;
} LockWaits;

static void add_lock_waits(void *context, const TimePart *parts, size_t count)
{
    const LockWaits *waits = context;
    g_autoptr(GString) site = g_string_new(NULL);
    g_autoptr(GRegex) lock = g_regex_new("^\\S*(mutex|Mutex|rwlock|_lock|flock)", G_REGEX_RAW, 0, NULL);
    for (const TimePart *part = parts; part < parts + count; part++) {
        if (part->cause.kind != CAUSE_SLEEP || part->cause.stack == NONE)
            continue;
        append_site(g_string_truncate(site, 0), waits->differ->sides[waits->side].trace, part->cause.stack);
        if (g_regex_match(lock, site->str, 0, NULL))
            add(waits->differ, waits->side, site->str, NULL, (double)part->duration / waits->runs, 0);
    }
}

/* Threads that queue for a lock are seldom on the critical path, but they tell that its first cause is under
 * one. */
static void note_lock(Differ *differ, size_t row, unsigned runs)
{
    for (unsigned side = 0;
         side < 2 && row < differ->result->row_count && differ->evidence[side].waits != NONE; side++) {
        g_autoptr(GArray) stretches =
            selected_stretches(differ->sides[side].trace, differ->sides[side].selection);
        split_in_batches(&differ->evidence[side], stretches, add_lock_waits, &(LockWaits){differ, side, runs},
                         NULL);
    }
    g_array_sort(differ->changes, compare_sizes);
    const Change *lock = differ->changes->len ? &g_array_index(differ->changes, Change, 0) : NULL;
    Cell *cells = lock ? result_row(differ->result, row) : NULL;
    if (lock && !cells[DIFF_IS_NOISE].integer &&
        !(cells[DIFF_NOTE].length && strstr(cells[DIFF_NOTE].text, lock->name)) &&
        (lock->amounts[1] - lock->amounts[0]) / (double)cells[DIFF_CHANGE_TIME].integer > 0.25)
        cells[DIFF_NOTE] = result_printf(differ->result, "%s%swhile others wait at %s",
                                         cells[DIFF_NOTE].length ? cells[DIFF_NOTE].text : "",
                                         cells[DIFF_NOTE].length ? ", " : "", lock->name);
    forget_changes(differ);
}

static void put_causes(Differ *differ, unsigned runs)
{
    size_t first = differ->result->row_count;
    put_changes(differ, "cause", false);
    note_lock(differ, first, runs);
}

static void add_states(Differ *differ, unsigned side, bool by_thread)
{
    static const WhyState states[KNOWN_ACTIVITIES] = {WHY_RUNNING, WHY_RUNNABLE, WHY_RUNNABLE, WHY_BLOCKED,
                                                      WHY_SLEEPING};
    const Trace *trace = differ->sides[side].trace;
    g_autoptr(GArray) stretches = selected_stretches(trace, differ->sides[side].selection);
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *own = &g_array_index(stretches, Stretch, i);
        SpanTotals totals = span_totals(trace, SPANS_STATES, own->thread, own->from, own->to);
        for (Activity activity = 0; activity < KNOWN_ACTIVITIES; activity++) {
            g_autofree char *name =
                g_strconcat(by_thread ? worded_thread(&differ->wording[side], own->thread) : "",
                            by_thread ? ": " : "", why_state_names[states[activity]], NULL);
            add(differ, side, name, NULL, (double)totals.time[activity], 0);
        }
    }
}

static bool add_stacks(Differ *differ, unsigned side, NamedTree *tree, GError **error)
{
    const Evidence *evidence = &differ->evidence[side];
    const Side *own = &differ->sides[side];
    uint32_t profile =
        tree->is_time ? evidence->profile : first_selected_profile(own->trace, own->selection, error);
    g_auto(CallTree) sampled = {};
    if (profile == NONE ? !tree->is_time
                        : !call_tree_build(own->trace, own->selection, profile, 0, &sampled, error))
        return false;
    named_tree_add_tree(tree, &differ->wording[side], &sampled, false,
                        tree->is_time ? evidence->period_length : 0, side);
    return true;
}

static void put_stacks(Differ *differ, const NamedTree *tree, bool is_whole)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (uint32_t node = 1; node < tree->tree.count; node++) {
        const Sides *sides = sides_of(tree, node);
        if (!sides->samples[0] && !sides->samples[1])
            continue;
        g_string_truncate(name, 0);
        for (uint32_t at = node, depth = 0; at && depth < (is_whole ? STACK_FRAMES_SHOWN : 1);
             at = tree->tree.nodes[at].parent, depth++)
            g_string_append(g_string_append(name, depth ? " < " : ""),
                            tree->names->pdata[tree->tree.nodes[at].function]);
        for (unsigned side = 0; side < 2; side++)
            add(differ, side, name->str, tree->is_time ? NULL : "samples", sides->amounts[side],
                sides->samples[side]);
    }
    put_changes(differ, is_whole ? "stack" : "function", false);
}

static bool is_placed_wait(const Cause *cause)
{
    return cause->kind != CAUSE_SAMPLED && (cause->stack != NONE || cause->state == WHY_RUNNABLE);
}

/* Beside samples, only the waits that have a stack; without, slices or else all time. */
static bool add_other_time(Differ *differ, unsigned side, bool has_samples, NamedTree *tree, GError **error)
{
    const Side *own = &differ->sides[side];
    const Evidence *evidence = &differ->evidence[side];
    if (!has_samples && !trace_has_switches(own->trace)) {
        g_auto(CallTree) slices = {};
        bool ok = call_tree_of_slices(own->trace, own->selection, &slices, error);
        named_tree_add_tree(tree, &differ->wording[side], &slices, true, 1, side);
        return ok;
    }
    if (!tree->is_time || (has_samples && evidence->waits == NONE))
        return true;
    g_autoptr(GArray) stretches = selected_stretches(own->trace, own->selection);
    PartAdder adder = {tree, &differ->wording[side], has_samples ? is_placed_wait : NULL, !has_samples, side};
    return split_in_batches(evidence, stretches, named_tree_add_parts, &adder, error);
}

typedef struct {
    const Report *report;
    const Side *sides;
    Result *rows[2];
} Reports;

static bool run_report(void *context, size_t side, unsigned worker, GError **error)
{
    Reports *both = context;
    return (both->rows[side] = report_run(both->report, both->sides[side].trace, both->sides[side].selection,
                                          error)) != NULL;
}

/* A report's rows by their name and `place` column, if there is one. `unit` is a column too, or NULL for a
 * time. */
static bool put_report(Differ *differ, const char *kind, const Report *report, const char *const names[4],
                       GError **error)
{
    enum { NAME, PLACE, VALUE, UNIT };
    Reports both = {report, differ->sides};
    g_autoptr(GString) name = g_string_new(NULL);
    bool ok = parallel_for(differ->sides->trace->jobs, 2, run_report, &both, error);
    int places[4];
    for (int i = 0; i < 4; i++)
        places[i] = names[i] ? columns_find(report->columns, names[i]) : -1;
    for (unsigned side = 0; side < 2; side++) {
        g_autoptr(Result) rows = both.rows[side];
        for (size_t row = 0; ok && row < rows->row_count; row++) {
            const Cell *cells = result_row(rows, row);
            const char *texts[4];
            for (int i = 0; i < 4; i++)
                texts[i] = places[i] >= 0 && cells[places[i]].type == CELL_TEXT ? cells[places[i]].text : "";
            __builtin_prefetch(result_row(rows, MIN(row + 8, rows->row_count - 1))[places[NAME]].text);
            const char *place = g_strcmp0(texts[PLACE], differ->wording[side].name) == 0
                                    ? differ->wording[side].alias
                                    : texts[PLACE];
            if (*place)
                g_string_printf(name, "%s of %s", texts[NAME], place);
            double value = cell_number(&cells[places[VALUE]]);
            if (!isnan(value))
                add(differ, side, *place ? name->str : texts[NAME], names[UNIT] ? texts[UNIT] : NULL, value,
                    0);
        }
    }
    put_changes(differ, kind, false);
    return ok;
}

static void put_scheduling(Differ *differ)
{
    if (!trace_has_switches(differ->sides[0].trace) || !trace_has_switches(differ->sides[1].trace))
        return;
    if (!add_causes(differ, 0, NULL, 1, NULL) || !add_causes(differ, 1, NULL, 1, NULL))
        forget_changes(differ);
    put_causes(differ, 1);
    for (int by_thread = 0; by_thread < 2; by_thread++) {
        for (unsigned side = 0; side < 2; side++)
            add_states(differ, side, by_thread);
        put_changes(differ, by_thread ? "thread" : "state", false);
    }
}

Result *diff_traces(const Side sides[2], NamedTree *picture, GError **error)
{
    g_auto(NamedTree) stacks = {};
    NamedTree *tree = picture ? picture : &stacks;
    g_auto(Differ) differ;
    differ_init(&differ, sides);
    named_tree_init(tree);
    bool has_samples = false;
    for (unsigned side = 0; side < 2; side++) {
        const Evidence *evidence = &differ.evidence[side];
        add(&differ, side, "wall time", NULL,
            (double)selected_length(sides[side].trace, sides[side].selection), 0);
        has_samples |= evidence->profile != NONE;
        tree->is_time &=
            !sides[side].selection->profiles &&
            (evidence->profile != NONE || evidence->waits != NONE || !COUNT(sides[side].trace->samples));
    }
    tree->is_comparison = true;
    has_samples |= !tree->is_time;
    put_changes(&differ, "wall", true);
    put_scheduling(&differ);
    if (!add_stacks(&differ, 0, tree, error) || !add_stacks(&differ, 1, tree, error))
        return NULL;
    put_stacks(&differ, tree, false);
    put_stacks(&differ, tree, true);
    bool ok = (!picture || (add_other_time(&differ, 0, has_samples, tree, error) &&
                            add_other_time(&differ, 1, has_samples, tree, error))) &&
              named_tree_finish(tree, error) &&
              put_report(&differ, "slice", &slices_report, (const char *[]){"name", NULL, "total_ns", NULL},
                         error) &&
              put_report(&differ, "counter", &counters_report,
                         (const char *[]){"counter", "device", "value", "unit"}, error) &&
              put_report(&differ, "energy", &power_report,
                         (const char *[]){"name", "device", "energy", "energy_unit"}, error);
    return ok ? g_steal_pointer(&differ.result) : NULL;
}

Result *diff_runs(const Side sides[2], const char *slice, unsigned runs, GError **error)
{
    g_auto(Differ) differ;
    differ_init(&differ, sides);
    if (!add_causes(&differ, 0, slice, runs, error) || !add_causes(&differ, 1, slice, runs, error))
        return NULL;
    put_causes(&differ, runs);
    return g_steal_pointer(&differ.result);
}
