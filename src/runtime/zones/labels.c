#include "runtime/zones/labels.h"

#include "runtime/runtime.h"

#include <string.h>

/* The hash tables use open addressing, and are at most half full. An entry is filled in before a
 * compare-and-swap puts its number in a cell. If another thread adds the same one first, the entry
 * is wasted. */
static struct tables {
    _Atomic uint32_t label_count, path_count;
    _Atomic uint16_t label_cells[2 * MAX_LABELS], path_cells[2 * MAX_PATHS];
    struct path paths[CUT_PATH];
    struct label labels[MAX_LABELS];
} * tables;

static uint32_t label_limit;

bool labels_start(uint32_t limit)
{
    if (tables)
        return true;
    tables = runtime_allocate(sizeof *tables);
    if (!tables)
        return false;
    label_limit = limit;
    tables->label_count = LABEL_KINDS;
    tables->path_count = 1;
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        tables->labels[kind] = (struct label){ (uint8_t)kind, .is_rest = true };
    return true;
}

static size_t kept_length(const char *text, size_t size, size_t room)
{
    size_t length = 0;
    while (length < size && length < room - 1 && text[length])
        length++;
    return length;
}

uint64_t labels_hash(const char *name, size_t size)
{
    enum { ROOM = sizeof tables->labels[0].name };
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; name && i < size && i < ROOM - 1 && name[i]; i++)
        hash = (hash ^ (uint8_t)name[i]) * 0x100000001b3;
    return hash;
}

/* The key of a label, which points into the caller's text. A signal stack may have no room for a
 * copy. */
struct label_key {
    enum label_kind kind;
    bool is_rest;
    const char *name, *group, *file, *line;
    size_t name_length, group_length;
};

static struct label_key parse(enum label_kind kind, struct label_ref ref)
{
    struct label_key key = { kind, .name = ref.name ? ref.name : "(null)" };
    key.file = ref.site ? ref.site : "\0\0";
    key.line = key.file + strlen(key.file) + 1;
    key.group = key.line + strlen(key.line) + 1;
    key.name_length = kept_length(key.name, ref.size, sizeof tables->labels[0].name);
    key.group_length = kept_length(key.group, SIZE_MAX, sizeof tables->labels[0].group);
    return key;
}

static bool is_same_text(const char *kept, const char *text, size_t length)
{
    return memcmp(kept, text, length) == 0 && kept[length] == '\0';
}

static bool matches(const struct label *label, const struct label_key *key)
{
    return label->kind == key->kind && label->is_rest == key->is_rest &&
           is_same_text(label->name, key->name, key->name_length) &&
           is_same_text(label->group, key->group, key->group_length);
}

static void fill(struct label *label, const struct label_key *key)
{
    label->kind = (uint8_t)key->kind;
    label->is_rest = key->is_rest;
    memcpy(label->name, key->name, key->name_length);
    memcpy(label->group, key->group, key->group_length);
    size_t length = strlen(key->file);
    size_t excess = length < sizeof label->file ? 0 : length + 1 - sizeof label->file;
    memcpy(label->file, key->file + excess, length - excess);
    for (const char *digit = key->line; *digit; digit++)
        label->line = label->line * 10 + (uint32_t)(*digit - '0');
}

/* Takes the next number, or returns 0 if the limit has been reached. */
static uint32_t take_number(_Atomic uint32_t *count, uint32_t limit)
{
    uint32_t number = *count;
    while (number < limit && !atomic_compare_exchange_weak(count, &number, number + 1))
        continue;
    return number < limit ? number : 0;
}

static uint32_t intern(const struct label_key *key, uint32_t limit)
{
    uint64_t hash = labels_hash(key->name, key->name_length);
    for (uint32_t cell = (uint32_t)(hash ^ hash >> 32), made = 0;; cell++) {
        _Atomic uint16_t *entry = &tables->label_cells[cell % (2 * MAX_LABELS)];
        uint16_t found = *entry;
        if (!found && !made) {
            if (!(made = take_number(&tables->label_count, limit)))
                return 0;
            fill(&tables->labels[made], key);
        }
        if (!found && atomic_compare_exchange_strong(entry, &found, (uint16_t)made))
            return made;
        if (matches(&tables->labels[found], key))
            return found;
    }
}

uint32_t labels_find(enum label_kind kind, struct label_ref ref)
{
    struct label_key key = parse(kind, ref);
    /* A program may make any number of names at run time, so keep a quarter for the literals. */
    uint32_t number = intern(&key, ref.is_literal ? label_limit : label_limit / 4 * 3);
    if (number || ref.is_literal)
        return number ? number : kind;
    /* The name did not fit. Use the site's overflow label, which is named by the file and line. */
    size_t site_bytes = (size_t)(key.group - key.file) - 1, room = sizeof tables->labels[0].name;
    key.is_rest = true;
    key.name_length = site_bytes < room ? site_bytes : room - 1;
    key.name = key.file + site_bytes - key.name_length;
    number = intern(&key, label_limit);
    return number ? number : kind;
}

uint32_t labels_find_path(uint32_t parent, uint32_t label)
{
    for (uint32_t above = parent; above && above < CUT_PATH; above = tables->paths[above].parent)
        if (tables->paths[above].label == label)
            return above;
    if (parent >= CUT_PATH)
        return CUT_PATH + label;
    for (uint32_t cell = (parent * MAX_LABELS + label) * 0x9e3779b9 >> 16, made = 0;; cell++) {
        _Atomic uint16_t *entry = &tables->path_cells[cell % (2 * MAX_PATHS)];
        uint16_t found = *entry;
        if (!found && !made) {
            if (!(made = take_number(&tables->path_count, CUT_PATH)))
                return CUT_PATH + label;
            tables->paths[made] = (struct path){ (uint16_t)parent, (uint16_t)label };
        }
        if (!found && atomic_compare_exchange_strong(entry, &found, (uint16_t)made))
            return made;
        if (tables->paths[found].parent == parent && tables->paths[found].label == label)
            return found;
    }
}

const struct label *labels_at(uint32_t number)
{
    return &tables->labels[number];
}

struct path labels_path_at(uint32_t number)
{
    if (number < CUT_PATH)
        return tables->paths[number];
    uint32_t label = number - CUT_PATH;
    return (struct path){ CUT_PATH,
                          tables->labels[label].kind == LABEL_ZONE ? (uint16_t)label : 0 };
}
