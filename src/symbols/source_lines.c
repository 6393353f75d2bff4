/* libdw's own searches need .debug_aranges, which clang leaves out, and walk a whole unit for each address.
 * So units, and the functions of each that is met, are indexed here. */
#include "symbols/source_lines.h"

#include <dwarf.h>

#define MAX_NESTING 256

typedef struct {
    uint64_t start, end;
    Dwarf_Die die;
} Extent;

struct SourceIndex {
    GArray *units;         /* of Extent */
    GHashTable *functions; /* by a unit's Dwarf_CU: the same */
};

static void add_extents(GArray *extents, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    /* The linker moves what it has discarded to address 0. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start && start < end)
            g_array_append_vals(extents, &(Extent){start, end, *die}, 1);
}

static gint compare_starts(gconstpointer a, gconstpointer b)
{
    const Extent *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static Extent *find_extent(const GArray *extents, uint64_t address)
{
    Extent *extent = (Extent *)extents->data;
    for (guint count = extents->len; count > 1; count -= count / 2)
        extent += extent[count / 2].start <= address ? count / 2 : 0;
    return extents->len && extent->start <= address && address < extent->end ? extent : NULL;
}

SourceIndex *source_index_new(Dwarf *dwarf)
{
    SourceIndex index = {g_array_new(false, false, sizeof(Extent)),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_extents(index.units, &die);
    g_array_sort(index.units, compare_starts);
    return g_memdup2(&index, sizeof index);
}

void source_index_free(SourceIndex *index)
{
    g_array_unref(index->units);
    g_hash_table_unref(index->functions);
    g_free(index);
}

static int add_function(Dwarf_Die *die, void *extents)
{
    add_extents(extents, die);
    return DWARF_CB_OK;
}

static const GArray *functions_of(SourceIndex *index, Dwarf_Die *unit)
{
    GArray *extents = g_hash_table_lookup(index->functions, unit->cu);
    if (!extents) {
        g_hash_table_insert(index->functions, unit->cu, extents = g_array_new(false, false, sizeof(Extent)));
        dwarf_getfuncs(unit, add_function, extents, 0);
        g_array_sort(extents, compare_starts);
    }
    return extents;
}

static bool enter_scope(Dwarf_Die *die, uint64_t address)
{
    for (int status = dwarf_child(die, die); status == 0; status = dwarf_siblingof(die, die))
        if ((dwarf_tag(die) == DW_TAG_inlined_subroutine || dwarf_tag(die) == DW_TAG_lexical_block) &&
            dwarf_haspc(die, address) > 0)
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static const char *name_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    name = name && *name == '_' && strchr("ZR", name[1]) ? name : dwarf_diename(die);
    return name ? name : "";
}

void source_index_find(SourceIndex *index, uint64_t address, GArray *lines)
{
    Extent *unit = find_extent(index->units, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    Dwarf_Files *files;
    int number;
    if (!row || dwarf_lineno(row, &number) != 0 || dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return;
    const Extent *function = find_extent(functions_of(index, &unit->die), address);
    Dwarf_Die scope = function ? function->die : (Dwarf_Die){};
    const char *name = NULL;
    for (unsigned depth = 0; function && depth < MAX_NESTING && enter_scope(&scope, address); depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        SourceLine call = {name, dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL),
                           (uint32_t)number_of(&scope, DW_AT_call_line)};
        g_array_append_val(lines, call);
        name = name_of(&scope);
    }
    g_array_append_vals(lines, &(SourceLine){name, dwarf_linesrc(row, NULL, NULL), (uint32_t)number}, 1);
}
