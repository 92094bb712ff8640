#include "statics/link/linkage.h"

#include "base/fail.h"
#include "binary/addresses.h"
#include "binary/elf/elf_symbols.h"
#include "statics/link/relocation.h"

#include <gelf.h>

enum { SECTION_TYPE_RELR = 19 }; /* SHT_RELR, which older headers lack. */

typedef uint64_t unaligned_u64 __attribute__((aligned(1)));

struct linkage *linkage_new(void)
{
    struct linkage *linkage = g_new(struct linkage, 1);
    *linkage = (struct linkage){
        .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
        .sections = g_array_new(false, false, sizeof(struct linkage_section)),
        .pointers = g_array_new(false, false, sizeof(struct linkage_pointer)),
        .imports = g_ptr_array_new_with_free_func(g_free),
        .import_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .thread_pointer = LINKAGE_TLS_ADDR,
    };
    return linkage;
}

void linkage_free(struct linkage *linkage)
{
    if (!linkage)
        return;
    g_ptr_array_unref(linkage->binaries);
    g_array_unref(linkage->sections);
    g_array_unref(linkage->pointers);
    g_hash_table_unref(linkage->import_numbers);
    g_ptr_array_unref(linkage->imports);
    interner_clear(&linkage->thread_local_imports);
    interner_clear(&linkage->copies);
    g_free(linkage);
}

uint64_t linkage_import(struct linkage *linkage, const char *name, int type)
{
    void *number = NULL;
    if (!g_hash_table_lookup_extended(linkage->import_numbers, name, NULL, &number)) {
        char *copy = g_strdup(name);
        number = GUINT_TO_POINTER(linkage->imports->len);
        g_hash_table_insert(linkage->import_numbers, copy, number);
        g_ptr_array_add(linkage->imports, copy);
    }
    uint64_t addr = linkage->imports_addr + GPOINTER_TO_SIZE(number) * LINKAGE_IMPORT_BYTES;
    if (type == STT_TLS)
        interner_add(&linkage->thread_local_imports, addr);
    return addr;
}

void linkage_add_pointer(struct linkage *linkage, uint64_t addr, uint64_t target)
{
    struct linkage_pointer pointer = { addr, target };
    g_array_append_val(linkage->pointers, pointer);
}

static enum section_role role_of(struct binary *binary, const Elf64_Shdr *header)
{
    const char *name = binary_section_name(binary, header);
    name = name ? name : "";
    if (header->sh_type == SHT_INIT_ARRAY || header->sh_type == SHT_PREINIT_ARRAY ||
        header->sh_type == SHT_FINI_ARRAY)
        return SECTION_CONSTRUCTORS;
    if (g_str_equal(name, ".got") || g_str_equal(name, ".got.plt"))
        return SECTION_GOT;
    Elf64_Phdr relro;
    bool is_relro = g_str_equal(name, ".data.rel.ro") || g_str_has_prefix(name, ".data.rel.ro.") ||
                    (binary_find_header(binary, PT_GNU_RELRO, &relro) &&
                     header->sh_addr - relro.p_vaddr < relro.p_memsz);
    return header->sh_flags & SHF_WRITE && !is_relro ? SECTION_WRITABLE : SECTION_FIXED;
}

static void add_sections(struct linkage *linkage, struct binary *binary)
{
    Elf64_Shdr header;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(binary_elf(binary), each));) {
        if (!gelf_getshdr(each, &header) || header.sh_size == 0 ||
            (header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC)
            continue;
        struct linkage_section section = { header.sh_addr, header.sh_size,
                                           role_of(binary, &header) };
        g_array_append_val(linkage->sections, section);
    }
}

void linkage_finish(struct linkage *linkage)
{
    for (guint i = 0; i < linkage->binaries->len; i++)
        add_sections(linkage, linkage->binaries->pdata[i]);
    addresses_sort(linkage->sections);
    addresses_sort(linkage->pointers);
}

enum section_role linkage_role_at(const struct linkage *linkage, uint64_t addr)
{
    size_t count = addresses_below(linkage->sections, addr + 1);
    const struct linkage_section *section =
        count ? &g_array_index(linkage->sections, struct linkage_section, count - 1) : NULL;
    return section && addr - section->addr < section->size_bytes ? section->role : SECTION_WRITABLE;
}

uint64_t linkage_fixed_pointer(const struct linkage *linkage, uint64_t addr)
{
    if (linkage_role_at(linkage, addr) == SECTION_WRITABLE)
        return 0;
    size_t index = addresses_below(linkage->pointers, addr);
    if (index == linkage->pointers->len)
        return 0;
    const struct linkage_pointer *pointer =
        &g_array_index(linkage->pointers, struct linkage_pointer, index);
    return pointer->addr == addr ? pointer->target : 0;
}

static uint64_t word_at(struct binary *binary, uint64_t addr)
{
    const unaligned_u64 *word = binary_range(binary, addr, sizeof *word);
    return word ? *word : 0;
}

