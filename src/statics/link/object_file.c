#include "statics/link/object_file.h"

#include "base/fail.h"
#include "binary/elf/compressed.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#define THIN_MAGIC "!<thin>\n"
#define BITCODE_MAGIC "BC\xc0\xde"
enum { MAX_OBJECT_BYTES = 1 << 30 };

static bool begins_with(const void *bytes, size_t size_bytes, const char *magic)
{
    return size_bytes >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static size_t read_start(const char *path, Elf64_Ehdr *start)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t size_bytes = pread(fd, start, sizeof *start, 0);
    close(fd);
    return MAX(size_bytes, 0);
}

bool object_files_recognise(const char *path)
{
    Elf64_Ehdr start = { 0 };
    size_t size_bytes = read_start(path, &start);
    return begins_with(&start, size_bytes, ARMAG) || begins_with(&start, size_bytes, THIN_MAGIC) ||
           begins_with(&start, size_bytes, BITCODE_MAGIC) ||
           (begins_with(&start, size_bytes, ELFMAG) && start.e_type == ET_REL);
}

void object_file_free(void *object)
{
    struct object_file *own = object;
    g_free(own->path);
    if (own->bytes)
        g_byte_array_unref(own->bytes);
    g_free(own);
}

/* Relocations refer to a section's uncompressed bytes, so we append those to the copy and point the
 * header at them. */
static bool expand(GByteArray *bytes, Elf_Scn *section, Elf64_Shdr *header)
{
    ssize_t size_bytes = compressed_section_size(section);
    if (size_bytes < 0 || (size_t)size_bytes + bytes->len > MAX_OBJECT_BYTES)
        return false;
    header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header->sh_offset = bytes->len;
    header->sh_size = size_bytes;
    g_byte_array_set_size(bytes, bytes->len + size_bytes);
    return compressed_section_expand(section, bytes->data + header->sh_offset);
}

static bool copy_sections(struct object_file *object, Elf *elf, uint64_t table_offset)
{
    size_t size_bytes = object->bytes->len;
    if (elf_getshdrnum(elf, &object->section_count) != 0 || object->section_count == 0 ||
        table_offset > size_bytes ||
        object->section_count > (size_bytes - table_offset) / sizeof(Elf64_Shdr))
        return false;
    for (size_t i = 1; i < object->section_count; i++) {
        unaligned_section *table = (void *)(object->bytes->data + table_offset);
        Elf64_Shdr header = table[i];
        if (header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_offset > size_bytes || header.sh_size > size_bytes - header.sh_offset ||
            (header.sh_size > 0 && header.sh_offset < sizeof(Elf64_Ehdr)) ||
            (header.sh_offset < table_offset + object->section_count * sizeof header &&
             header.sh_offset + header.sh_size > table_offset) ||
            (header.sh_flags & SHF_COMPRESSED &&
             !expand(object->bytes, elf_getscn(elf, i), &header)))
            return false;
        memcpy(object->bytes->data + table_offset + i * sizeof header, &header, sizeof header);
        if (header.sh_flags & SHF_ALLOC)
            object->loaded_bytes = MAX(object->loaded_bytes, header.sh_offset + header.sh_size);
    }
    object->sections = (void *)(object->bytes->data + table_offset);
    return true;
}

