/* Writes trace.dat from its manual pages and the kernel's ring_buffer.c. The events' fields are not in the
 * kernel's order, so a reader must take their places from the formats. */
#include "support/recording.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>

#define PAGE 4096
#define FIRST_ID 20
#define CHUNK_SIZE ((size_t)2 * PAGE)
#define SYMBOL 0xc0001000U

typedef struct {
    DatStyle style;
    GString *out;
} Out;

static Out new_out(DatStyle style)
{
    return (Out){style, g_string_new(NULL)};
}

static void put_at(Out out, size_t offset, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out.out->str[offset + i] = (char)(value >> 8 * (out.style.big_endian ? size - 1 - i : i));
}

static size_t put(Out out, uint64_t value, size_t size)
{
    g_string_set_size(out.out, out.out->len + size);
    put_at(out, out.out->len - size, value, size);
    return out.out->len - size;
}

static void put_string(Out out, const char *text)
{
    g_string_append_len(out.out, text, (gssize)strlen(text) + 1);
}

static void put_sized(Out out, const char *text, size_t size_of_size)
{
    put(out, strlen(text), size_of_size);
    g_string_append(out.out, text);
}

static void pad_to(Out out, size_t multiple)
{
    while (out.out->len % multiple)
        put(out, 0, 1);
}

/* Appends `part`, and frees it. */
static void put_part(Out out, Out part)
{
    append_text(out.out, text_sized(part.out->str, part.out->len));
    g_string_free(part.out, true);
}

static void put_name(Out out, int tid)
{
    char name[16] = "";
    g_snprintf(name, sizeof name, "task %d", tid);
    name[14] = 'X'; /* what an earlier, longer name leaves behind */
    g_string_append_len(out.out, name, sizeof name);
}

#define FIELD(declaration, offset, size, is_signed)                                                          \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" size ";\tsigned:" #is_signed ";\n"

static void put_format(Out out, Happening kind)
{
    static const char *const names[] = {"sched_switch",      "sched_waking",     "print",
                                        "irq_handler_entry", "irq_handler_exit", "cpu_frequency"};
    static const char *const bodies[] = {
        FIELD("pid_t next_pid", 8, "4", 1) FIELD("pid_t prev_pid", 12, "4", 1)
            FIELD("char next_comm[16]", 16, "16", 0) FIELD("char prev_comm[16]", 32, "16", 0)
                FIELD("int prev_prio", 48, "4", 1) FIELD("int next_prio", 52, "4", 1)
                    FIELD("long prev_state", 56, "LONG",
                          1) "\nprint fmt: \"prev_state=%s next_pid=%d\", REC->prev_state ? "
                             "__print_flags(REC->prev_state, \"|\", STATES) : \"R\", REC->next_pid\n",
        FIELD("pid_t pid", 8, "4", 1)
            FIELD("char comm[16]", 12, "16", 0) "\nprint fmt: \"comm=%s pid=%d\", REC->comm, REC->pid\n",
        FIELD("unsigned long ip", 8, "LONG", 0)
            FIELD("char buf[]", 16, "0", 0) "\nprint fmt: \"%ps: %s\", (void *)REC->ip, REC->buf\n",
        FIELD("int irq", 8, "4", 1) FIELD("__data_loc char[] name", 12, "4",
                                          0) "\nprint fmt: \"irq=%d name=%s\", REC->irq, __get_str(name)\n",
        FIELD("int irq", 8, "4", 1) "\nprint fmt: \"irq=%d\", REC->irq\n",
        FIELD("u32 cpu_id", 8, "4", 0)
            FIELD("u32 state", 12, "4", 0) "\nprint fmt: \"state=%u cpu_id=%u\", REC->state, REC->cpu_id\n",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text, "name: %s\nID: %d\nformat:\n%s\n%s", names[kind], FIRST_ID + (int)kind,
        FIELD("unsigned short common_type", 0, "2", 0) FIELD("unsigned char common_flags", 2, "1", 0)
            FIELD("unsigned char common_preempt_count", 3, "1", 0) FIELD("int common_pid", 4, "4", 1),
        bodies[kind]);
    g_string_replace(text, "LONG", out.style.long_size == 4 ? "4" : "8", 0);
    g_string_replace(text, "STATES",
                     out.style.old_states
                         ? "{ 1, \"S\"} , { 2, \"D\" }, { 64, \"x\" }, { 256, \"W\" }, { 1024, \"N\" }"
                         : "{ 0x0001, \"S\" }, { 0x0002, \"D\" }, { 0x0080, \"I\" }",
                     0);
    put_sized(out, text->str, 8);
}

