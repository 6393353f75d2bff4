/* Android's systrace page: a viewer, followed by the ftrace text. Old pages hold the text in a script's
 * string, linuxPerfData; newer ones in script elements of the class trace-data, next to others that hold
 * JSON or the output of ps. */
#include "read/format.h"
#include "read/ftrace/line.h"
#include "read/lines.h"

#define CHUNK_SIZE ((size_t)1 << 20)

typedef struct {
    enum { OUTSIDE, IN_ELEMENT, IN_STRING } place;
    bool is_ftrace; /* known from the block's first line that is a header or an event */
    GString *text;
} Page;

static bool is_html(Text head)
{
    head = text_trim(without_byte_order_mark(head));
    return text_length(head) > 16 && (g_ascii_strncasecmp(head.start, "<!doctype html", 14) == 0 ||
                                      g_ascii_strncasecmp(head.start, "<html", 5) == 0);
}

static void enter_block(Page *page, Text *line)
{
    const char *found;
    Text tag = text_trim(*line);
    if (text_starts_with(tag, TEXT("<script")) && (found = text_find_char(tag, '>')) &&
        text_find((Text){tag.start, found}, TEXT("trace-data"))) {
        *page = (Page){IN_ELEMENT, false, page->text};
        line->start = found + 1;
    } else if (text_take(&tag, TEXT("var linuxPerfData = \""))) {
        *page = (Page){IN_STRING, false, page->text};
        line->start = tag.start;
    }
}

static void read_line(Page *page, Text line)
{
    if (page->place == OUTSIDE)
        enter_block(page, &line);
    if (page->place == OUTSIDE)
        return;
    Text trimmed = text_trim(line);
    if (page->place == IN_ELEMENT ? text_drop_suffix(&trimmed, TEXT("</script>"))
                                  : text_ends_with(trimmed, TEXT("\";"))) {
        line.end = page->place == IN_STRING || !text_is_empty(trimmed) ? trimmed.end : line.start;
        page->place = OUTSIDE;
    }
    page->is_ftrace =
        page->is_ftrace || (!text_starts_with(trimmed, TEXT("{")) && ftrace_is_first_line(line));
    if (page->is_ftrace) {
        append_text(page->text, line);
        g_string_append_c(page->text, '\n');
    }
}

static bool unwrap_html(Unwrapping *job, GError **error)
{
    g_auto(Bulk) buffer = {};
    g_autoptr(GString) text = g_string_new(NULL);
    Page page = {.text = text};
    for (uint32_t index = 0; index < chunk_count(job->outer, CHUNK_SIZE) && job->inner->size < job->enough;
         index++) {
        Chunk chunk;
        if (!chunk_read(job->outer, CHUNK_SIZE, index, &buffer, &chunk, error))
            return false;
        g_string_truncate(text, 0);
        while (!text_is_empty(chunk.lines))
            read_line(&page, take_line(&chunk.lines));
        if (!unwrapping_add(job, text_of_string(text), error))
            return false;
    }
    job->is_cut = page.place != OUTSIDE && page.is_ftrace;
    return job->inner->size ||
           fail(error, "a web page with no ftrace text in it; weft reads the pages of systrace");
}

const Wrapper systrace_html_wrapper = {is_html, unwrap_html};
