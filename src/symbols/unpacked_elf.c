#include "symbols/unpacked_elf.h"

#include "base/codec.h"

#define COMPRESSED_BY_ZSTD 2
#define MAX_SECTION_SIZE ((uint64_t)INT32_MAX)

static bool is_needed(const char *name)
{
    return name && (g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".gnu_debug")) &&
           !g_str_has_prefix(name, ".debug_loc") && !g_str_has_prefix(name, ".debug_mac");
}

/* Appends the section's plain contents to the image, and makes its header say so. */
static bool add_section(Elf_Scn *section, Elf64_Shdr *header, Bulk *memory, size_t *size)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    bool is_packed = header->sh_flags & SHF_COMPRESSED;
    Elf64_Chdr packing = {};
    if (!data || !data->d_buf || (is_packed && data->d_size < sizeof packing))
        return false;
    if (is_packed)
        memcpy(&packing, data->d_buf, sizeof packing);
    header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header->sh_offset = (*size + 7) & ~(size_t)7;
    header->sh_size = is_packed ? packing.ch_size : data->d_size;
    if (header->sh_size > MAX_SECTION_SIZE ||
        !bulk_reserve(memory, *size = header->sh_offset + header->sh_size, NULL))
        return false;
    char *plain = (char *)memory->data + header->sh_offset;
    if (!is_packed)
        return memcpy(plain, data->d_buf, data->d_size);
    return codec_unpack(packing.ch_type == COMPRESSED_BY_ZSTD ? CODEC_ZSTD : CODEC_ZLIB,
                        text_sized((const char *)data->d_buf + sizeof packing, data->d_size - sizeof packing),
                        plain, header->sh_size);
}

Elf *unpack_debug_sections(Elf *elf, Bulk *memory)
{
    const Elf64_Ehdr *original = elf64_getehdr(elf);
    if (!original || original->e_ident[EI_DATA] != ELFDATA2LSB || original->e_shstrndx >= original->e_shnum)
        return NULL;
    Elf64_Ehdr start = *original;
    g_autofree Elf64_Shdr *headers = g_new0(Elf64_Shdr, start.e_shnum);
    bool has_packed = false;
    for (size_t i = 1; i < start.e_shnum; i++) {
        const Elf64_Shdr *header = elf64_getshdr(elf_getscn(elf, i));
        if (header && header->sh_type != SHT_NOBITS &&
            (i == start.e_shstrndx || is_needed(elf_strptr(elf, start.e_shstrndx, header->sh_name))))
            headers[i] = *header;
        has_packed |= headers[i].sh_flags & SHF_COMPRESSED;
    }
    size_t size = sizeof start + start.e_shnum * sizeof *headers;
    if (!has_packed || !bulk_reserve(memory, size, NULL))
        return NULL;
    for (size_t i = 1; i < start.e_shnum; i++)
        if (headers[i].sh_size && !add_section(elf_getscn(elf, i), &headers[i], memory, &size))
            return NULL;
    start.e_phnum = start.e_phoff = 0;
    start.e_shoff = sizeof start;
    memcpy(mempcpy(memory->data, &start, sizeof start), headers, start.e_shnum * sizeof *headers);
    return elf_memory(memory->data, size);
}