static uint64_t state_bits(char state, bool old)
{
    return state == 'S'   ? 1
           : state == 'D' ? 2
           : state == 'I' ? (old ? 1026 : 128)
           : state == '+' ? (old ? 2048 : 256)
                          : 0;
}

static Out event_data(DatStyle style, const Record *record)
{
    Out out = new_out(style);
    put(out, FIRST_ID + record->kind, 2);
    put(out, record->in_interrupt ? 0x09 : 0x01, 1);
    put(out, 0, 1);
    put(out, (uint64_t)record->tid, 4);
    if (record->kind == SWITCH) {
        put(out, (uint64_t)record->other, 4);
        put(out, (uint64_t)record->tid, 4);
        put_name(out, record->other);
        put_name(out, record->tid);
        put(out, 120, 4);
        put(out, UINT32_MAX, 4);
        put(out, state_bits(record->state, style.old_states), style.long_size);
    } else if (record->kind == WAKING) {
        put(out, (uint64_t)record->other, 4);
        put_name(out, record->other);
    } else if (record->kind == MARKER) {
        put(out, SYMBOL + 4, style.long_size);
        pad_to(out, 16);
        put_string(out, record->text);
    } else if (record->kind == FREQUENCY) {
        put(out, (uint64_t)record->cpu, 4);
        put(out, (uint64_t)record->other, 4);
    } else {
        put(out, 9, 4);
        put(out, 5 << 16 | 16, 4);
        put_string(out, "disk");
    }
    pad_to(out, 4);
    return out;
}

static void put_header(Out out, uint64_t kind, uint64_t delta)
{
    delta &= (1 << 27) - 1;
    put(out, out.style.big_endian ? kind << 27 | delta : delta << 5 | kind, 4);
}

static void put_record(Out out, const Record *record, uint64_t time, uint64_t delta)
{
    Out data = event_data(out.style, record);
    if (out.style.discards && delta > 1) {
        put_header(out, 29, 1);
        put(out, 8, 4);
        put(out, UINT32_MAX, 4);
        delta--;
    }
    if (out.style.absolute_times || delta >> 27) {
        put_header(out, out.style.absolute_times ? 31 : 30, out.style.absolute_times ? time : delta);
        put(out, (out.style.absolute_times ? time : delta) >> 27, 4);
        delta = 0;
    }
    put_header(out, data.out->len > 112 ? 0 : data.out->len / 4, delta);
    if (data.out->len > 112)
        put(out, data.out->len + 4, 4);
    put_part(out, data);
}

static void close_page(Out out, int lost)
{
    size_t start = out.out->len / PAGE * PAGE, header = 8 + out.style.long_size;
    if (out.out->len == start)
        return;
    put_at(out, start + 8, (out.out->len - start - header) | (lost ? 3U << 30 : 0), out.style.long_size);
    put(out, (uint64_t)lost, out.style.long_size);
    pad_to(out, PAGE);
}

