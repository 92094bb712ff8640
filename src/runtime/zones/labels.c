#include "runtime/zones/labels.h"

#include "runtime/runtime.h"

#include <string.h>

/* Each hash table is at most half full. An entry is written before its cell leads to it, and is
 * wasted if another thread has added the same meanwhile. */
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

/* The text of a label that may not exist yet. A signal stack may have no room for a copy. */
struct wanted {
    enum label_kind kind;
    bool is_rest;
    const char *name, *group, *file, *line;
    size_t name_length, group_length;
};

static struct wanted parse(enum label_kind kind, struct naming naming)
{
    struct wanted wanted = { kind, .name = naming.name ? naming.name : "(null)" };
    wanted.file = naming.site ? naming.site : "\0\0";
    wanted.line = wanted.file + strlen(wanted.file) + 1;
    wanted.group = wanted.line + strlen(wanted.line) + 1;
    wanted.name_length = kept_length(wanted.name, naming.size, sizeof tables->labels[0].name);
    wanted.group_length = kept_length(wanted.group, SIZE_MAX, sizeof tables->labels[0].group);
    return wanted;
}

static bool is_same_text(const char *kept, const char *text, size_t length)
{
    return memcmp(kept, text, length) == 0 && kept[length] == '\0';
}

static bool matches(const struct label *label, const struct wanted *wanted)
{
    return label->kind == wanted->kind && label->is_rest == wanted->is_rest &&
           is_same_text(label->name, wanted->name, wanted->name_length) &&
           is_same_text(label->group, wanted->group, wanted->group_length);
}

static void fill(struct label *label, const struct wanted *wanted)
{
    label->kind = (uint8_t)wanted->kind;
    label->is_rest = wanted->is_rest;
    memcpy(label->name, wanted->name, wanted->name_length);
    memcpy(label->group, wanted->group, wanted->group_length);
    size_t length = strlen(wanted->file);
    size_t excess = length < sizeof label->file ? 0 : length + 1 - sizeof label->file;
    memcpy(label->file, wanted->file + excess, length - excess);
    for (const char *digit = wanted->line; *digit; digit++)
        label->line = label->line * 10 + (uint32_t)(*digit - '0');
}

/* Returns 0 at the limit. */
static uint32_t take_number(_Atomic uint32_t *count, uint32_t limit)
{
    uint32_t number = *count;
    while (number < limit && !atomic_compare_exchange_weak(count, &number, number + 1))
        continue;
    return number < limit ? number : 0;
}

static uint32_t intern(const struct wanted *wanted, uint32_t limit)
{
    uint64_t hash = labels_hash(wanted->name, wanted->name_length);
    for (uint32_t cell = (uint32_t)(hash ^ hash >> 32), made = 0;; cell++) {
        _Atomic uint16_t *place = &tables->label_cells[cell % (2 * MAX_LABELS)];
        uint16_t found = *place;
        if (!found && !made) {
            if (!(made = take_number(&tables->label_count, limit)))
                return 0;
            fill(&tables->labels[made], wanted);
        }
        if (!found && atomic_compare_exchange_strong(place, &found, (uint16_t)made))
            return made;
        if (matches(&tables->labels[found], wanted))
            return found;
    }
}

uint32_t labels_find(enum label_kind kind, struct naming naming)
{
    struct wanted wanted = parse(kind, naming);
    /* Names made at run time may have no end, and must leave room for the others. */
    uint32_t number = intern(&wanted, naming.is_literal ? label_limit : label_limit / 4 * 3);
    if (number || naming.is_literal)
        return number ? number : kind;
    /* The site's file and line are the name by which its rest is found again. */
    size_t site_bytes = (size_t)(wanted.group - wanted.file) - 1,
           room = sizeof tables->labels[0].name;
    wanted.is_rest = true;
    wanted.name_length = site_bytes < room ? site_bytes : room - 1;
    wanted.name = wanted.file + site_bytes - wanted.name_length;
    number = intern(&wanted, label_limit);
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
        _Atomic uint16_t *place = &tables->path_cells[cell % (2 * MAX_PATHS)];
        uint16_t found = *place;
        if (!found && !made) {
            if (!(made = take_number(&tables->path_count, CUT_PATH)))
                return CUT_PATH + label;
            tables->paths[made] = (struct path){ (uint16_t)parent, (uint16_t)label };
        }
        if (!found && atomic_compare_exchange_strong(place, &found, (uint16_t)made))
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
