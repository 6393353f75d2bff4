#include "sql/database_file.h"

#include "base/compiler.h"
#include "base/file.h"

#define PAGE_BYTES 16384U
#define BUFFERED_PAGES 16
#define FILE_HEADER_BYTES 100
#define LEAF_HEADER_BYTES 8
#define INTERIOR_HEADER_BYTES 12
#define MOST_VARINT_BYTES 9
/* So many fit an interior page, whatever their keys. */
#define MOST_CHILDREN 1024U

/* How much of a row a leaf holds, if the rest goes to overflow pages. */
#define MOST_LOCAL (PAGE_BYTES - 35)
#define LEAST_LOCAL ((PAGE_BYTES - 12) * 32 / 255 - 23)
#define OVERFLOW_BYTES (PAGE_BYTES - 4)

/* SQLite locks bytes at 1 GiB, and leaves their page unused. */
#define LOCK_PAGE ((1U << 30) / PAGE_BYTES + 1)

enum { PAGE_INTERIOR = 5, PAGE_LEAF = 13 };
enum { SERIAL_NULL = 0, SERIAL_REAL = 7, SERIAL_ZERO = 8, SERIAL_TEXT = 13 };

/* Its cells grow from the end, and their offsets from the header. */
typedef struct {
    uint8_t bytes[PAGE_BYTES];
    uint32_t header, offsets_end, cells_start, cell_count;
} Page;

typedef struct {
    uint32_t page;
    uint64_t last_key;
} Child;

struct DatabaseFile {
    int fd;
    GError *failure;
    uint32_t page_count;
    GString *buffer; /* the last pages */
    Page page;
    uint64_t last_key;
    GArray *children; /* of Child: the finished pages of one level */
    GString *schema;  /* encoded rows */
    uint64_t schema_count;
};

/* Writes eight bytes, of which `size` count. */
ALWAYS_INLINE uint8_t *put_wide(uint8_t *at, uint64_t value, unsigned size)
{
    uint64_t word = __builtin_bswap64(value << (64 - 8 * size));
    memcpy(at, &word, sizeof word);
    return at + size;
}

static void put_exactly(uint8_t *at, uint32_t value, unsigned size)
{
    for (; size--; value >>= 8)
        at[size] = (uint8_t)value;
}

static inline unsigned varint_size(uint64_t value)
{
    return value >> 56 ? MOST_VARINT_BYTES : (70 - (unsigned)__builtin_clzll(value | 1)) / 7;
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    unsigned size = varint_size(value), last_bits = size == MOST_VARINT_BYTES ? 8 : 7;
    at[size - 1] = (uint8_t)(value & ((1U << last_bits) - 1));
    value >>= last_bits;
    for (unsigned i = size - 1; i--; value >>= 7)
        at[i] = (uint8_t)(value | 0x80);
    return at + size;
}