static Out cpu_pages(DatStyle style, const GArray *records, int cpu, bool second_buffer)
{
    Out out = new_out(style);
    uint64_t last = 0;
    int lost = 0;
    for (guint i = 0; i < records->len; i++) {
        const Record *record = &g_array_index(records, Record, i);
        uint64_t time = (uint64_t)(record->time - style.offset);
        if (record->cpu != cpu || record->in_second_buffer != second_buffer)
            continue;
        if (record->kind == LOSS || out.out->len % PAGE > PAGE - 300) {
            close_page(out, lost);
            lost = record->kind == LOSS ? record->other : 0;
        }
        if (record->kind == LOSS)
            continue;
        if (out.out->len % PAGE == 0) {
            put(out, last = time, 8);
            put(out, 0, style.long_size);
        }
        put_record(out, record, time, time - last);
        last = time;
    }
    close_page(out, lost);
    return out;
}

/* The six parts, in the order of version 6 and of version 7's sections 16 to 21. */
static Out description(DatStyle style, int part)
{
    Out out = new_out(style);
    if (part == 0) {
        g_autofree char *page = g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                                "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n",
                                                style.long_size);
        put_string(out, "header_page");
        put_sized(out, page, 8);
        put_string(out, "header_event");
        put_sized(out, "", 8);
    } else if (part == 1) {
        put(out, 1, 4);
        put_format(out, MARKER);
    } else if (part == 2) {
        put(out, 1, 4);
        put_string(out, "mixed");
        put(out, 5, 4);
        for (Happening kind = SWITCH; kind < LOSS; kind++)
            if (kind != MARKER)
                put_format(out, kind);
    } else {
        put_sized(out,
                  part == 3   ? "c0001000 t tracing_mark_write\nc0002000 T after\n"
                  : part == 5 ? "77 from the table\n"
                              : "",
                  part == 5 ? 8 : 4);
    }
    return out;
}

static void put_option(Out out, unsigned id, Out data)
{
    put(out, id, 2);
    put(out, data.out->len, 4);
    put_part(out, data);
}

static Out text_option(DatStyle style, const char *text)
{
    Out data = new_out(style);
    put_string(data, text);
    return data;
}

static Out number_option(DatStyle style, uint64_t value, size_t size)
{
    Out data = new_out(style);
    put(data, value, size);
    return data;
}

static void put_common_options(Out out)
{
    g_autofree char *offset = g_strdup_printf("%" PRId64, out.style.offset);
    put_option(out, 999, text_option(out.style, "an option from the future"));
    put_option(out, 7, text_option(out.style, offset));
}

static void put_buffer6(Out out, const GArray *records, unsigned cpus, bool second)
{
    put_string(out, "flyrecord");
    size_t table = out.out->len;
    g_string_set_size(out.out, table + (size_t)16 * cpus);
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        Out pages = cpu_pages(out.style, records, (int)cpu, second);
        pad_to(out, PAGE);
        put_at(out, table + 16 * cpu, out.out->len, 8);
        put_at(out, table + 16 * cpu + 8, pages.out->len, 8);
        put_part(out, pages);
    }
}

static void put_version6(Out out, const GArray *records, unsigned cpus)
{
    for (int part = 0; part < 6; part++)
        put_part(out, description(out.style, part));
    put(out, cpus, 4);
    put_string(out, "options  ");
    put_common_options(out);
    Out buffer = number_option(out.style, 0, 8);
    put_string(buffer, "second");
    size_t second = out.out->len + 6;
    put_option(out, 3, buffer);
    put(out, 0, 2);
    put_buffer6(out, records, cpus, false);
    put_at(out, second, out.out->len, 8);
    put_buffer6(out, records, cpus, true);
}

static void put_packed(Out out, Text plain)
{
    g_autoptr(GString) packed = g_string_set_size(g_string_new(NULL), 2 * text_length(plain) + 256);
    if (out.style.codec == CODEC_ZSTD) {
        codec_pack(plain, g_string_truncate(packed, 0));
    } else {
        g_autofree struct isal_zstream *stream = g_new(struct isal_zstream, 1);
        isal_deflate_stateless_init(stream);
        stream->gzip_flag = IGZIP_ZLIB;
        stream->next_in = (uint8_t *)plain.start;
        stream->avail_in = (uint32_t)text_length(plain);
        stream->next_out = (uint8_t *)packed->str;
        stream->avail_out = (uint32_t)packed->len;
        isal_deflate_stateless(stream);
        g_string_truncate(packed, stream->total_out);
    }
    put(out, packed->len, 4);
    put(out, text_length(plain), 4);
    append_text(out.out, text_sized(packed->str, packed->len));
}

