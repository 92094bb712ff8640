#include "binary/elf/probes.h"

#include "channel/abi.h"

#include <gelf.h>
#include <string.h>

enum { NOTE_STAPSDT = 3 };

/* An iterator over ELF notes. Set `data`, and call next_note() until it returns false. */
struct notes {
    Elf_Data *data;
    size_t next, offset, size_bytes;
    const char *content;
};

static bool next_note(struct notes *notes, const char *owner, uint32_t type)
{
    GElf_Nhdr header;
    size_t name_offset = 0;
    while (notes->data && (notes->next = gelf_getnote(notes->data, notes->next, &header,
                                                      &name_offset, &notes->offset))) {
        const char *bytes = notes->data->d_buf;
        notes->content = bytes + notes->offset;
        notes->size_bytes = header.n_descsz;
        if (header.n_type == type && header.n_namesz == strlen(owner) + 1 &&
            memcmp(bytes + name_offset, owner, header.n_namesz) == 0)
            return true;
    }
    return false;
}

static bool is_variable(struct binary *binary, uint64_t addr, uint64_t size_bytes)
{
    const struct binary_segment *segment = binary_segment_at(binary, addr);
    Elf64_Phdr relro;
    return segment && segment->flags & PF_W && addr % size_bytes == 0 &&
           segment == binary_segment_at(binary, addr + size_bytes - 1) &&
           !(binary_find_header(binary, PT_GNU_RELRO, &relro) &&
             addr - relro.p_vaddr < relro.p_memsz);
}

/* Returns the set of variables that the notes of this `type` from tare.h point to. Those notes are
 * in a loaded segment, so strip cannot remove them. */
static GHashTable *noted_variables(struct binary *binary, uint32_t type, uint64_t size_bytes)
{
    GHashTable *addrs = g_hash_table_new(NULL, NULL);
    Elf *elf = binary_elf(binary);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_NOTE || header.p_align > 4)
            continue;
        struct notes notes = { .data = elf_getdata_rawchunk(elf, (int64_t)header.p_offset,
                                                            header.p_filesz, ELF_T_NHDR) };
        for (int32_t distance = 0; next_note(&notes, "tare", type);) {
            if (notes.size_bytes < sizeof distance)
                continue;
            memcpy(&distance, notes.content, sizeof distance);
            uint64_t addr = header.p_vaddr + notes.offset + (uint64_t)(int64_t)distance;
            if (is_variable(binary, addr, size_bytes))
                g_hash_table_add(addrs, GSIZE_TO_POINTER(addr));
        }
    }
    return addrs;
}

uint64_t probes_hooks_addr(struct binary *binary)
{
    g_autoptr(GHashTable) addrs = noted_variables(binary, TARE_NOTE_HOOKS_V1_, sizeof(uint64_t));
    g_autoptr(GList) list = g_hash_table_get_keys(addrs);
    return list ? GPOINTER_TO_SIZE(list->data) : 0;
}

static bool parse_site(const struct notes *note, uint64_t base_addr, struct probe_site *site)
{
    struct {
        uint64_t site, base, semaphore;
    } addrs;
    if (note->size_bytes < sizeof addrs)
        return false;
    memcpy(&addrs, note->content, sizeof addrs);
    const char *at = note->content + sizeof addrs, *end = note->content + note->size_bytes;
    const char **texts[] = { &site->provider, &site->name, &site->arguments };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        *texts[i] = at;
        if (!(at = memchr(at, '\0', (size_t)(end - at))))
            return false;
        at++;
    }
    /* Prelinking moves the sections but does not update the notes, so correct for that. */
    uint64_t shift = base_addr && addrs.base ? base_addr - addrs.base : 0;
    site->addr = addrs.site + shift;
    site->semaphore_addr = addrs.semaphore ? addrs.semaphore + shift : 0;
    return true;
}

static int compare_sites(const void *first, const void *second)
{
    const struct probe_site *a = first, *b = second;
    return compare_addresses(a->addr, b->addr);
}

/* When a linker discards a function, its probes keep their offsets as addresses. Those may fall
 * among the file's headers, which can share the executable segment. */
static bool is_in_code(struct binary *binary, uint64_t addr)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            addr - header.sh_addr < header.sh_size)
            return binary_code_size_at(binary, addr) > 0;
    return false;
}

GArray *probes_read(struct binary *binary)
{
    GArray *sites = g_array_new(false, false, sizeof(struct probe_site));
    g_autoptr(GHashTable) ours = noted_variables(binary, TARE_NOTE_SEMAPHORE_V1_, sizeof(uint16_t));
    Elf64_Shdr header;
    uint64_t base_addr = binary_section(binary, ".stapsdt.base", &header) ? header.sh_addr : 0;
    Elf_Scn *section = binary_section(binary, ".note.stapsdt", &header);
    struct notes notes = { .data = section ? elf_getdata(section, NULL) : NULL };
    for (struct probe_site site; next_note(&notes, "stapsdt", NOTE_STAPSDT);) {
        if (!parse_site(&notes, base_addr, &site) || !is_in_code(binary, site.addr))
            continue;
        if (!is_variable(binary, site.semaphore_addr, sizeof(uint16_t)))
            site.semaphore_addr = 0;
        site.calls_hooks = g_hash_table_contains(ours, GSIZE_TO_POINTER(site.semaphore_addr));
        g_array_append_val(sites, site);
    }
    g_array_sort(sites, compare_sites);
    return sites;
}

static void clear_argument(void *argument)
{
    g_free(((struct probe_argument *)argument)->operand);
}

/* An operand of AArch64 may hold a space, as in "8@[sp, 16]". */
static size_t word_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ' ' || depth > 0); length++)
        depth += (text[length] == '[' || text[length] == '(') -
                 (text[length] == ']' || text[length] == ')');
    return length;
}

static struct probe_argument parse_argument(const char *word)
{
    const char *operand = strchr(word, '@');
    if (!operand) /* Early versions of SystemTap gave no size. */
        return (struct probe_argument){ ARGUMENT_SIGNED, sizeof(int64_t), g_strdup(word) };
    char *end = NULL;
    int64_t size = g_ascii_strtoll(word, &end, 10);
    enum argument_class class = *end == 'f' ? ARGUMENT_REAL
                                : size < 0  ? ARGUMENT_SIGNED
                                            : ARGUMENT_UNSIGNED;
    bool is_sound = end + (class == ARGUMENT_REAL) == operand && size >= -16 && size <= 16;
    return (struct probe_argument){ class, is_sound ? (int)ABS(size) : 0, g_strdup(operand + 1) };
}

GArray *probes_split_arguments(const char *text)
{
    GArray *arguments = g_array_new(false, false, sizeof(struct probe_argument));
    g_array_set_clear_func(arguments, clear_argument);
    for (size_t length = 0; *(text += strspn(text, " ")); text += length) {
        g_autofree char *word = g_strndup(text, length = word_length(text));
        struct probe_argument argument = parse_argument(word);
        g_array_append_val(arguments, argument);
    }
    return arguments;
}
