/* We link objects just far enough that each reads as a linked file. Sections get addresses, symbols
 * are resolved between the objects, and relocations are applied to code, data and debug data. Each
 * object stays a binary of its own, and no code is ever rewritten or dropped. */
#include "statics/link/linker.h"

#include "base/fail.h"
#include "statics/link/object_file.h"
#include "statics/link/relocation.h"

/* Everything lies below 2 GiB, so that 32-bit relocations reach it, except for data that is marked
 * as large. The addresses are far from round numbers, so that few constants in the code look like
 * them. */
enum { IMPORTS_ADDR = 0x11310000, SLOTS_ADDR = 0x15310000, OBJECTS_ADDR = 0x17310000 };
/* A gap keeps the end of one section from being the start of the next. */
enum { GAP_BYTES = 128 };
enum { LARGE_SECTION = 0x10000000, LARGE_COMMON = 0xff02 }; /* From the x86-64 ABI. */
#define LARGE_ADDR ((uint64_t)1 << 40)

typedef Elf64_Sym unaligned_symbol __attribute__((aligned(1)));
typedef Elf64_Rela unaligned_relocation __attribute__((aligned(1)));
typedef uint32_t unaligned_u32 __attribute__((aligned(1)));

struct symbols {
    unaligned_symbol *entries;
    /* The symbols' section indices, in an object with over 65,000 sections. */
    const unaligned_u32 *long_indices;
    const char *strings;
    size_t count, long_index_count, strings_bytes;
};

struct linker {
    struct linkage *linkage;
    GHashTable *globals;                        /* Maps a name to the symbol that defines it. */
    struct interner slots;                      /* Maps an address to the number of its GOT slot. */
    uint64_t near_addr, large_addr, tls_offset; /* The next free address of each kind. */
};

static uint64_t take(uint64_t *next, uint64_t size_bytes)
{
    uint64_t addr = *next;
    *next += (MIN(size_bytes, LARGE_ADDR) + GAP_BYTES) & ~(uint64_t)7;
    return addr;
}

static struct symbols symbols_of(const struct object_file *object)
{
    struct symbols symbols = { 0 };
    for (size_t i = 1; i < object->section_count; i++) {
        const unaligned_section *section = &object->sections[i];
        if (section->sh_type == SHT_SYMTAB_SHNDX) {
            symbols.long_indices = (const void *)object_file_section(object, section);
            symbols.long_index_count = section->sh_size / sizeof(uint32_t);
        }
        if (section->sh_type != SHT_SYMTAB || section->sh_link >= object->section_count)
            continue;
        const unaligned_section *strings = &object->sections[section->sh_link];
        symbols.entries = (void *)object_file_section(object, section);
        symbols.count = section->sh_size / sizeof(Elf64_Sym);
        symbols.strings = (const char *)object_file_section(object, strings);
        symbols.strings_bytes = symbols.strings ? strings->sh_size : 0;
    }
    return symbols;
}

static const char *name_of(const struct symbols *symbols, const unaligned_symbol *symbol)
{
    size_t offset = symbol->st_name;
    bool is_sound =
        offset < symbols->strings_bytes && symbols->strings[symbols->strings_bytes - 1] == '\0';
    return is_sound ? symbols->strings + offset : "";
}

static void place_sections(struct linker *linker, struct object_file *object)
{
    object->addr = take(&linker->near_addr, object->loaded_bytes);
    for (size_t i = 1; i < object->section_count; i++) {
        unaligned_section *section = &object->sections[i];
        if (!(section->sh_flags & SHF_ALLOC))
            section->sh_addr = 0;
        else if (section->sh_flags & SHF_TLS)
            section->sh_addr = take(&linker->tls_offset, section->sh_size);
        else if (section->sh_type != SHT_NOBITS)
            section->sh_addr = object->addr + section->sh_offset;
        else if (section->sh_flags & LARGE_SECTION)
            section->sh_addr = take(&linker->large_addr, section->sh_size);
        else
            section->sh_addr = take(&linker->near_addr, section->sh_size);
    }
}

