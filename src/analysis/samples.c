#include "analysis/samples.h"

GArray *selected_profiles(const Trace *trace, const Selection *selection)
{
    GArray *profiles = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *has_samples = g_new0(bool, COUNT(trace->profiles) + 1);
    for (uint32_t row = 0; row < COUNT(trace->samples); row++)
        has_samples[trace->samples.profile[row]] = true;
    for (int wants_tracepoints = 0; wants_tracepoints < 2; wants_tracepoints++)
        for (uint32_t profile = 0; profile < COUNT(trace->profiles); profile++)
            if (has_samples[profile] && (!selection->profiles || selection->profiles[profile]) &&
                (trace->profiles.kind[profile] == PROFILE_TRACEPOINT) == wants_tracepoints)
                g_array_append_val(profiles, profile);
    return profiles;
}

uint32_t first_selected_profile(const Trace *trace, const Selection *selection, GError **error)
{
    g_autoptr(GArray) profiles = selected_profiles(trace, selection);
    if (profiles->len)
        return g_array_index(profiles, uint32_t, 0);
    (void)fail(error, COUNT(trace->samples) ? "that event has no samples" : "the trace has no samples");
    return NONE;
}

bool fill_by_profile(const Trace *trace, const Selection *selection, ProfileFiller fill, Result *result,
                     GError **error)
{
    g_autoptr(GArray) profiles = selected_profiles(trace, selection);
    for (guint i = 0; i < profiles->len; i++) {
        uint32_t profile = g_array_index(profiles, uint32_t, i);
        if (!selection->profiles && strcmp(profile_name(trace, profile), WAITS_PROFILE) == 0) {
            g_array_remove_index(profiles, i--);
            continue;
        }
        g_autoptr(Result) part = result_new(result->columns);
        if (!fill(trace, selection, profile, part, error))
            return false;
        Cell name = text_cell(profile_name(trace, profile));
        for (size_t row = 0; row < part->row_count; row++)
            result_row(part, row)[part->column_count - 1] = name;
        result_take_rows(result, part);
        result->note = part->note ? part->note : result->note;
    }
    if (!COUNT(trace->samples) || (!profiles->len && !selection->profiles))
        result->note = "the trace has no samples";
    else if (profiles->len > 1 && !result->note)
        result->note = "each event has its own rows and shares; --event chooses one";
    return true;
}

GArray *totals_by_stack(const Trace *trace, const Selection *selection, uint32_t profile, const uint32_t *ids,
                        GError **error)
{
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(StackTotal));
    g_auto(Map) places = {};
    for (SampleWalk walk = walk_samples(trace, selection, profile); next_sample(&walk);) {
        if (!sample_is_in_functions(&walk))
            continue;
        uint32_t stack = trace->samples.stack[walk.row];
        StackTotal total = {trace->samples.name[walk.row], ids ? ids[stack] : stack};
        uint32_t place = map_get(&places, key_of(total.name, total.id));
        if (place == NONE) {
            if (!map_put(&places, key_of(total.name, total.id), place = totals->len, error))
                return NULL;
            g_array_append_val(totals, total);
        }
        weight_add(&g_array_index(totals, StackTotal, place).weight, sample_weight(&walk));
    }
    return g_steal_pointer(&totals);
}

bool *sampled_cpus(const Trace *trace)
{
    bool *is_sampled = g_new0(bool, (size_t)NO_CPU + 1);
    for (uint32_t row = 0; row < COUNT(trace->samples); row++)
        is_sampled[trace->samples.cpu[row]] = true;
    return is_sampled;
}
