/* Finds the function that each cold part belongs to. Compilers move a function's unlikely blocks to
 * a separate symbol, which has the function's name and a suffix. Static functions in different
 * files may share a name, so a function from the part's own object file is preferred. */
#include "binary/functions/candidates.h"

#include "base/text_hash.h"

/* All the candidates that have one name. */
struct namesakes {
    GHashTable *local_by_file; /* NULL until there is a second local one, which is rare. */
    const struct candidate *global, *local;
    bool has_several_locals;
};

/* Returns the length of `name` without its cold part's suffix, or 0 if it has none. The suffixes
 * are .cold and .cold.N (GCC, Clang, BOLT), .warm (BOLT), and .eh and .__part.N (Clang's basic
 * block sections). GCC's .part.N is not one, because that is a real function. */
static size_t owner_name_length(const char *name)
{
    static const char *const suffixes[] = { ".cold", ".warm", ".eh", ".__part" };
    const char *dot = name ? strrchr(name, '.') : NULL;
    if (!dot)
        return 0;
    size_t end = strlen(name);
    if (dot[1 + strspn(dot + 1, "0123456789")] == '\0')
        end = dot - name;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (end > length && memcmp(name + end - length, suffixes[i], length) == 0)
            return end - length;
    }
    return 0;
}

/* The lowest bit of a name's mark says that it may be a cold part's. The others are a hash. */
enum { MARK_MAY_BE_PART = 1, MARK_HASHES = 1 << 15 };

static unsigned hash_of(const char *name, size_t length)
{
    uint64_t middle = 0, last = 0;
    size_t word_bytes = MIN(length, sizeof last);
    memcpy(&middle, name + (length - word_bytes) / 2, word_bytes);
    memcpy(&last, name + length - word_bytes, word_bytes);
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (((middle + length) * golden_ratio ^ last) * golden_ratio >> 48) % MARK_HASHES;
}

uint16_t candidates_mark_name(const char *name, size_t length)
{
    enum { MAX_SUFFIX_BYTES = 32 };
    size_t end_bytes = MIN(length, MAX_SUFFIX_BYTES);
    bool has_suffix = memchr(name + length - end_bytes, '.', end_bytes);
    return hash_of(name, length) << 1 | (has_suffix ? MARK_MAY_BE_PART : 0);
}

static void namesakes_free(void *data)
{
    struct namesakes *namesakes = data;
    g_clear_pointer(&namesakes->local_by_file, g_hash_table_unref);
    g_free(namesakes);
}

static void index_by_file(struct namesakes *namesakes, const struct candidate *local)
{
    g_hash_table_insert(namesakes->local_by_file, GUINT_TO_POINTER(local->file), (void *)local);
}

static const struct candidate *local_in_file(const struct namesakes *namesakes, uint32_t file)
{
    if (namesakes->local_by_file)
        return g_hash_table_lookup(namesakes->local_by_file, GUINT_TO_POINTER(file));
    return namesakes->local && namesakes->local->file == file ? namesakes->local : NULL;
}

static void namesakes_add(struct namesakes *namesakes, const struct candidate *candidate)
{
    if (candidate->scope != SCOPE_LOCAL) {
        if (!namesakes->global || candidate->scope < namesakes->global->scope)
            namesakes->global = candidate;
        return;
    }
    if (namesakes->local && !namesakes->local_by_file) {
        namesakes->local_by_file = g_hash_table_new(NULL, NULL);
        index_by_file(namesakes, namesakes->local);
    }
    if (namesakes->local_by_file)
        index_by_file(namesakes, candidate);
    /* GNU ld makes hidden functions local and lists them under a last, nameless file. So the local
     * symbol of the last file may own a part from any file. */
    if (namesakes->local && namesakes->local->file == candidate->file)
        namesakes->has_several_locals = true;
    if (!namesakes->local || candidate->file > namesakes->local->file) {
        namesakes->local = candidate;
        namesakes->has_several_locals = false;
    }
}

static const struct candidate *namesakes_choose(const struct namesakes *namesakes, uint32_t file)
{
    const struct candidate *own = local_in_file(namesakes, file);
    if (!own && namesakes->global)
        return namesakes->global;
    if (own && own->file != namesakes->local->file)
        return own;
    return namesakes->has_several_locals ? NULL : namesakes->local;
}

struct part {
    const struct candidate *candidate;
    const struct namesakes *owners;
};

/* Also sets `is_wanted` for the hash of each owner's name. */
static GArray *list_parts(const GArray *candidates, GHashTable *by_name, bool *is_wanted)
{
    GArray *parts = g_array_new(false, false, sizeof(struct part));
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        size_t length =
            candidate->name_mark & MARK_MAY_BE_PART ? owner_name_length(candidate->name) : 0;
        if (length == 0)
            continue;
        is_wanted[hash_of(candidate->name, length)] = true;
        g_autofree char *name = g_strndup(candidate->name, length);
        struct namesakes *owners = g_hash_table_lookup(by_name, name);
        if (!owners) {
            owners = g_new0(struct namesakes, 1);
            g_hash_table_insert(by_name, g_steal_pointer(&name), owners);
        }
        struct part part = { candidate, owners };
        g_array_append_val(parts, part);
    }
    return parts;
}

GHashTable *candidates_find_owners(const GArray *candidates)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(text_hash, g_str_equal, g_free, namesakes_free);
    g_autofree bool *is_wanted = g_new0(bool, MARK_HASHES);
    g_autoptr(GArray) parts = list_parts(candidates, by_name, is_wanted);
    for (guint i = 0; parts->len > 0 && i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        struct namesakes *namesakes = candidate->name && is_wanted[candidate->name_mark >> 1]
                                          ? g_hash_table_lookup(by_name, candidate->name)
                                          : NULL;
        if (namesakes)
            namesakes_add(namesakes, candidate);
    }

    GHashTable *owners = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        const struct candidate *owner = namesakes_choose(part->owners, part->candidate->file);
        if (owner)
            g_hash_table_insert(owners, GSIZE_TO_POINTER(part->candidate->addr),
                                GSIZE_TO_POINTER(owner->addr));
    }
    return owners;
}
