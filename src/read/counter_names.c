#include "read/counter_names.h"

#include "read/logs/cells.h"

char *plain_name(Text text)
{
    GString *name = g_string_new(NULL);
    bool has_gap = false;
    for (const char *at = text.start; at < text.end; at++) {
        if (!g_ascii_isalnum(*at) && *at != '%' && !(*at & 0x80)) {
            has_gap = true;
            continue;
        }
        if ((has_gap || *at == '%') && name->len)
            g_string_append_c(name, '_');
        has_gap = *at == '%';
        g_string_append(name, *at == '%' ? "percent" : (char[]){g_ascii_tolower(*at), '\0'});
    }
    return g_string_free(name, false);
}

/* perf's generic "cache-misses" is of another level on each maker's CPUs, so it keeps its name. */
const char *usual_counter_name(const char *plain)
{
    static const char *const spellings[][2] = {
        {"cycles", "cpu_cycles cpu_clk_unhalted_thread cpu_clk_unhalted_thread_p cpu_clk_unhalted_core "
                   "cpu_clk_unhalted_core_p ls_not_halted_cyc"},
        {"instructions", "inst_retired inst_retired_any inst_retired_any_p ex_ret_instr inst instr"},
        {"ref_cycles", "cpu_clk_unhalted_ref_tsc"},
        {"l1_accesses", "l1_dcache_loads l1d_cache"},
        {"l1_hits", "mem_load_retired_l1_hit mem_load_uops_retired_l1_hit"},
        {"l1_misses", "l1_dcache_load_misses l1d_cache_refill mem_load_retired_l1_miss "
                      "mem_load_uops_retired_l1_miss l1miss l1_miss"},
        {"l2_accesses", "l2_rqsts_references l2d_cache"},
        {"l2_hits", "mem_load_retired_l2_hit mem_load_uops_retired_l2_hit l2_hit"},
        {"l2_misses", "l2_rqsts_miss l2d_cache_refill mem_load_retired_l2_miss mem_load_uops_retired_l2_miss "
                      "l2miss l2_miss"},
        {"l3_accesses", "llc_loads longest_lat_cache_reference l3d_cache ll_cache_rd"},
        {"l3_hits", "mem_load_retired_l3_hit mem_load_uops_retired_l3_hit mem_load_uops_retired_llc_hit "
                    "llc_hits l3_hit"},
        {"l3_misses", "llc_load_misses llc_misses longest_lat_cache_miss l3d_cache_refill ll_cache_miss_rd "
                      "mem_load_retired_l3_miss mem_load_uops_retired_l3_miss l3miss l3_miss"},
        {"tlb_accesses", "dtlb_loads"},
        {"tlb_misses",
         "dtlb_load_misses dtlb_misses dtlb_load_misses_walk_completed dtlb_walk tlbmiss tlb_miss"},
        {"branches", "branch_instructions br_inst_retired_all_branches br_retired"},
        {"branch_misses", "br_misp_retired_all_branches br_mis_pred_retired"},
        {"page_faults", "faults"},
        {"context_switches", "cs"},
        {"cpu_migrations", "migrations"},
        {"stalled_cycles_frontend", "idle_cycles_frontend stall_frontend"},
        {"stalled_cycles_backend", "idle_cycles_backend stall_backend"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (strcmp(plain, spellings[i][0]) == 0 || text_is_among(text_of(plain), spellings[i][1]))
            return spellings[i][0];
    return NULL;
}

bool names_a_count(const char *plain)
{
    static const char *const endings[] = {"_misses",   "_hits",  "_faults", "_cycles",      "_references",
                                          "_accesses", "_loads", "_stores", "_instructions"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(plain, endings[i]) && !strstr(plain, "per_"))
            return true;
    return usual_counter_name(plain);
}

Text core_of_event(Text event)
{
    Text unit = text_take_until(&event, '/');
    return !text_is_empty(event) &&
                   (text_starts_with(unit, TEXT("cpu_")) || text_starts_with(unit, TEXT("armv")) ||
                    text_starts_with(unit, TEXT("apple_")))
               ? unit
               : TEXT("");
}

char *event_without_core(Text event)
{
    Text rest = event, unit = text_take_until(&rest, '/'), inner = text_take_until(&rest, '/');
    if (text_is_empty(inner) || (!text_equals(unit, TEXT("cpu")) && text_is_empty(core_of_event(event))))
        return text_copy(event);
    return g_strdup_printf("%.*s%s%.*s", TEXT_ARGS(inner),
                           text_is_empty(rest) || *rest.start == ':' ? "" : ":", TEXT_ARGS(rest));
}

char *counter_name_of(Text text)
{
    g_autofree char *plain = plain_name(text);
    const char *usual = usual_counter_name(plain);
    return g_strdup(usual ? usual : plain);
}

/* Takes modifiers like ":u" off the end. */
static Text drop_modifiers(Text *event)
{
    text_drop_suffix(event, TEXT("."));
    const char *colon = text_find_last_char(*event, ':');
    for (const char *at = colon; at && ++at < event->end;)
        colon = strchr(EVENT_MODIFIERS "UK", *at) ? colon : NULL;
    Text modifiers = {colon ? colon : event->end, event->end};
    event->end = modifiers.start;
    return modifiers;
}

uint64_t event_key(Text event)
{
    g_autofree char *modifiers = text_copy(drop_modifiers(&event)), *name = counter_name_of(event);
    /* Of the other letters, both cases mean something. */
    g_strdelimit(g_strdelimit(modifiers, "U", 'u'), "K", 'k');
    return spread_bits(cell_key(text_of(name))) + text_hash(text_of(modifiers));
}

typedef struct {
    uint32_t event;
    char *usual, *own;
    bool is_modified;
} Naming;

static void clear_naming(void *naming)
{
    g_free(((Naming *)naming)->usual);
    g_free(((Naming *)naming)->own);
}

static GArray *list_events(Builder *builder, Map *seen)
{
    const Trace *trace = builder->trace;
    GArray *events = g_array_new(false, false, sizeof(Naming));
    g_array_set_clear_func(events, clear_naming);
    for (uint32_t track = 0; track < COUNT(trace->tracks); track++) {
        uint32_t event = trace->tracks.name[track];
        if (trace->tracks.type[track] != TRACK_COUNT || map_get(seen, event) != NONE)
            continue;
        builder_remember(builder, seen, event, event);
        Text whole = text_of(trace_string(trace, event)), bare = whole;
        bool is_modified = !text_is_empty(drop_modifiers(&bare));
        g_array_append_vals(events, &(Naming){event, counter_name_of(bare), plain_name(whole), is_modified},
                            1);
    }
    return events;
}

void settle_counter_names(Builder *builder)
{
    Trace *trace = builder->trace;
    g_auto(Map) names = {};
    g_autoptr(GArray) events = list_events(builder, &names);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) owned = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < events->len; i++) {
        const Naming *naming = &g_array_index(events, Naming, i);
        g_hash_table_add(owned, naming->own);
        if (!g_hash_table_add(wanted, naming->usual))
            g_hash_table_add(shared, naming->usual);
    }
    for (guint i = 0; i < events->len; i++) {
        const Naming *naming = &g_array_index(events, Naming, i);
        bool keeps_own = g_hash_table_contains(shared, naming->usual) &&
                         (naming->is_modified || g_hash_table_contains(owned, naming->usual) ||
                          g_hash_table_contains(taken, naming->usual));
        char *name = g_strdup(keeps_own ? naming->own : naming->usual);
        for (unsigned copy = 2; g_hash_table_contains(taken, name); copy++) {
            g_free(name);
            name = g_strdup_printf("%s_%u", naming->own, copy);
        }
        g_hash_table_add(taken, name);
        builder_remember(builder, &names, naming->event, builder_string(builder, text_of(name)));
    }
    for (uint32_t track = 0; track < COUNT(trace->tracks) && !builder->error; track++)
        if (trace->tracks.type[track] == TRACK_COUNT)
            trace->tracks.name[track] = map_get(&names, trace->tracks.name[track]);
}