static size_t begin_section(Out out, unsigned id)
{
    size_t start = put(out, id, 2);
    put(out, id && out.style.codec != CODEC_NONE, 2);
    put(out, 0, 4);
    put(out, 0, 8);
    return start;
}

static void end_section(Out out, size_t start)
{
    put_at(out, start + 8, out.out->len - start - 16, 8);
}

/* Chains it to the offset at `*link`, which then is its own. */
static void put_options7(Out out, Out options, size_t *link)
{
    size_t start = begin_section(out, 0);
    put_at(out, *link, start, 8);
    put_option(options, 0, number_option(out.style, 0, 8));
    put_part(out, options);
    *link = out.out->len - 8;
    end_section(out, start);
}

static void put_buffer7(Out out, const GArray *records, unsigned cpus, bool second, size_t *link)
{
    size_t start = begin_section(out, 3);
    Out table = number_option(out.style, start, 8), options = new_out(out.style);
    put_string(table, second ? "second" : "");
    put_string(table, "local");
    put(table, PAGE, 4);
    put(table, cpus, 4);
    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        Out pages = cpu_pages(out.style, records, (int)cpu, second);
        pad_to(out, PAGE);
        size_t offset = out.out->len, size = pages.out->len;
        if (out.style.codec != CODEC_NONE && size) {
            put(out, (size + CHUNK_SIZE - 1) / CHUNK_SIZE, 4);
            for (size_t done = 0; done < size; done += CHUNK_SIZE)
                put_packed(out, text_sized(pages.out->str + done, MIN(CHUNK_SIZE, size - done)));
            g_string_truncate(pages.out, 0);
        }
        put_part(out, pages);
        put(table, cpu, 4);
        put(table, offset, 8);
        put(table, out.out->len - offset, 8);
    }
    end_section(out, start);
    put_option(options, 3, table);
    put_options7(out, options, link);
}

static void put_version7(Out out, const GArray *records, unsigned cpus)
{
    put_string(out, out.style.codec == CODEC_NONE ? "none" : out.style.codec == CODEC_ZSTD ? "zstd" : "zlib");
    put_string(out, "1.0");
    size_t link = put(out, 0, 8);
    Out options = new_out(out.style);
    for (unsigned part = 0; part < 6; part++) {
        size_t start = begin_section(out, 16 + part);
        Out contents = description(out.style, (int)part);
        if (out.style.codec != CODEC_NONE) {
            put_packed(out, text_sized(contents.out->str, contents.out->len));
            g_string_truncate(contents.out, 0);
        }
        put_part(out, contents);
        end_section(out, start);
        put_option(options, 16 + part, number_option(out.style, start, 8));
    }
    put_common_options(options);
    put_option(options, 8, number_option(out.style, cpus, 4));
    put_options7(out, options, &link);
    put_buffer7(out, records, cpus, false, &link);
    put_buffer7(out, records, cpus, true, &link);
}

GString *write_dat(const GArray *records, unsigned cpus, DatStyle style)
{
    Out out = new_out(style);
    put_string(out, style.version == 6 ? "\x17\x08\x44tracing6" : "\x17\x08\x44tracing7");
    put(out, style.big_endian, 1);
    put(out, 8, 1); /* user space may be 64-bit whatever the kernel's long is */
    put(out, PAGE, 4);
    if (style.version == 6)
        put_version6(out, records, cpus);
    else
        put_version7(out, records, cpus);
    return out.out;
}
