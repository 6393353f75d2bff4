#include "analysis/call_tree.h"
#include "write/sink.h"
#include "write/stacks.h"

/* The format has no escapes. */
static void end_name(GString *out, size_t start, bool is_inlined)
{
    for (char *at = out->str + start; *at; at++)
        *at = *at == ';' ? ':' : g_ascii_iscntrl(*at) ? ' ' : *at;
    g_string_append(out, is_inlined ? "_[i];" : ";");
}

static void append_line(GString *out, const Trace *trace, const CallTree *tree, const StackTotal *total,
                        GArray *path)
{
    size_t start = out->len;
    if (total->name)
        end_name(g_string_append(out, trace_string(trace, total->name)), start, false);
    g_array_set_size(path, 0);
    for (uint32_t node = total->id; node; node = tree->nodes[node].parent)
        g_array_append_val(path, tree->nodes[node].function);
    for (guint i = path->len; i-- > 0;) {
        uint32_t function = g_array_index(path, uint32_t, i);
        start = out->len;
        append_function_label(out, trace, function);
        end_name(out, start, trace->functions.is_inlined[function]);
    }
    g_string_append_printf(g_string_truncate(out, out->len - 1), " %" G_GUINT64_FORMAT "\n",
                           total->weight.period);
}

bool write_folded(const Trace *trace, const Selection *selection, int fd, GError **error)
{
    uint32_t profile = first_selected_profile(trace, selection, error);
    g_auto(CallTree) tree = {};
    if (profile == NONE ||
        !call_tree_build(trace, selection, profile, TREE_WITH_INLINED | TREE_IN_FUNCTIONS, &tree, error))
        return false;
    g_autoptr(GArray) totals = totals_by_stack(trace, selection, profile, tree.of_stack, error);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    if (!totals || (!totals->len && !fail(error, "no sample is selected")))
        return false;
    Sink sink = {fd, g_string_new(NULL)};
    for (guint i = 0; i < totals->len && !sink.error; i++) {
        append_line(sink.out, trace, &tree, &g_array_index(totals, StackTotal, i), path);
        sink_pause(&sink);
    }
    return sink_close(&sink, error);
}
