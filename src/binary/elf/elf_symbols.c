#include "binary/elf/elf_symbols.h"

#include <gelf.h>

typedef uint32_t unaligned_u32 __attribute__((aligned(1)));
typedef Elf64_Dyn unaligned_dyn __attribute__((aligned(1)));

enum { VERSION_HIDDEN = 0x8000 };

/* A DT_GNU_HASH table. Each bucket holds the index of its first symbol. `chains` holds a hash for
 * each symbol from `first_symbol` on, and its low bit marks the last symbol of a bucket. */
struct gnu_hash {
    const unaligned_u32 *buckets, *chains;
    uint32_t bucket_count, first_symbol;
    size_t chain_count;
};

struct dynamic {
    struct symbol_table table;
    struct gnu_hash hash;
};

static struct symbol_table checked(struct symbol_table table)
{
    bool is_sound = table.entries && table.strings && table.strings_bytes > 0 &&
                    table.strings[table.strings_bytes - 1] == '\0';
    return is_sound ? table : (struct symbol_table){ 0 };
}

struct symbol_table symbol_table_full(struct binary *binary)
{
    GElf_Shdr header;
    Elf_Scn *section = binary_section(binary, ".symtab", &header);
    Elf_Data *entries = section ? elf_rawdata(section, NULL) : NULL;
    Elf_Data *strings =
        entries ? elf_rawdata(elf_getscn(binary_elf(binary), header.sh_link), NULL) : NULL;
    if (!strings)
        return (struct symbol_table){ 0 };
    return checked((struct symbol_table){
        .entries = entries->d_buf,
        .count = entries->d_size / sizeof(Elf64_Sym),
        .strings = strings->d_buf,
        .strings_bytes = strings->d_size,
    });
}

static uint64_t dynamic_value(struct binary *binary, int64_t tag)
{
    Elf64_Phdr header;
    if (!binary_find_header(binary, PT_DYNAMIC, &header))
        return 0;
    const unaligned_dyn *entries = binary_range(binary, header.p_vaddr, header.p_filesz);
    size_t count = entries ? header.p_filesz / sizeof *entries : 0;
    for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    return 0;
}

static const void *dynamic_array(struct binary *binary, int64_t tag, uint64_t size_bytes)
{
    uint64_t addr = dynamic_value(binary, tag);
    return addr ? binary_range(binary, addr, size_bytes) : NULL;
}

static struct gnu_hash read_gnu_hash(struct binary *binary)
{
    uint64_t addr = dynamic_value(binary, DT_GNU_HASH);
    size_t size_bytes = 0;
    const unaligned_u32 *words =
        addr ? (const void *)binary_bytes_at(binary, addr, &size_bytes) : NULL;
    size_t count = size_bytes / sizeof *words;
    if (!words || count < 4)
        return (struct gnu_hash){ 0 };
    size_t buckets = 4 + 2 * (size_t)words[2]; /* After the header and the Bloom filter. */
    size_t chains = buckets + words[0];
    if (chains > count)
        return (struct gnu_hash){ 0 };
    return (struct gnu_hash){
        .buckets = words + buckets,
        .chains = words + chains,
        .bucket_count = words[0],
        .first_symbol = words[1],
        .chain_count = count - chains,
    };
}

static bool is_chained(const struct gnu_hash *hash, size_t symbol)
{
    return symbol > 0 && symbol - hash->first_symbol < hash->chain_count;
}

/* The dynamic segment does not state the number of symbols, so it is derived from a hash table. */
static size_t count_symbols(struct binary *binary, const struct gnu_hash *hash)
{
    const unaligned_u32 *old_hash = dynamic_array(binary, DT_HASH, 2 * sizeof *old_hash);
    if (old_hash)
        return old_hash[1];
    size_t last = 0;
    for (size_t i = hash->bucket_count; last == 0 && i-- > 0;)
        last = hash->buckets[i];
    for (; is_chained(hash, last); last++)
        if (hash->chains[last - hash->first_symbol] & 1)
            return last + 1;
    /* If nothing is exported, the hash table that GNU ld writes does not count the imports. */
    Elf64_Shdr header;
    return binary_section(binary, ".dynsym", &header) ? header.sh_size / sizeof(Elf64_Sym) : 0;
}

static void *read_dynamic(struct binary *binary)
{
    struct dynamic *dynamic = g_new(struct dynamic, 1);
    dynamic->hash = read_gnu_hash(binary);
    size_t count = count_symbols(binary, &dynamic->hash);
    size_t strings_bytes = dynamic_value(binary, DT_STRSZ);
    dynamic->table = checked((struct symbol_table){
        .entries = dynamic_array(binary, DT_SYMTAB, count * sizeof(Elf64_Sym)),
        .count = count,
        .strings = dynamic_array(binary, DT_STRTAB, strings_bytes),
        .strings_bytes = strings_bytes,
        .versions = dynamic_array(binary, DT_VERSYM, count * sizeof(uint16_t)),
    });
    return dynamic;
}

static const struct dynamic *dynamic_of(struct binary *binary)
{
    static const struct binary_part part = { read_dynamic, g_free };
    return binary_part(binary, &part);
}

const struct symbol_table *symbol_table_dynamic(struct binary *binary)
{
    return &dynamic_of(binary)->table;
}

const char *symbol_table_name(const struct symbol_table *table, size_t index)
{
    size_t offset = index < table->count ? table->entries[index].st_name : 0;
    return offset > 0 && offset < table->strings_bytes ? table->strings + offset : NULL;
}

bool symbol_table_is_old_version(const struct symbol_table *table, size_t index)
{
    return table->versions && table->versions[index] & VERSION_HIDDEN;
}

static bool exports(const struct symbol_table *table, size_t index, const char *name)
{
    return g_strcmp0(symbol_table_name(table, index), name) == 0 &&
           table->entries[index].st_shndx != SHN_UNDEF &&
           !symbol_table_is_old_version(table, index);
}

uint64_t binary_export(struct binary *binary, const char *name)
{
    const struct symbol_table *table = symbol_table_dynamic(binary);
    const struct gnu_hash *hash = &dynamic_of(binary)->hash;
    if (hash->bucket_count == 0) {
        for (size_t i = 0; i < table->count; i++)
            if (exports(table, i, name))
                return table->entries[i].st_value;
        return 0;
    }
    size_t bucket = elf_gnu_hash(name) % hash->bucket_count;
    for (size_t i = hash->buckets[bucket]; is_chained(hash, i); i++) {
        if (exports(table, i, name))
            return table->entries[i].st_value;
        if (hash->chains[i - hash->first_symbol] & 1)
            break;
    }
    return 0;
}