static void read_relocation(struct linkage *linkage, struct binary *binary, const Elf64_Rela *entry)
{
    enum relocation_value value = relocation_of(GELF_R_TYPE(entry->r_info)).value;
    if (value == RELOCATION_COPY)
        interner_add(&linkage->copies, entry->r_offset);
    if (value != RELOCATION_ADDRESS && value != RELOCATION_THREAD_OFFSET &&
        value != RELOCATION_TLS_MODULE)
        return;
    const struct symbol_table *symbols = symbol_table_dynamic(binary);
    size_t index = GELF_R_SYM(entry->r_info);
    const char *name = symbol_table_name(symbols, index);
    uint64_t target = entry->r_addend + (value == RELOCATION_ADDRESS ? 0 : LINKAGE_TLS_ADDR);
    if (name && symbols->entries[index].st_shndx == SHN_UNDEF)
        target = linkage_import(linkage, name, ELF64_ST_TYPE(symbols->entries[index].st_info));
    else if (name)
        target += symbols->entries[index].st_value;
    else if (value == RELOCATION_TLS_MODULE)
        target += word_at(binary, entry->r_offset + sizeof(uint64_t));
    linkage_add_pointer(linkage, entry->r_offset, target);
}

/* Reads a RELR section. An even word is an address to relocate. An odd word is a bitmap that says
 * which of the next 63 words to relocate. */
static void read_packed(struct linkage *linkage, struct binary *binary, const Elf64_Shdr *header)
{
    const unaligned_u64 *words = binary_range(binary, header->sh_addr, header->sh_size);
    uint64_t next = 0;
    for (size_t i = 0; words && i < header->sh_size / sizeof *words; i++) {
        bool is_bitmap = words[i] & 1;
        uint64_t addr = is_bitmap ? next : words[i];
        next = addr + (is_bitmap ? 63 : 1) * sizeof *words;
        for (uint64_t bits = is_bitmap ? words[i] >> 1 : 1; bits; bits >>= 1, addr += sizeof *words)
            if (bits & 1)
                linkage_add_pointer(linkage, addr, word_at(binary, addr));
    }
}

/* A program at a fixed address has no relocations to mark its pointers. So every word whose value
 * lies in one of its segments is taken for a pointer. */
static void guess_pointers(struct linkage *linkage, struct binary *binary, const Elf64_Shdr *header)
{
    uint64_t addr = (header->sh_addr + 7) & ~(uint64_t)7;
    uint64_t size_bytes = header->sh_addr + header->sh_size - addr;
    const unaligned_u64 *words = binary_range(binary, addr, size_bytes);
    for (size_t i = 0; words && i < size_bytes / sizeof *words; i++)
        if (words[i] < linkage->imports_addr && binary_segment_at(binary, words[i]))
            linkage_add_pointer(linkage, addr + i * sizeof *words, words[i]);
}

static bool holds_data(const Elf64_Shdr *header)
{
    return !(header->sh_flags & SHF_EXECINSTR) &&
           (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_INIT_ARRAY ||
            header->sh_type == SHT_PREINIT_ARRAY || header->sh_type == SHT_FINI_ARRAY);
}

/* Relocations are added first, so that they take precedence over a guess at the same address. */
static void read_pointers(struct linkage *linkage, struct binary *binary)
{
    Elf64_Shdr header;
    Elf64_Rela entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *entries = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; gelf_getrela(entries, i, &entry); i++)
            read_relocation(linkage, binary, &entry);
        if (header.sh_type == SECTION_TYPE_RELR)
            read_packed(linkage, binary, &header);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));)
        if (linkage->has_fixed_addresses && gelf_getshdr(section, &header) &&
            header.sh_flags & SHF_ALLOC && holds_data(&header))
            guess_pointers(linkage, binary, &header);
}

static bool holds_only_debug_data(struct binary *binary)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_flags & SHF_EXECINSTR)
            return header->sh_type == SHT_NOBITS;
    }
    return false;
}

struct linkage *linkage_open(const char *path, GError **err)
{
    g_autoptr(Binary) binary = binary_open(path, err);
    if (!binary)
        return NULL;
    if (!elf_nextscn(binary_elf(binary), NULL))
        return fail(err, "%s is cut short, or its table of sections has been removed", path);
    if (holds_only_debug_data(binary))
        return fail(err, "%s holds debug data but no code; name the program or library itself",
                    path);
    struct linkage *linkage = linkage_new();
    linkage->is_linked = true;
    linkage->has_fixed_addresses = elf64_getehdr(binary_elf(binary))->e_type == ET_EXEC;
    linkage->imports_addr = LINKAGE_TLS_ADDR / 2;
    Elf64_Phdr tls;
    if (binary_find_header(binary, PT_TLS, &tls) && tls.p_align > 0)
        linkage->thread_pointer += (tls.p_memsz + tls.p_align - 1) / tls.p_align * tls.p_align;
    read_pointers(linkage, binary);
    g_ptr_array_add(linkage->binaries, g_steal_pointer(&binary));
    linkage_finish(linkage);
    return linkage;
}
