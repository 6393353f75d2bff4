#include "model/combine/copy.h"
#include "model/combine/stored.h"

static void start_copy(Copier *copier, Copy *copy, const Part *part, Cut cut)
{
    const Trace *trace = part->trace;
    const uint32_t sizes[MAP_COUNT] = {
        [MAP_STRINGS] = COUNT(trace->strings),      [MAP_THREADS] = COUNT(trace->threads),
        [MAP_PROCESSES] = COUNT(trace->processes),  [MAP_LABELS] = COUNT(trace->labels),
        [MAP_TRACKS] = COUNT(trace->tracks),        [MAP_FUNCTIONS] = COUNT(trace->functions),
        [MAP_FRAMES] = COUNT(trace->frames),        [MAP_STACKS] = COUNT(trace->stacks),
        [MAP_PROFILES] = COUNT(trace->profiles),    [MAP_TYPES] = COUNT(trace->event_types),
        [MAP_EVENTS] = COUNT(trace->events),        [MAP_SLICES] = COUNT(trace->slices),
        [MAP_FIRST_SLICES] = COUNT(trace->threads),
    };
    cut.from = MAX(cut.from, trace->start);
    cut.to = MIN(cut.to, trace->end + 1);
    *copy = (Copy){copier, trace, part, cut};
    size_t total = 0;
    for (MapKind kind = 0; kind < MAP_COUNT; kind++)
        total += sizes[kind];
    if (copier->builder->error ||
        !bulk_reserve(&copy->storage, total * sizeof(uint32_t), &copier->builder->error))
        return;
    for (MapKind kind = 0; kind < MAP_COUNT; kind++)
        copy->maps[kind] = kind ? copy->maps[kind - 1] + sizes[kind - 1] : copy->storage.data;
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++)
        if (trace->tracks.scope[track] == SCOPE_THREAD && trace->tracks.top_lane[track] != NONE &&
            trace->slice_starts.first[trace->tracks.top_lane[track]] < COUNT(trace->slices))
            copy->maps[MAP_FIRST_SLICES][trace->tracks.owner[track]] =
                trace->slice_starts.first[trace->tracks.top_lane[track]] + 1;
    if (trace_is_empty(trace))
        return;
    builder_cover(copier->builder, cut.from + part->shift);
    builder_cover(copier->builder, MIN(cut.to, trace->end) + part->shift);
}

/* The CPUs of another boot are numbered on from the last. */
static void copy_cpus(Copier *copier)
{
    Builder *builder = copier->builder;
    for (uint32_t boot = 0; boot < copier->count; boot++) {
        uint32_t first = COUNT(builder->trace->cpus);
        for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++) {
            const Cpus *old = &copy->trace->cpus;
            if (copy->part->boot != boot)
                continue;
            if (first + COUNT(*old) > MAX_CPUS && !builder->error)
                (void)fail(&builder->error, "too many CPUs: more than %d", MAX_CPUS);
            builder_cpus(builder, (copy->first_cpu = first) + COUNT(*old));
            for (uint32_t cpu = 0; cpu < COUNT(*old) && !builder->error; cpu++)
                if (old->last_event[cpu] >= copy->cut.from)
                    builder->trace->cpus.last_event[first + cpu] =
                        MAX(builder->trace->cpus.last_event[first + cpu],
                            MIN(old->last_event[cpu], copy->cut.to) + copy->part->shift);
        }
    }
}

static int64_t lost_in_gaps(const Trace *trace)
{
    uint64_t lost = 0;
    for (uint32_t gap = 0; gap < COUNT(trace->gaps); gap++)
        lost += trace->gaps.lost[gap];
    return (int64_t)lost;
}

/* Whether it is known which of the losses lie in a piece. */
static bool has_own_losses(const Copy *copy)
{
    return copy->copier->is_cut && COUNT(copy->trace->gaps) &&
           lost_in_gaps(copy->trace) == trace_property(copy->trace, "lost_events");
}

/* Tells a problem anew if it is one of loss. */
static bool recount_losses(Builder *builder, const char *name)
{
    static const Problem losses[] = {PROBLEM_LOST_EVENTS, PROBLEM_LOST_SAMPLES, PROBLEM_LOST_RECORDS};
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        if (strcmp(name, problem_info[losses[i]].name) == 0) {
            builder_problem(builder, losses[i], (uint64_t)lost_in_gaps(builder->trace));
            return true;
        }
    }
    return !COUNT(builder->trace->gaps) && strcmp(name, problem_info[PROBLEM_UNCOUNTED_LOSSES].name) == 0;
}

