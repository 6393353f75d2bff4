#include "bench/saved.h"

#include "base/json.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/open.h"

#include <math.h>

#define LARGEST_FILE ((uint64_t)1 << 30)
#define LONGEST_QUOTE 40

typedef struct {
    char *name;
    Text value;
} Entry;

typedef struct {
    const char *path, *role;
    JsonParser *parser;
    Bulk buffer;
    GArray *tests; /* of Entry */
} Saved;

static void saved_clear(Saved *saved)
{
    g_clear_pointer(&saved->tests, g_array_unref);
    bulk_free(&saved->buffer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Saved, saved_clear)

bool is_saved_benchmark(const char *path)
{
    g_autoptr(Source) source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open_unpacked_start(path, HEAD_SIZE, NULL) : NULL;
    g_auto(Bulk) buffer = {};
    Text head;
    return source && source_read_text(source, 0, HEAD_SIZE, &buffer, &head, NULL) &&
           text_starts_with(text_trim(without_byte_order_mark(head)), TEXT("{")) &&
           text_find(head, TEXT("\"tests\"")) && text_find(head, TEXT("\"measurements\"")) &&
           !text_find(head, TEXT("\"traceEvents\""));
}

static void keep_members(void *list, const JsonMember *members, size_t count)
{
    g_array_append_vals(list, members, (guint)count);
}

static void clear_entry(void *entry)
{
    g_free(((Entry *)entry)->name);
}

/* Those of the object that is the member `key` of `outer`. */
static GArray *entries_of(JsonParser *parser, Text outer, Text key)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(JsonMember));
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    Text object = json_find(parser, outer, key);
    g_array_set_clear_func(entries, clear_entry);
    if (text_starts_with(object, TEXT("{")))
        json_visit_objects(parser, object, keep_members, members);
    for (guint i = 0; i < members->len; i++) {
        const JsonMember *member = &g_array_index(members, JsonMember, i);
        Text quoted = {member->key.start - 1, member->key.end + 1};
        g_array_append_vals(entries, &(Entry){text_copy(json_text(parser, quoted)), member->value}, 1);
    }
    return entries;
}

static void ignore_leaf(void *context, Text path, Text value, bool is_string)
{
}

static bool load(Saved *saved, GError **error)
{
    g_autoptr(Source) source = open_unpacked(saved->path, error);
    Text text;
    if (!source ||
        !source_read_text(source, 0, MIN(source->size, LARGEST_FILE), &saved->buffer, &text, error)) {
        g_prefix_error(error, "%s: ", saved->path);
        return false;
    }
    text = text_trim(without_byte_order_mark(text));
    if (!text_starts_with(text, TEXT("{")))
        return fail(error, "%s is not the result of a benchmark: it %s", saved->path,
                    text_is_empty(text) ? "is empty" : "does not start with the { of JSON");
    if (!json_visit_leaves(saved->parser, text, "", ignore_leaf, NULL) || json_value_end(text) != text.end)
        return fail(error, "%s is not valid JSON: %s", saved->path,
                    json_value_end(text) ? "look for a stray comma, a comment, or text after its end"
                                         : "it is cut short");
    saved->tests = entries_of(saved->parser, text, TEXT("tests"));
    return saved->tests->len ||
           fail(error, "%s is not the result of a benchmark: it has no \"tests\"", saved->path);
}

/* The two files may have different scales, so times become nanoseconds and counts become ones. Gives the size
 * of the unit, and leaves what the values are then in. */