static bool add_object(const char *path, const char *bytes, size_t size_bytes, GPtrArray *objects,
                       GError **err)
{
    if (begins_with(bytes, size_bytes, BITCODE_MAGIC))
        return fail(err, "%s is bitcode, made with -flto; audit what it is linked into", path);
    if (size_bytes > MAX_OBJECT_BYTES)
        return fail(err, "%s is over 1 GiB; audit what it is linked into", path);
    if (!begins_with(bytes, size_bytes, ELFMAG))
        return true; /* An archive's index, or its metadata. */
    Elf64_Ehdr header;
    if (size_bytes < sizeof header)
        return fail(err, "%s is cut short", path);
    memcpy(&header, bytes, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_type != ET_REL)
        return fail(err, "%s is not a 64-bit object file for this processor", path);

    struct object_file *object = g_new0(struct object_file, 1);
    g_ptr_array_add(objects, object);
    object->path = g_strdup(path);
    object->bytes = g_byte_array_append(g_byte_array_new(), (const uint8_t *)bytes, size_bytes);
    object->loaded_bytes = sizeof header;
    g_autofree char *aligned = g_memdup2(bytes, size_bytes); /* libelf may also write to it. */
    Elf *elf = elf_memory(aligned, size_bytes);
    bool is_sound = copy_sections(object, elf, header.e_shoff);
    elf_end(elf);
    return is_sound || fail(err, "%s is damaged or cut short", path);
}

/* libelf stops quietly at a damaged member, so we check that the members fill the archive. */
static bool add_members(const char *path, char *bytes, size_t size_bytes, GPtrArray *objects,
                        GError **err)
{
    Elf *archive = elf_memory(bytes, size_bytes);
    size_t done_bytes = SARMAG;
    bool ok = true;
    Elf *member = NULL;
    for (Elf_Cmd command = ELF_C_READ_MMAP; ok && (member = elf_begin(-1, command, archive));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        size_t start = elf_getbase(member);
        ok = header && start <= size_bytes && (size_t)header->ar_size <= size_bytes - start;
        if (ok) {
            g_autofree char *name = g_strdup_printf("%s(%s)", path, header->ar_name);
            done_bytes = start + header->ar_size;
            ok = add_object(name, bytes + start, header->ar_size, objects, err);
        } else {
            fail(err, "%s is damaged or cut short", path);
        }
        command = elf_next(member);
        elf_end(member);
    }
    elf_end(archive);
    return ok && (size_bytes - done_bytes <= 1 || fail(err, "%s is damaged or cut short", path));
}

bool object_files_read(const char *path, GPtrArray *objects, GError **err)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, err);
    if (!file)
        return false;
    char *bytes = g_mapped_file_get_contents(file);
    size_t size_bytes = g_mapped_file_get_length(file);
    elf_version(EV_CURRENT);
    if (begins_with(bytes, size_bytes, THIN_MAGIC))
        return fail(err, "%s is a thin archive; name the objects that 'ar t' lists", path);
    return begins_with(bytes, size_bytes, ARMAG)
               ? add_members(path, bytes, size_bytes, objects, err)
               : add_object(path, bytes, size_bytes, objects, err);
}

uint8_t *object_file_section(const struct object_file *object, const unaligned_section *section)
{
    bool has_none = section == object->sections || section->sh_type == SHT_NOBITS;
    return has_none ? NULL : object->bytes->data + section->sh_offset;
}

struct binary *object_file_to_binary(struct object_file *object, GError **err)
{
    g_autoptr(GByteArray) bytes = g_steal_pointer(&object->bytes);
    Elf64_Phdr segment = { .p_type = PT_LOAD,
                           .p_flags = PF_R | PF_X,
                           .p_vaddr = object->addr,
                           .p_filesz = object->loaded_bytes,
                           .p_memsz = object->loaded_bytes };
    g_byte_array_append(bytes, (uint8_t[8]){ 0 }, -bytes->len % 8);
    Elf64_Ehdr *header = (void *)bytes->data;
    header->e_type = ET_EXEC;
    header->e_phoff = bytes->len;
    header->e_phentsize = sizeof segment;
    header->e_phnum = 1;
    g_byte_array_append(bytes, (const uint8_t *)&segment, sizeof segment);

    int fd = memfd_create("object", MFD_CLOEXEC);
    struct binary *binary = fd >= 0 && write(fd, bytes->data, bytes->len) == (ssize_t)bytes->len
                                ? binary_open_fd(fd, object->path, err)
                                : fail_errno(err, "cannot make a copy of %s", object->path);
    if (fd >= 0)
        close(fd);
    return binary;
}