static const unaligned_section *section_of(const struct object_file *object,
                                           const struct symbols *symbols, size_t index)
{
    size_t number = symbols->entries[index].st_shndx;
    if (number == SHN_XINDEX && index < symbols->long_index_count)
        number = symbols->long_indices[index];
    else if (number >= SHN_LORESERVE)
        return NULL;
    return number > 0 && number < object->section_count ? &object->sections[number] : NULL;
}

static bool is_strong(const unaligned_symbol *symbol)
{
    return ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL && symbol->st_shndx != SHN_COMMON &&
           symbol->st_shndx != LARGE_COMMON;
}

/* Of several weak definitions, only one is kept. All strong definitions are kept, since the objects
 * may belong to different programs, and references go to the first. */
static void define(struct linker *linker, const char *name, unaligned_symbol *symbol)
{
    unaligned_symbol *rival = g_hash_table_lookup(linker->globals, name);
    if (rival && !is_strong(symbol)) {
        symbol->st_shndx = SHN_UNDEF;
    } else if (!rival || !is_strong(rival)) {
        if (rival)
            rival->st_shndx = SHN_UNDEF;
        g_hash_table_insert(linker->globals, g_strdup(name), symbol);
    }
}

static bool place_symbols(struct linker *linker, const struct object_file *object, GError **err)
{
    struct symbols symbols = symbols_of(object);
    for (size_t i = 1; i < symbols.count; i++) {
        unaligned_symbol *symbol = &symbols.entries[i];
        const unaligned_section *section = section_of(object, &symbols, i);
        const char *name = name_of(&symbols, symbol);
        if (g_str_equal(name, "__gnu_lto_slim"))
            return fail(err,
                        "%s has no machine code, being made with -flto; audit what it is "
                        "linked into",
                        object->path);
        if (section)
            symbol->st_value += section->sh_addr;
        else if (symbol->st_shndx == SHN_COMMON)
            symbol->st_value = take(&linker->near_addr, symbol->st_size);
        else if (symbol->st_shndx == LARGE_COMMON)
            symbol->st_value = take(&linker->large_addr, symbol->st_size);
        /* In a linked file, only its type shows that a symbol is thread-local. */
        if (section && section->sh_flags & SHF_TLS && ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_TLS);
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
            define(linker, name, symbol);
    }
    if (linker->near_addr > INT32_MAX)
        return fail(err,
                    "with %s there is over 1.6 GiB of code and data; audit fewer objects at a "
                    "time, or what they are linked into",
                    object->path);
    return true;
}

static uint64_t slot_for(struct linker *linker, uint64_t target)
{
    uint32_t count = linker->slots.count;
    uint32_t number = interner_add(&linker->slots, target);
    uint64_t addr = SLOTS_ADDR + (uint64_t)number * sizeof target;
    if (number == count)
        linkage_add_pointer(linker->linkage, addr, target);
    return addr;
}

/* Returns a relocation's value with its addend. The caller makes it PC-relative if need be. */
static uint64_t value_of(struct linker *linker, const struct symbols *symbols,
                         const unaligned_relocation *entry, struct relocation how)
{
    const unaligned_symbol *symbol = &symbols->entries[ELF64_R_SYM(entry->r_info)];
    const char *name = name_of(symbols, symbol);
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF)
        symbol = g_hash_table_lookup(linker->globals, name);
    uint64_t addr = symbol ? symbol->st_value : linkage_import(linker->linkage, name, type);
    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        addr += LINKAGE_TLS_ADDR;
    /* An import's size is unknown, so we drop the offset into it, which could lead into the next
     * import. */
    uint64_t addend = symbol ? entry->r_addend : how.is_pc_relative ? -4 : 0;
    switch (how.value) {
    case RELOCATION_SLOT:
        return slot_for(linker, addr) + entry->r_addend;
    case RELOCATION_TLS_BLOCK:
        return slot_for(linker, LINKAGE_TLS_ADDR) + entry->r_addend;
    case RELOCATION_TLS_OFFSET:
        return addr + addend - LINKAGE_TLS_ADDR;
    case RELOCATION_THREAD_OFFSET:
        return addr + addend - linker->linkage->thread_pointer;
    default:
        return addr + addend;
    }
}