static void copy_problems(Copy *copy, bool with_name)
{
    Builder *builder = copy->copier->builder;
    const Problems *old = &copy->trace->problems;
    Problems *new = &builder->trace->problems;
    for (uint32_t problem = 0; problem < COUNT(*old); problem++) {
        if (has_own_losses(copy) && recount_losses(builder, trace_string(copy->trace, old->name[problem])))
            continue;
        g_autofree char *message = g_strconcat(with_name ? copy->part->name : "", with_name ? ": " : "",
                                               trace_string(copy->trace, old->message[problem]), NULL);
        uint32_t row = builder_add_row(builder, &new->table);
        new->name[row] = copy_string(copy, old->name[problem]);
        new->message[row] = builder_string(builder, text_of(message));
        new->count[row] = old->count[problem];
        new->severity[row] = old->severity[problem];
    }
}

static void copy_properties(Copy *copy, uint32_t first_origin)
{
    static const char *const of_whole[] = {"start", "end", "lost_events", PROPERTY_MADE_OF, NULL};
    Builder *builder = copy->copier->builder;
    const Properties *old = &copy->trace->properties;
    Properties *new = &builder->trace->properties;
    for (uint32_t property = 0; property < COUNT(*old); property++) {
        const char *name = trace_string(copy->trace, old->name[property]);
        if (g_strv_contains(of_whole, name) || (copy->part->shift && g_str_has_prefix(name, "clock")) ||
            (copy->copier->is_cut && (old->origin[property] || strcmp(name, "format") == 0)))
            continue;
        uint32_t row = builder_add_row(builder, &new->table);
        new->name[row] = copy_string(copy, old->name[property]);
        new->text[row] = copy_string(copy, old->text[property]);
        new->number[row] = old->number[property];
        new->origin[row] = first_origin + old->origin[property];
    }
}

/* Its raw bytes follow those of the parts before. */
static void copy_origins(Copy *copy, uint32_t *first_context)
{
    Builder *builder = copy->copier->builder;
    Trace *new = builder->trace, *old = copy->part->trace;
    uint32_t first_origin = new->decoders->len, contexts = 0;
    copy->first_location = raw_size(new);
    copy->first_arguments = COUNT(new->arguments);
    copy_properties(copy, first_origin);
    for (uint32_t origin = 0; origin < COUNT(old->origins); origin++) {
        uint32_t row = first_origin + origin ? builder_add_row(builder, &new->origins.table) : 0;
        new->origins.location[row] = copy->first_location + old->origins.location[origin];
        trace_attach_decoder(new, trace_decoder(old, origin)->decoder);
    }
    for (uint32_t block = 0; block < COUNT(old->raw_blocks); block++)
        raw_add_block(builder, new->source->size + old->raw_blocks.offset[block],
                      old->raw_blocks.packed_size[block], old->raw_blocks.size[block],
                      old->raw_blocks.codec[block]);
    for (uint32_t i = 0; i < COUNT(old->attachments); i++) {
        raw_add_attachment(builder, trace_string(old, old->attachments.name[i]),
                           copy->first_location + old->attachments.location[i], old->attachments.size[i]);
        new->attachments.origin[MAX(COUNT(new->attachments), 1) - 1] =
            first_origin + old->attachments.origin[i];
    }
    for (uint32_t i = 0; i < COUNT(old->arguments) && !builder->error; i++) {
        uint32_t row =
            builder_add_arguments(builder, copy->first_location + old->arguments.location[i],
                                  old->arguments.size[i], *first_context + old->arguments.context[i]) -
            1;
        new->arguments.more[row] =
            old->arguments.more[i] ? copy->first_arguments + old->arguments.more[i] : 0;
        contexts = MAX(contexts, old->arguments.context[i]);
    }
    for (uint32_t i = 0; i < COUNT(old->dictionary); i++) {
        uint32_t row = builder_add_row(builder, &new->dictionary.table);
        new->dictionary.context[row] = *first_context + old->dictionary.context[i];
        new->dictionary.key[row] = old->dictionary.key[i];
        new->dictionary.text[row] = copy_string(copy, old->dictionary.text[i]);
        contexts = MAX(contexts, old->dictionary.context[i]);
    }
    *first_context += contexts + 1;
}

static void copy_parents(Copy *copy)
{
    const Processes *old = &copy->trace->processes;
    const uint32_t *known = copy->maps[MAP_PROCESSES];
    for (uint32_t process = 0; process < COUNT(*old); process++)
        if (known[process] && old->parent[process] != NONE &&
            (known[old->parent[process]] || !old->parent[process]))
            copy->copier->builder->trace->processes.parent[known[process] - 1] =
                copy_process(copy, old->parent[process]);
}

