#include "binary/binary.h"

#include "base/fail.h"
#include "binary/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __x86_64__
enum { OWN_MACHINE = EM_X86_64 };
#else
enum { OWN_MACHINE = EM_AARCH64 };
#endif

struct held_part {
    const struct binary_part *part;
    void *value;
};

struct binary {
    char *path;
    Elf *elf;
    const uint8_t *image;
    size_t image_bytes;
    GArray *segments;
    /* struct held_part. Each comes after the parts that it was made from, so they are freed in
     * reverse. */
    GArray *parts;
};

static bool check_kind(const struct binary *binary, GError **err)
{
    GElf_Ehdr header;
    if (!binary->image || !gelf_getehdr(binary->elf, &header))
        return fail(err, "%s is not an ELF file", binary->path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return fail(err, "%s is 32-bit code, and tare reads only 64-bit code", binary->path);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != OWN_MACHINE)
        return fail(err, "%s is built for another kind of processor", binary->path);
    return true;
}

static struct binary *map_file(int fd, const char *path, GError **err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not a regular file", path);

    g_autoptr(Binary) binary = g_new0(struct binary, 1);
    binary->path = g_strdup(path);
    binary->segments = g_array_new(false, false, sizeof(struct binary_segment));
    binary->parts = g_array_new(false, false, sizeof(struct held_part));
    elf_version(EV_CURRENT);
    errno = 0;
    binary->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (binary->elf)
        binary->image = (const uint8_t *)elf_rawfile(binary->elf, &binary->image_bytes);
    if (!binary->image && errno == ENOMEM) {
        g_set_error(err, G_FILE_ERROR, G_FILE_ERROR_NOMEM, "out of memory while reading %s", path);
        return NULL;
    }
    if (!binary->elf)
        return fail(err, "%s is not a readable ELF file: %s", path, elf_errmsg(-1));
    elf_cntl(binary->elf, ELF_C_FDDONE);
    return check_kind(binary, err) ? g_steal_pointer(&binary) : NULL;
}

static bool read_segments(struct binary *binary, GError **err)
{
    uint64_t end = 0;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD || header.p_memsz == 0)
            continue;
        if (header.p_filesz > 0 && (header.p_offset > binary->image_bytes ||
                                    header.p_filesz > binary->image_bytes - header.p_offset))
            return fail(err, "%s is cut short", binary->path);
        if (header.p_vaddr < end || header.p_filesz > header.p_memsz ||
            !g_uint64_checked_add(&end, header.p_vaddr, header.p_memsz))
            return fail(err, "%s is damaged: its segments do not fit together", binary->path);
        struct binary_segment segment = {
            .addr = header.p_vaddr,
            .size_bytes = header.p_memsz,
            .file_offset = header.p_offset,
            .file_size_bytes = header.p_filesz,
            .flags = header.p_flags,
        };
        g_array_append_val(binary->segments, segment);
    }
    if (binary->segments->len == 0)
        return fail(err, "%s is not a program or library: it has nothing to load", binary->path);
    return true;
}

struct binary *binary_open_fd(int fd, const char *path, GError **err)
{
    g_autoptr(Binary) binary = map_file(fd, path, err);
    return binary && read_segments(binary, err) ? g_steal_pointer(&binary) : NULL;
}

static struct binary *map_path(const char *path, GError **err)
{
    /* Without O_NONBLOCK, opening a FIFO at this path would block for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_errno(err, "cannot open %s", path);
    struct binary *binary = map_file(fd, path, err);
    close(fd);
    return binary;
}

struct binary *binary_open(const char *path, GError **err)
{
    g_autoptr(Binary) binary = map_path(path, err);
    return binary && read_segments(binary, err) ? g_steal_pointer(&binary) : NULL;
}

struct binary *binary_open_debug(const char *path)
{
    return map_path(path, NULL);
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    for (guint i = binary->parts->len; i-- > 0;) {
        const struct held_part *held = &g_array_index(binary->parts, struct held_part, i);
        if (held->value)
            held->part->free(held->value);
    }
    g_array_unref(binary->parts);
    g_array_unref(binary->segments);
    elf_end(binary->elf);
    g_free(binary->path);
    g_free(binary);
}

void *binary_part(struct binary *binary, const struct binary_part *part)
{
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct held_part *held = &g_array_index(binary->parts, struct held_part, i);
        if (held->part == part)
            return held->value;
    }
    struct held_part held = { part, part->read(binary) };
    g_array_append_val(binary->parts, held);
    return held.value;
}

const char *binary_path(const struct binary *binary)
{
    return binary->path;
}

Elf *binary_elf(struct binary *binary)
{
    return binary->elf;
}

const struct binary_segment *binary_segments(struct binary *binary, size_t *count)
{
    *count = binary->segments->len;
    return (const struct binary_segment *)binary->segments->data;
}

const struct binary_segment *binary_segment_at(struct binary *binary, uint64_t addr)
{
    size_t count = 0;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (size_t i = 0; i < count; i++)
        if (addr - segments[i].addr < segments[i].size_bytes)
            return &segments[i];
    return NULL;
}

const uint8_t *binary_bytes_at(struct binary *binary, uint64_t addr, size_t *size_bytes)
{
    const struct binary_segment *segment = binary_segment_at(binary, addr);
    *size_bytes = 0;
    if (!segment || addr - segment->addr >= segment->file_size_bytes)
        return NULL;
    *size_bytes = segment->file_size_bytes - (addr - segment->addr);
    return binary->image + segment->file_offset + (addr - segment->addr);
}

const void *binary_range(struct binary *binary, uint64_t addr, uint64_t size_bytes)
{
    size_t available = 0;
    const uint8_t *bytes = binary_bytes_at(binary, addr, &available);
    return size_bytes <= available ? bytes : NULL;
}

size_t binary_code_size_at(struct binary *binary, uint64_t addr)
{
    size_t size_bytes = 0;
    if (!binary_bytes_at(binary, addr, &size_bytes))
        return 0;
    return binary_segment_at(binary, addr)->flags & PF_X ? size_bytes : 0;
}

bool binary_find_header(struct binary *binary, uint32_t type, Elf64_Phdr *header)
{
    for (int i = 0; gelf_getphdr(binary->elf, i, header); i++)
        if (header->p_type == type)
            return true;
    return false;
}

const char *binary_section_name(struct binary *binary, const Elf64_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return NULL;
    return elf_strptr(binary->elf, names, header->sh_name);
}

Elf_Scn *binary_section(struct binary *binary, const char *name, Elf64_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_strcmp0(binary_section_name(binary, header), name) == 0)
            return section;
    return NULL;
}

bool binary_has_section(struct binary *binary, const char *name)
{
    return binary_section(binary, name, &(Elf64_Shdr){ 0 });
}
