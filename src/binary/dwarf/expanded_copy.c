/* The copy has the file's ELF header, then all its section headers, then the sections that we keep.
 * Every other section becomes SHT_NOBITS, so indexes and names stay as they are. */
#include "binary/dwarf/expanded_copy.h"

#include "binary/elf/compressed.h"

#include <gelf.h>

static bool is_kept(struct binary *file, Elf_Scn *section, const Elf64_Shdr *header)
{
    static const char *const unused[] = {
        ".debug_aranges",     ".debug_loc",          ".debug_loclists",     ".debug_macinfo",
        ".debug_macro",       ".debug_names",        ".debug_pubnames",     ".debug_pubtypes",
        ".debug_gdb_scripts", ".debug_gnu_pubnames", ".debug_gnu_pubtypes", NULL,
    };
    size_t names_index;
    const char *name = binary_section_name(file, header);
    if (!name || header->sh_type == SHT_NOBITS || header->sh_size == 0 ||
        g_strv_contains(unused, name))
        return false;
    return g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_") ||
           g_str_equal(name, ".gnu_debugaltlink") ||
           (elf_getshdrstrndx(binary_elf(file), &names_index) == 0 &&
            elf_ndxscn(section) == names_index);
}

/* Returns the size that `section` has in the copy, or -1 if it is damaged. */
static ssize_t size_in_copy(Elf_Scn *section, const Elf64_Shdr *header)
{
    if (header->sh_flags & SHF_COMPRESSED)
        return compressed_section_size(section);
    const Elf_Data *data = elf_rawdata(section, NULL);
    return data ? (ssize_t)data->d_size : -1;
}

static size_t size_of_headers(struct binary *file)
{
    size_t count = 0;
    elf_getshdrnum(binary_elf(file), &count);
    return sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
}

static size_t padded(size_t size_bytes)
{
    return (size_bytes + 7) & ~(size_t)7;
}

ssize_t expanded_copy_size(struct binary *file)
{
    size_t total_bytes = size_of_headers(file);
    bool has_compressed = false, is_damaged = false;
    Elf64_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(file), section));) {
        if (!gelf_getshdr(section, &header) || !is_kept(file, section, &header))
            continue;
        has_compressed |= (header.sh_flags & SHF_COMPRESSED) != 0;
        ssize_t size_bytes = size_in_copy(section, &header);
        is_damaged |=
            size_bytes < 0 || !g_size_checked_add(&total_bytes, total_bytes, padded(size_bytes));
    }
    if (!has_compressed)
        return 0;
    return is_damaged || total_bytes > G_MAXSSIZE ? -1 : (ssize_t)total_bytes;
}

bool expanded_copy_write(struct binary *file, uint8_t *image)
{
    Elf *elf = binary_elf(file);
    Elf64_Ehdr *start = (Elf64_Ehdr *)image;
    Elf64_Shdr *table = (Elf64_Shdr *)(start + 1);
    if (!gelf_getehdr(elf, start) || !gelf_getshdr(elf_getscn(elf, 0), table))
        return false;
    start->e_phoff = start->e_phnum = 0;
    start->e_shoff = sizeof *start;

    size_t offset = size_of_headers(file);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf64_Shdr *header = gelf_getshdr(section, &table[elf_ndxscn(section)]);
        if (!header)
            return false;
        if (!is_kept(file, section, header)) {
            *header = (Elf64_Shdr){ .sh_name = header->sh_name, .sh_type = SHT_NOBITS };
            continue;
        }
        size_t size_bytes = size_in_copy(section, header);
        if (!(header->sh_flags & SHF_COMPRESSED))
            memcpy(image + offset, elf_rawdata(section, NULL)->d_buf, size_bytes);
        else if (!compressed_section_expand(section, image + offset))
            return false;
        header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        header->sh_offset = offset;
        header->sh_size = size_bytes;
        header->sh_addralign = 1;
        offset += padded(size_bytes);
    }
    return true;
}
