#include "symbols/elf_file.h"

#include "symbols/unpacked_elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#define STUB_SIZE 16

struct ElfFile {
    Elf *elf;
    char *path;
    GString *build_id;
    GArray *segments; /* of GElf_Phdr: those that are loaded */
    uint16_t machine;
    Dwarf *dwarf;
    Elf *unpacked; /* what `dwarf` is read from, or NULL */
    Bulk unpacked_memory;
    bool has_tried_dwarf;
};

static void *start_libelf(void *unused)
{
    elf_version(EV_CURRENT);
    return NULL;
}

/* The descriptor is closed at once, since a system-wide profile has more binaries than a process may open. */
static Elf *map_file(const char *path)
{
    static GOnce once = G_ONCE_INIT;
    struct stat status;
    g_once(&once, start_libelf, NULL);
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0)
        g_clear_pointer(&elf, elf_end);
    close(fd);
    return elf;
}

ElfFile *elf_file_open(const char *path)
{
    Elf *elf = map_file(path);
    if (!elf)
        return NULL;
    GElf_Ehdr header = {};
    GElf_Phdr segment;
    const void *id;
    gelf_getehdr(elf, &header);
    ElfFile file = {elf, g_strdup(path), g_string_new(NULL), g_array_new(false, false, sizeof segment),
                    header.e_machine};
    ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
    if (id_size > 0)
        append_hex(file.build_id, text_sized(id, (size_t)id_size));
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(file.segments, segment);
    return g_memdup2(&file, sizeof file);
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_end(file->unpacked);
    bulk_free(&file->unpacked_memory);
    elf_end(file->elf);
    g_array_unref(file->segments);
    g_string_free(file->build_id, true);
    g_free(file->path);
    g_free(file);
}

Elf *elf_file_handle(const ElfFile *file)
{
    return file->elf;
}

const char *elf_file_path(const ElfFile *file)
{
    return file->path;
}

const char *elf_file_build_id(const ElfFile *file)
{
    return file->build_id->str;
}

static Elf_Scn *find_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(file->elf, &names) == 0 && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

bool elf_file_has_section(const ElfFile *file, const char *name)
{
    return find_section(file, name, &(GElf_Shdr){});
}

Dwarf *elf_file_dwarf(ElfFile *file)
{
    if (file->has_tried_dwarf)
        return file->dwarf;
    file->has_tried_dwarf = true;
    file->unpacked = unpack_debug_sections(file->elf, &file->unpacked_memory);
    return file->dwarf = dwarf_begin_elf(file->unpacked ? file->unpacked : file->elf, DWARF_C_READ, NULL);
}

bool elf_file_address(const ElfFile *file, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

static uint64_t size_in_pages(uint64_t start, uint64_t end, uint64_t page)
{
    return ((end + page - 1) & -page) - (start & -page);
}

/* A loader maps a segment, or at first the span of them all. */
bool elf_file_fits_mapping(const ElfFile *file, uint64_t offset, uint64_t size)
{
    const GElf_Phdr *segments = (const GElf_Phdr *)file->segments->data;
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *own = &segments[i], *last = &segments[file->segments->len - 1];
        for (uint64_t page = 4 << 10; page <= 64 << 10 && own->p_flags & PF_X; page *= 4)
            if (offset == (own->p_offset & -page) &&
                (size == size_in_pages(own->p_vaddr, own->p_vaddr + own->p_filesz, page) ||
                 (!i && size == size_in_pages(own->p_vaddr, last->p_vaddr + last->p_memsz, page))))
                return true;
    }
    return false;
}

static bool is_code(const ElfFile *file, const GElf_Sym *symbol, const char *name)
{
    GElf_Shdr section;
    if (!name || !*name || symbol->st_shndx == SHN_UNDEF)
        return false;
    int type = GELF_ST_TYPE(symbol->st_info);
    /* Assembly has labels without a type; Arm's "$x" and the like mark kinds of code. */
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && *name != '$' &&
            gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
            section.sh_flags & SHF_EXECINSTR);
}

void elf_file_list_functions(const ElfFile *file, SymbolTable *table)
{
    GElf_Shdr header = {};
    GElf_Sym symbol;
    Elf_Scn *section = find_section(file, ".symtab", &header);
    Elf_Data *data = elf_getdata(section ? section : find_section(file, ".dynsym", &header), NULL);
    /* The lowest bit marks Thumb code. */
    uint64_t mask = file->machine == EM_ARM ? ~(uint64_t)1 : UINT64_MAX;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        int binding = GELF_ST_BIND(symbol.st_info);
        if (is_code(file, &symbol, name))
            symbol_table_add(table,
                             (Symbol){symbol.st_value & mask, (uint32_t)MIN(symbol.st_size, UINT32_MAX),
                                      binding == STB_WEAK    ? BINDING_WEAK
                                      : binding == STB_LOCAL ? BINDING_LOCAL
                                                             : BINDING_GLOBAL,
                                      name});
    }
}

/* The stubs end their section, in the order of the slots that they jump through. */
void elf_file_list_stubs(const ElfFile *file, SymbolTable *table)
{
    GElf_Shdr stubs, relocations, symbols = {};
    GElf_Rela relocation;
    GElf_Sym symbol;
    Elf_Data *relocation_data = elf_getdata(find_section(file, ".rela.plt", &relocations), NULL);
    Elf_Data *symbol_data = elf_getdata(find_section(file, ".dynsym", &symbols), NULL);
    if ((file->machine != EM_X86_64 && file->machine != EM_AARCH64) || !relocation_data || !symbol_data ||
        (!find_section(file, ".plt.sec", &stubs) && !find_section(file, ".plt", &stubs)))
        return;
    uint64_t count = relocation_data->d_size / sizeof(Elf64_Rela), first_slot = UINT64_MAX;
    for (int i = 0; gelf_getrela(relocation_data, i, &relocation); i++)
        first_slot = MIN(first_slot, relocation.r_offset);
    uint64_t head = stubs.sh_size - count * STUB_SIZE;
    if (head != 0 && head != (file->machine == EM_X86_64 ? STUB_SIZE : 2 * STUB_SIZE))
        return;
    for (int i = 0; gelf_getrela(relocation_data, i, &relocation); i++) {
        uint64_t slot = (relocation.r_offset - first_slot) / sizeof(uint64_t);
        const char *name =
            slot < count && gelf_getsym(symbol_data, (int)GELF_R_SYM(relocation.r_info), &symbol)
                ? elf_strptr(file->elf, symbols.sh_link, symbol.st_name)
                : NULL;
        if (!name)
            continue;
        /* That of an indirect function has no name, and is called as objdump calls it. */
        g_autofree char *stub =
            *name ? g_strconcat(name, "@plt", NULL)
                  : g_strdup_printf("*ABS*+0x%" G_GINT64_MODIFIER "x@plt", relocation.r_addend);
        symbol_table_add(table, (Symbol){stubs.sh_addr + head + slot * STUB_SIZE, STUB_SIZE, BINDING_GLOBAL,
                                         symbol_table_keep(table, text_of(stub))});
    }
}
