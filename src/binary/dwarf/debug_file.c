/* Finds separate debug files where GDB looks for them, on this machine only. */
#include "binary/binary.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static char *hex_of(const uint8_t *bytes, size_t count)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

static void *read_build_id(struct binary *binary)
{
    const void *id = NULL;
    ssize_t size_bytes = dwelf_elf_gnu_build_id(binary_elf(binary), &id);
    return size_bytes > 0 ? hex_of(id, size_bytes) : NULL;
}

const char *binary_build_id(struct binary *binary)
{
    static const struct binary_part part = { read_build_id, g_free };
    return binary_part(binary, &part);
}

static uint32_t crc_of(struct binary *binary)
{
    size_t size_bytes = 0;
    const char *image = elf_rawfile(binary_elf(binary), &size_bytes);
    return libdeflate_crc32(0, image, size_bytes);
}

/* Opens `path` only if it has the build `id`, or has the `crc` when `id` is NULL. A debug file left
 * from another build would give wrong names. */
static struct binary *open_matching(const char *path, const char *id, uint32_t crc)
{
    g_autoptr(Binary) file = binary_open_debug(path);
    if (!file || (id ? g_strcmp0(binary_build_id(file), id) != 0 : crc_of(file) != crc))
        return NULL;
    return g_steal_pointer(&file);
}

static struct binary *open_by_id(const char *id)
{
    g_autofree char *path = g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
    return open_matching(path, id, 0);
}

static char *real_folder(const struct binary *binary)
{
    g_autofree char *path = realpath(binary_path(binary), NULL);
    return g_path_get_dirname(path ? path : binary_path(binary));
}

static struct binary *open_by_link(struct binary *binary)
{
    GElf_Word crc = 0;
    const char *name = dwelf_elf_gnu_debuglink(binary_elf(binary), &crc);
    if (!name)
        return NULL;
    g_autofree char *folder = real_folder(binary);
    /* The binary's own folder comes last. The link may have the same name as the binary, which
     * would then match as its own debug file. */
    const char *folders[][2] = { { folder, ".debug" }, { DEBUG_ROOT, folder }, { folder, "" } };
    struct binary *file = NULL;
    for (size_t i = 0; !file && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i][0], folders[i][1], name, NULL);
        file = open_matching(path, binary_build_id(binary), crc);
    }
    return file;
}

static void *read_debug_file(struct binary *binary)
{
    const char *id = binary_build_id(binary);
    struct binary *file = id ? open_by_id(id) : NULL;
    return file ? file : open_by_link(binary);
}

struct binary *binary_debug_file(struct binary *binary)
{
    static const struct binary_part part = { read_debug_file, (GDestroyNotify)binary_free };
    return binary_part(binary, &part);
}

struct binary *binary_open_supplement(struct binary *binary, const char *name, const uint8_t *id,
                                      size_t id_bytes)
{
    g_autofree char *hex = hex_of(id, id_bytes);
    g_autofree char *folder = real_folder(binary);
    g_autofree char *path = g_canonicalize_filename(name, folder);
    struct binary *file = open_matching(path, hex, 0);
    return file ? file : open_by_id(hex);
}
