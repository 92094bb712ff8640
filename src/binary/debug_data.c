#include "binary/debug_data.h"

#include "binary/internal.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack. */

struct debug_data {
    Dwarf *dwarf;
    struct binary *supplement_file;
    Dwarf *supplement;
    char *problem;
};

/* The file that holds the section, be it under the name that old linkers give a compressed one. */
static struct binary *holder_of(struct binary *binary, const char *name, const char *old_name)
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

/* libdw leaves compressed what it cannot expand. */
static bool is_left_in_zstd(struct binary *file)
{
    Elf64_Chdr compression;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(file), section));)
        if (gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSED_WITH_ZSTD &&
            is_needed(file, section))
            return true;
    return false;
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
        data->supplement = dwarf_begin_elf(binary_elf(data->supplement_file), DWARF_C_READ, NULL);
    if (data->supplement) {
        dwarf_setalt(data->dwarf, data->supplement);
        return;
    }
    /* Left to itself, libdw would take any file of that name, even from another build. */
    g_clear_pointer(&data->dwarf, dwarf_end);
    data->problem = g_strdup_printf("its debug data needs %s, which is missing or differs", name);
}

static void *read_debug_data(struct binary *binary)
{
    struct debug_data *data = g_new0(struct debug_data, 1);
    struct binary *file = holder_of(binary, ".debug_info", ".zdebug_info");
    if (!file)
        return data;
    data->dwarf = dwarf_begin_elf(binary_elf(file), DWARF_C_READ, NULL);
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
    /* Opening DWARF expands all its sections, which takes libc's a tenth of a second. */
    if (!holder_of(binary, ".debug_frame", ".zdebug_frame"))
        return NULL;
    return dwarf_getcfi(debug_data_of(binary));
}