static bool relocate_section(struct linker *linker, const struct object_file *object,
                             const struct symbols *symbols, const unaligned_section *table)
{
    if (table->sh_info >= object->section_count)
        return false;
    const unaligned_section *section = &object->sections[table->sh_info];
    const unaligned_relocation *entries = (const void *)object_file_section(object, table);
    uint8_t *contents = object_file_section(object, section);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        Elf64_Rela entry = entries[i];
        struct relocation how = relocation_of(ELF64_R_TYPE(entry.r_info));
        if (how.size_bytes == 0)
            continue;
        if (!contents || ELF64_R_SYM(entry.r_info) >= symbols->count ||
            entry.r_offset > section->sh_size || section->sh_size - entry.r_offset < how.size_bytes)
            return false;
        uint64_t place = section->sh_addr + entry.r_offset;
        uint64_t value = value_of(linker, symbols, &entry, how) - (how.is_pc_relative ? place : 0);
        memcpy(contents + entry.r_offset, &value, how.size_bytes);
        if (how.value != RELOCATION_ADDRESS || how.is_pc_relative)
            continue;
        if (section->sh_flags & SHF_EXECINSTR)
            linker->linkage->has_fixed_addresses = true;
        else if ((section->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && how.size_bytes == 8)
            linkage_add_pointer(linker->linkage, place, value);
    }
    return true;
}

static bool relocate(struct linker *linker, const struct object_file *object, GError **err)
{
    struct symbols symbols = symbols_of(object);
    for (size_t i = 1; i < object->section_count; i++)
        if (object->sections[i].sh_type == SHT_RELA &&
            !relocate_section(linker, object, &symbols, &object->sections[i]))
            return fail(err, "%s is damaged: a relocation does not fit it", object->path);
    return true;
}

static bool link_objects(struct linker *linker, const GPtrArray *objects, GError **err)
{
    struct linkage *linkage = linker->linkage;
    for (guint i = 0; i < objects->len; i++) {
        place_sections(linker, objects->pdata[i]);
        if (!place_symbols(linker, objects->pdata[i], err))
            return false;
    }
    linkage->thread_pointer = LINKAGE_TLS_ADDR + linker->tls_offset;
    for (guint i = 0; i < objects->len; i++)
        if (!relocate(linker, objects->pdata[i], err))
            return false;
    for (guint i = 0; i < objects->len; i++) {
        struct binary *binary = object_file_to_binary(objects->pdata[i], err);
        if (!binary)
            return false;
        g_ptr_array_add(linkage->binaries, binary);
    }
    struct linkage_section got = { SLOTS_ADDR, OBJECTS_ADDR - SLOTS_ADDR, SECTION_GOT };
    g_array_append_val(linkage->sections, got);
    linkage_finish(linkage);
    return true;
}

struct linkage *linker_join(const char *const *paths, GError **err)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(object_file_free);
    for (; *paths; paths++)
        if (!object_files_read(*paths, objects, err))
            return NULL;
    g_autoptr(Linkage) linkage = linkage_new();
    linkage->imports_addr = IMPORTS_ADDR;
    g_autoptr(GHashTable) globals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct linker linker = { .linkage = linkage,
                             .globals = globals,
                             .near_addr = OBJECTS_ADDR,
                             .large_addr = LARGE_ADDR,
                             .tls_offset = GAP_BYTES };
    bool is_linked = link_objects(&linker, objects, err);
    interner_clear(&linker.slots);
    return is_linked ? g_steal_pointer(&linkage) : NULL;
}