static Trace *finish(Copier *copier, GError **error)
{
    Builder *builder = copier->builder;
    int64_t lost = 0;
    copier->end = builder->trace->end;
    if (!builder->error) {
        copy_events(copier);
        copy_scheduling(copier);
        copy_slices(copier);
        copy_samples(copier);
    }
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count && !builder->error; copy++) {
        copy_counters(copy);
        copy_sheets(copy);
        copy_parents(copy);
        copy_problems(copy, copier->count > 1 && copier->copies[1].part->name);
        lost +=
            has_own_losses(copy) ? lost_in_gaps(builder->trace) : trace_property(copy->trace, "lost_events");
    }
    builder_property(builder, "lost_events", lost);
    g_autoptr(GError) failure = NULL;
    if (copier->is_cut && !builder->error &&
        !store_raw_bytes(builder, copier->copies->trace, copier->copies->maps[MAP_EVENTS], &failure) &&
        !builder->error)
        builder->error = g_steal_pointer(&failure);
    for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++)
        bulk_free(&copy->storage);
    map_free(&copier->by_tid);
    map_free(&copier->by_pid);
    bulk_free(&copier->thread_links);
    bulk_free(&copier->process_links);
    return builder_finish(builder, error);
}

/* The kernel knows best which threads there were, and when. */
static void copy_owners(Copier *copier)
{
    for (int has_lives = 1; has_lives >= 0; has_lives--) {
        for (Copy *copy = copier->copies; copy < copier->copies + copier->count; copy++) {
            if ((COUNT(copy->trace->events) || COUNT(copy->trace->states)) != has_lives)
                continue;
            for (uint32_t thread = 0; thread < COUNT(copy->trace->threads) && !copier->builder->error;
                 thread++)
                copy_thread(copy, thread);
            for (uint32_t process = 0; process < COUNT(copy->trace->processes) && !copier->builder->error;
                 process++)
                if (!copy->trace->processes.assumed[process])
                    copy_process(copy, process);
        }
    }
}

Trace *trace_combine(const Part *parts, uint32_t count, const Placing *placing, GError **error)
{
    g_autoptr(Builder) builder = builder_new(parts->trace->jobs);
    g_autofree Copy *copies = g_new0(Copy, count);
    g_autoptr(GString) formats = g_string_new(NULL);
    Copier copier = {builder, copies, count};
    uint32_t first_context = 0;
    builder->trace->source = source_new_spool();
    for (uint32_t i = 0; i < count; i++) {
        Trace *trace = parts[i].trace;
        if (trace->start + parts[i].shift <= -MAX_TIME || trace->end + parts[i].shift >= MAX_TIME) {
            (void)fail(error, "the times lie too far apart to be put on one clock");
            return NULL;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        start_copy(&copier, &copies[i], &parts[i], (Cut){BEFORE_TRACE, AFTER_TRACE});
        if (!builder->error)
            copy_origins(&copies[i], &first_context);
        source_add_part(builder->trace->source, g_steal_pointer(&parts[i].trace->source));
        if ((!i || parts[i].name) && !strstr(formats->str, trace_format(parts[i].trace)))
            g_string_append_printf(formats, "%s%s", i ? " + " : "", trace_format(parts[i].trace));
    }
    builder_text_property(builder, PROPERTY_MADE_OF, text_of(formats->str));
    if (placing->by_clock)
        builder_problem_about(builder, PROBLEM_PLACED, 1, g_strdup(placing->by_clock));
    if (placing->by_guess) {
        builder_problem_about(builder, PROBLEM_PLACED_BY_GUESS, 1, g_strdup(placing->by_guess));
        builder_property(builder, PROPERTY_GUESSED, true);
    }
    copy_cpus(&copier);
    copy_owners(&copier);
    return finish(&copier, error);
}

Trace *trace_cut(const Trace *trace, const Cut *cut, GError **error)
{
    if (MAX(cut->from, trace->start) >= MIN(cut->to, trace->end + 1)) {
        (void)fail_usage(error, "there is nothing to write: the range holds none of the trace");
        return NULL;
    }
    g_autoptr(Builder) builder = builder_new(trace->jobs);
    Copy copy;
    Copier copier = {builder, &copy, 1, .is_cut = true};
    builder->trace->source = source_new_spool();
    const Part whole = {(Trace *)trace};
    start_copy(&copier, &copy, &whole, *cut);
    builder_text_property(builder, "format", TEXT(STORED_FORMAT));
    builder_text_property(builder, PROPERTY_MADE_OF, text_of(trace_format(trace)));
    trace_attach_decoder(builder->trace, &stored_decoder);
    if (!builder->error)
        copy_properties(&copy, 0);
    copy_cpus(&copier);
    return finish(&copier, error);
}