static double take_scale(Text *unit, Measures *measures)
{
    static const struct {
        const char *spellings;
        double size;
    } times[] = {{"ns", 1}, {"us \u00b5s \u03bcs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    g_autofree char *lower = g_ascii_strdown(unit->start, (gssize)text_length(*unit));
    for (size_t i = 0; *lower && i < G_N_ELEMENTS(times); i++) {
        if (text_is_among(text_of(lower), times[i].spellings)) {
            *unit = TEXT("ns");
            *measures = MEASURES_TIME;
            return times[i].size;
        }
    }
    Text rest = *unit, prefix = text_take_until(&rest, ' ');
    double size = text_equals(prefix, TEXT("K")) ? 1e3 : text_equals(prefix, TEXT("M")) ? 1e6 : 1;
    *unit = size > 1 ? rest : *unit;
    *measures = text_equals(*unit, TEXT("bytes")) ? MEASURES_BYTES : MEASURES_OTHER;
    return size;
}

typedef struct {
    GArray *values; /* of double */
    bool must_be_positive;
    GError *fault;
} RawValues;

/* A number may have quotes. */
static void take_value(void *context, Text path, Text text, bool is_string)
{
    RawValues *raw = context;
    double value = NAN;
    if (raw->fault)
        return;
    if (text_find_char(path, ']') != path.end - 1)
        (void)fail(&raw->fault, "raw%.*s lies in a list or object of its own", TEXT_ARGS(path));
    else if ((is_string || !text_equals(text, TEXT("null"))) &&
             (!text_to_real(text_trim(text), &value) || (raw->must_be_positive && value <= 0)))
        (void)fail(&raw->fault, "raw%.*s is \"%.*s\", and must be a number%s or null", TEXT_ARGS(path),
                   (int)MIN(text_length(text), LONGEST_QUOTE), text.start,
                   raw->must_be_positive ? " above 0" : "");
    g_array_append_val(raw->values, value);
}

static bool add_series(JsonParser *parser, Test *test, const Entry *entry, GError **error)
{
    const bool is_wall = strcmp(entry->name, WALL_TIME_KEY) == 0;
    g_autofree char *given = text_copy(json_text(parser, json_find(parser, entry->value, TEXT("unit"))));
    Text unit = text_trim(text_of(given)), list = json_find(parser, entry->value, TEXT("raw"));
    Measures measures;
    double size = take_scale(&unit, &measures);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    RawValues raw = {values, is_wall};
    if (g_hash_table_contains(test->by_key, entry->name))
        return fail(error, "it comes twice");
    if (is_wall && measures != MEASURES_TIME)
        return fail(error, "its unit is \"%.*s\", and must be ns, us, ms or s", LONGEST_QUOTE, given);
    if (!text_starts_with(list, TEXT("[")) || !json_visit_leaves(parser, list, "", take_value, &raw))
        return fail(error, "it has no list called \"raw\"");
    if (raw.fault) {
        g_propagate_error(error, raw.fault);
        return false;
    }
    g_autofree char *plain = text_copy(unit);
    Series *series = test_series(test, entry->name, plain, measures);
    series->unit_size = 1;
    series->is_detail = text_equals(json_find(parser, entry->value, TEXT("is_detail")), TEXT("true"));
    for (guint i = 0; i < values->len; i++) {
        double value = g_array_index(values, double, i) * size;
        g_array_append_vals(series->values, &(long double){value}, 1);
        if (is_wall && !isnan(value))
            g_array_append_val(test->wall, value);
    }
    return true;
}

/* Verdicts rest on the wall times, so those must be sound. Another measurement that is not is left out. */
static Test *add_test(Benchmark *benchmark, const Saved *saved, guint index, unsigned baseline,
                      GError **error)
{
    const Entry *command = &g_array_index(saved->tests, Entry, index);
    g_autofree char *name = g_strdup_printf("%s (%s)", command->name, saved->role);
    g_autoptr(GArray) measurements = entries_of(saved->parser, command->value, TEXT("measurements"));
    Test *test = benchmark_add_test(benchmark, name);
    test->baseline = baseline;
    for (guint i = 0; i < measurements->len; i++) {
        const Entry *entry = &g_array_index(measurements, Entry, i);
        g_autoptr(GError) fault = NULL;
        /* Timestamps of two benchmarks have nothing to do with each other. */
        if (strstr(entry->name, "imestamps/") || add_series(saved->parser, test, entry, &fault))
            continue;
        if (strcmp(entry->name, WALL_TIME_KEY) == 0) {
            (void)fail(error, "%s: the wall clock time of `%s`: %s", saved->path, command->name,
                       fault->message);
            return NULL;
        }
        test_note(test, "%s was left out: %s", entry->name, fault->message);
    }
    return test->wall->len || fail(error, "%s has no wall clock times of `%s`", saved->path, command->name)
               ? test
               : NULL;
}

static bool add_pair(Benchmark *benchmark, const Saved *before, guint first, const Saved *after, guint second,
                     GError **error)
{
    unsigned baseline = benchmark->tests->len;
    Test *earlier = add_test(benchmark, before, first, baseline, error),
         *later = earlier ? add_test(benchmark, after, second, baseline, error) : NULL;
    for (guint i = 0; later && i < later->series->len; i++) {
        const Series *own = later->series->pdata[i], *theirs = g_hash_table_lookup(earlier->by_key, own->key);
        if (theirs && strcmp(own->unit, theirs->unit) != 0)
            test_note(later, "%s was not compared: its unit is \"%s\", and was \"%s\"", own->key, own->unit,
                      theirs->unit);
    }
    return later;
}

/* NONE if it has none of that name. */
static guint find_test(const Saved *saved, const char *name)
{
    for (guint i = 0; i < saved->tests->len; i++)
        if (strcmp(g_array_index(saved->tests, Entry, i).name, name) == 0)
            return i;
    return NONE;
}

bool benchmark_compare_saved(Benchmark *benchmark, const char *before, const char *after, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_auto(Saved) old = {before, "before", parser}, new = {after, "after", parser};
    if (!load(&old, error) || !load(&new, error))
        return false;
    benchmark->is_apart = true;
    for (guint i = 0; i < new.tests->len; i++) {
        guint namesake = find_test(&old, g_array_index(new.tests, Entry, i).name);
        if (namesake != NONE && !add_pair(benchmark, &old, namesake, &new, i, error))
            return false;
    }
    guint paired = benchmark->tests->len, all = old.tests->len + new.tests->len;
    if (!paired && old.tests->len != new.tests->len)
        return fail(error, "the two results have no command in common, and not the same number of them");
    if (paired && paired < all)
        test_note(test_at(benchmark, 0), "%u other commands are in only one of the files, and were left out",
                  all - paired);
    for (guint i = 0; !paired && i < new.tests->len; i++)
        if (!add_pair(benchmark, &old, i, &new, i, error))
            return false;
    return true;
}
