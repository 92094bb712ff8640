#include "binary/dwarf/debug_data.h"

#include "base/exhaustion.h"
#include "base/headroom.h"
#include "binary/internal.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libdeflate.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack. */

struct debug_data {
    Dwarf *dwarf;
    struct binary *supplement_file;
    Dwarf *supplement;
    char *problem;
};

/* Returns `binary` or its debug file, whichever has the section `name`, or NULL. `old_name` is what
 * old linkers call the section when it is compressed. */
static struct binary *file_with_section(struct binary *binary, const char *name,
                                        const char *old_name)
{
    Elf64_Shdr header;
    if (binary_section(binary, name, &header) || binary_section(binary, old_name, &header))
        return binary;
    struct binary *file = binary_debug_file(binary);
    if (file && (binary_section(file, name, &header) || binary_section(file, old_name, &header)))
        return file;
    return NULL;
}

static bool is_needed(struct binary *file, Elf_Scn *section)
{
    static const char *const needed[] = { ".debug_info", ".debug_abbrev", ".debug_line",
                                          ".debug_str", NULL };
    Elf64_Shdr header;
    const char *name = gelf_getshdr(section, &header) ? binary_section_name(file, &header) : NULL;
    return name && g_strv_contains(needed, name);
}

/* Whether a section that we need is still compressed with zstd. libdw silently leaves a section
 * compressed if it cannot expand it. */
static bool is_left_in_zstd(struct binary *file)
{
    Elf64_Chdr compression;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(file), section));)
        if (gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSED_WITH_ZSTD &&
            is_needed(file, section))
            return true;
    return false;
}

enum { MAX_DEFLATE_RATIO = 1032 }; /* A section that claims a higher ratio is damaged. */

/* Returns the size that the file's compressed sections have once they are expanded. */
static size_t expanded_bytes(struct binary *file)
{
    size_t size_bytes = 0;
    Elf64_Shdr header;
    Elf64_Chdr compression;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(file), section));)
        if (gelf_getshdr(section, &header) && gelf_getchdr(section, &compression) &&
            compression.ch_size / MAX_DEFLATE_RATIO <= header.sh_size)
            size_bytes += compression.ch_size;
    return size_bytes;
}

/* Decompresses `section` and gives the bytes to libelf. Returns the buffer, which the caller frees.
 * On failure it returns NULL, and leaves the section for libdw to try. */
static void *expand(struct libdeflate_decompressor *expander, Elf_Scn *section, Elf64_Shdr header)
{
    Elf64_Chdr compression;
    Elf_Data *data = gelf_getchdr(section, &compression) ? elf_getdata(section, NULL) : NULL;
    if (!data || compression.ch_type != ELFCOMPRESS_ZLIB ||
        compression.ch_size / MAX_DEFLATE_RATIO > data->d_size)
        return NULL;
    g_autofree void *bytes = g_try_malloc(compression.ch_size);
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    if (!bytes ||
        libdeflate_zlib_decompress(expander, (char *)data->d_buf + sizeof compression,
                                   data->d_size - sizeof compression, bytes, compression.ch_size,
                                   NULL) != LIBDEFLATE_SUCCESS ||
        !gelf_update_shdr(section, &header))
        return NULL;
    data->d_type = ELF_T_BYTE;
    data->d_size = compression.ch_size;
    return data->d_buf = g_steal_pointer(&bytes);
}

/* Decompresses the sections that we use, with libdeflate, and hides the rest. Otherwise libdw would
 * decompress them all with zlib. For libc that took three times as long, and was most of the time
 * that tare added to a short run. */
static void *expand_sections(struct binary *file)
{
    static const char *const unused[] = { ".debug_loc", ".debug_loclists", ".debug_macro",
                                          ".debug_aranges", NULL };
    GPtrArray *buffers = g_ptr_array_new_with_free_func(g_free);
    struct libdeflate_decompressor *expander = libdeflate_alloc_decompressor();
    Elf64_Shdr header;
    for (Elf_Scn *section = NULL; expander && (section = elf_nextscn(binary_elf(file), section));) {
        const char *name =
            gelf_getshdr(section, &header) ? binary_section_name(file, &header) : NULL;
        if (!name || !g_str_has_prefix(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED))
            continue;
        if (g_strv_contains(unused, name)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else {
            g_ptr_array_add(buffers, expand(expander, section, header));
        }
    }
    libdeflate_free_decompressor(expander);
    return buffers;
}

static Dwarf *begin_dwarf(struct binary *file)
{
    static const struct binary_part part = { expand_sections, (GDestroyNotify)g_ptr_array_unref };
    binary_part(file, &part);
    Dwarf *dwarf = dwarf_begin_elf(binary_elf(file), DWARF_C_READ, NULL);
    if (dwarf) /* libdw's own handler would exit with status 1, and leave the program running. */
        dwarf_new_oom_handler(dwarf, exhaustion_give_up);
    return dwarf;
}

static void attach_supplement(struct debug_data *data, struct binary *file)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(data->dwarf, &name, &id);
    if (id_bytes <= 0)
        return;
    data->supplement_file = binary_open_supplement(file, name, id, id_bytes);
    if (data->supplement_file)
        data->supplement = begin_dwarf(data->supplement_file);
    if (data->supplement) {
        dwarf_setalt(data->dwarf, data->supplement);
        return;
    }
    /* Without the right supplement we drop the DWARF, because libdw would otherwise open any file
     * of that name, even one from another build. */
    g_clear_pointer(&data->dwarf, dwarf_end);
    data->problem = g_strdup_printf("its debug data needs %s, which is missing or differs", name);
}

static void *read_debug_data(struct binary *binary)
{
    struct debug_data *data = g_new0(struct debug_data, 1);
    struct binary *file = file_with_section(binary, ".debug_info", ".zdebug_info");
    if (!file)
        return data;
    if (!headroom_has(expanded_bytes(file))) {
        data->problem = g_strdup(HEADROOM_LACKING " to read its debug data");
        return data;
    }
    data->dwarf = begin_dwarf(file);
    if (is_left_in_zstd(file)) {
        g_clear_pointer(&data->dwarf, dwarf_end);
        data->problem = g_strdup("its debug data is compressed with zstd, which this libdw cannot "
                                 "read; build it with -gz=zlib");
    } else if (!data->dwarf) {
        data->problem = g_strdup_printf("its debug data is damaged (%s)", dwarf_errmsg(-1));
    } else {
        attach_supplement(data, file);
    }
    return data;
}

static void free_debug_data(void *value)
{
    struct debug_data *data = value;
    dwarf_end(data->dwarf);
    dwarf_end(data->supplement);
    binary_free(data->supplement_file);
    g_free(data->problem);
    g_free(data);
}

static const struct binary_part debug_data_part = { read_debug_data, free_debug_data };

Dwarf *debug_data_of(struct binary *binary)
{
    const struct debug_data *data = binary_part(binary, &debug_data_part);
    return data->dwarf;
}

const char *debug_data_problem(struct binary *binary)
{
    const struct debug_data *data = binary_part(binary, &debug_data_part);
    return data->problem;
}

Dwarf_CFI *debug_data_frames(struct binary *binary)
{
    /* Opening DWARF expands all its sections, which is slow. */
    if (!file_with_section(binary, ".debug_frame", ".zdebug_frame"))
        return NULL;
    return dwarf_getcfi(debug_data_of(binary));
}