static inline uint64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (unsigned i = 1; i < MOST_VARINT_BYTES; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

ALWAYS_INLINE uint64_t serial_type(const Cell *cell)
{
    /* By the number of bytes that the value needs. */
    static const uint8_t of_integer[] = {1, 2, 3, 4, 5, 5, 6, 6};
    if (cell->type == CELL_INTEGER)
        return (uint64_t)cell->integer < 2 ? SERIAL_ZERO + (uint64_t)cell->integer
                                           : of_integer[(63 - __builtin_clrsbll(cell->integer)) / 8];
    if (cell->type == CELL_TEXT)
        return SERIAL_TEXT + 2 * (uint64_t)cell->length;
    return cell->type == CELL_REAL ? SERIAL_REAL : SERIAL_NULL;
}

ALWAYS_INLINE size_t serial_size(uint64_t type)
{
    static const uint8_t sizes[SERIAL_TEXT] = {0, 1, 2, 3, 4, 6, 8, 8};
    return type < SERIAL_TEXT ? sizes[type] : (type - SERIAL_TEXT) / 2;
}

void database_encode_row(GString *out, uint64_t key, const Cell *cells, unsigned count)
{
    uint64_t types[MAX_SQL_COLUMNS];
    size_t header = 0, body = 0;
    for (unsigned i = 0; i < count; i++) {
        types[i] = serial_type(&cells[i]);
        header += types[i] < 0x80 ? 1 : varint_size(types[i]);
        body += serial_size(types[i]);
    }
    /* The header's size counts itself. */
    header += varint_size(header + varint_size(header));
    uint8_t *at = (uint8_t *)string_room(out, header + body + (size_t)3 * MOST_VARINT_BYTES);
    at = put_varint(put_varint(at, header + body), key);
    uint8_t *value = at + header;
    at = put_varint(at, header);
    for (unsigned i = 0; i < count; i++) {
        size_t size = serial_size(types[i]);
        if (G_LIKELY(types[i] < 0x80))
            *at++ = (uint8_t)types[i];
        else
            at = put_varint(at, types[i]);
        if (size)
            value = types[i] >= SERIAL_TEXT ? mempcpy(value, cells[i].text, size)
                                            : put_wide(value, (uint64_t)cells[i].integer, (unsigned)size);
    }
    string_end_at(out, (char *)value);
}

static void flush(DatabaseFile *file)
{
    if (!file->failure)
        file_write(file->fd, text_of_string(file->buffer), &file->failure);
    g_string_truncate(file->buffer, 0);
}

static uint32_t page_after(uint32_t page)
{
    return page + 1 + (page + 1 == LOCK_PAGE);
}

/* Room for the next page, as zeros. */
static uint8_t *add_page(DatabaseFile *file)
{
    if (file->buffer->len >= (size_t)BUFFERED_PAGES * PAGE_BYTES)
        flush(file);
    size_t size = (size_t)(page_after(file->page_count) - file->page_count) * PAGE_BYTES;
    char *start = memset(string_room(file->buffer, size), 0, size);
    string_end_at(file->buffer, start + size);
    file->page_count = page_after(file->page_count);
    return (uint8_t *)start + size - PAGE_BYTES;
}

static void start_page(Page *page, uint8_t kind, uint32_t header)
{
    memset(page->bytes, 0, sizeof page->bytes);
    page->bytes[page->header = header] = kind;
    page->offsets_end = header + (kind == PAGE_LEAF ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES);
    page->cells_start = PAGE_BYTES;
    page->cell_count = 0;
}

static inline uint8_t *add_cell(Page *page, size_t size)
{
    page->cells_start -= (uint32_t)size;
    put_exactly(page->bytes + page->offsets_end, page->cells_start, 2);
    page->offsets_end += 2;
    page->cell_count++;
    return page->bytes + page->cells_start;
}

static void close_page(Page *page)
{
    put_exactly(page->bytes + page->header + 3, page->cell_count, 2);
    put_exactly(page->bytes + page->header + 5, page->cells_start, 2);
}

static Child write_page(DatabaseFile *file, uint64_t last_key)
{
    close_page(&file->page);
    memcpy(add_page(file), file->page.bytes, PAGE_BYTES);
    return (Child){file->page_count, last_key};
}

static void end_leaf(DatabaseFile *file)
{
    Child leaf = write_page(file, file->last_key);
    g_array_append_val(file->children, leaf);
    start_page(&file->page, PAGE_LEAF, 0);
}

DatabaseFile *database_file_new(int fd)
{
    DatabaseFile *file = g_new0(DatabaseFile, 1);
    file->fd = fd;
    file->buffer = g_string_new(NULL);
    file->schema = g_string_new(NULL);
    file->children = g_array_new(false, false, sizeof(Child));
    start_page(&file->page, PAGE_LEAF, 0);
    add_page(file); /* the first is filled in last */
    return file;
}

void database_file_free(DatabaseFile *file)
{
    g_clear_error(&file->failure);
    g_string_free(file->buffer, true);
    g_string_free(file->schema, true);
    g_array_unref(file->children);
    g_free(file);
}

static bool check(const DatabaseFile *file, GError **error)
{
    return !file->failure || fail(error, "%s", file->failure->message);
}

/* Gives the first page of the chain. */
static uint32_t write_overflow(DatabaseFile *file, const uint8_t *bytes, size_t size)
{
    uint32_t first = page_after(file->page_count);
    for (size_t done = 0; done < size; done += OVERFLOW_BYTES) {
        uint8_t *page = add_page(file);
        put_exactly(page, size - done > OVERFLOW_BYTES ? page_after(file->page_count) : 0, 4);
        memcpy(page + 4, bytes + done, MIN(size - done, OVERFLOW_BYTES));
    }
    return first;
}

static size_t local_size(size_t size)
{
    if (G_LIKELY(size <= MOST_LOCAL))
        return size;
    size_t remainder = LEAST_LOCAL + (size - LEAST_LOCAL) % OVERFLOW_BYTES;
    return remainder <= MOST_LOCAL ? remainder : LEAST_LOCAL;
}

bool database_file_add_rows(DatabaseFile *file, Text rows, GError **error)
{
    Page *page = &file->page;
    for (const uint8_t *row = (const uint8_t *)rows.start; row < (const uint8_t *)rows.end;) {
        const uint8_t *record = row;
        uint64_t size = take_varint(&record), key = take_varint(&record), local = local_size(size);
        /* No row is below a cell's least size of four bytes. */
        size_t kept = (size_t)(record - row) + local, cell_size = kept + (local < size ? 4 : 0);
        if (page->offsets_end + 2 + cell_size > page->cells_start)
            end_leaf(file);
        uint8_t *rest = mempcpy(add_cell(page, cell_size), row, kept);
        if (local < size)
            put_exactly(rest, write_overflow(file, record + local, size - local), 4);
        file->last_key = key;
        row = record + size;
    }
    return check(file, error);
}

static void fill_interior(Page *page, uint32_t header, const Child *children, size_t count)
{
    start_page(page, PAGE_INTERIOR, header);
    for (const Child *child = children; child < children + count - 1; child++) {
        uint8_t *cell = add_cell(page, 4 + varint_size(child->last_key));
        put_exactly(cell, child->page, 4);
        put_varint(cell + 4, child->last_key);
    }
    put_exactly(page->bytes + header + LEAF_HEADER_BYTES, children[count - 1].page, 4);
}

/* Writes the last leaf, and levels above the leaves until one has at most `most` pages. */
static void end_tree(DatabaseFile *file, size_t most)
{
    end_leaf(file);
    Child *children = (Child *)file->children->data;
    for (size_t count, parents; (count = file->children->len) > most;) {
        /* Even shares, since a page must not be left with one child. */
        parents = (count + MOST_CHILDREN - 1) / MOST_CHILDREN;
        for (size_t parent = 0; parent < parents; parent++) {
            size_t first = count * parent / parents, end = count * (parent + 1) / parents;
            fill_interior(&file->page, 0, children + first, end - first);
            children[parent] = write_page(file, children[end - 1].last_key);
        }
        g_array_set_size(file->children, (guint)parents);
    }
    start_page(&file->page, PAGE_LEAF, 0);
}

static void add_to_schema(DatabaseFile *file, const char *type, const char *name, uint32_t root,
                          const char *sql)
{
    const Cell cells[] = {text_cell(type), text_cell(name), text_cell(name), integer_cell(root),
                          text_cell(sql)};
    database_encode_row(file->schema, ++file->schema_count, cells, G_N_ELEMENTS(cells));
}

bool database_file_end_table(DatabaseFile *file, const char *name, const char *sql, GError **error)
{
    end_tree(file, 1);
    add_to_schema(file, "table", name, g_array_index(file->children, Child, 0).page, sql);
    g_array_set_size(file->children, 0);
    return check(file, error);
}

void database_file_add_view(DatabaseFile *file, const char *name, const char *sql)
{
    add_to_schema(file, "view", name, 0, sql);
}

static void fill_file_header(uint8_t *header, uint32_t page_count)
{
    static const char magic[] = "SQLite format 3";
    const struct {
        uint8_t offset, size;
        uint32_t value;
    } fields[] = {
        {16, 2, PAGE_BYTES}, {18, 2, 0x0101}, /* no write-ahead log */
        {21, 3, 0x402020},                    /* shares of a page, which the format fixes */
        {24, 4, 1},                           /* the count of changes */
        {28, 4, page_count}, {40, 4, 1},      /* the schema's count of changes */
        {44, 4, 4},                           /* the format in which 0 and 1 take no bytes */
        {56, 4, 1},                           /* UTF-8 */
        {92, 4, 1},                           /* the change as of which the count of pages holds */
    };
    memcpy(header, magic, sizeof magic);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        put_exactly(header + fields[i].offset, fields[i].value, fields[i].size);
}

/* The schema's root is the first page, which alone may have a single child. */
bool database_file_finish(DatabaseFile *file, GError **error)
{
    if (!database_file_add_rows(file, text_of_string(file->schema), error))
        return false;
    end_tree(file, MOST_CHILDREN);
    flush(file);
    fill_interior(&file->page, FILE_HEADER_BYTES, (const Child *)file->children->data, file->children->len);
    close_page(&file->page);
    fill_file_header(file->page.bytes, file->page_count);
    return check(file, error) && file_write_at(file->fd, text_sized(file->page.bytes, PAGE_BYTES), 0, error);
}
