/* Addresses lead to a unit, within it to a function, and from there down through what was inlined.
 * Each level is indexed when it is first needed. */
#include "binary/dwarf/line_lookup.h"

#include "binary/dwarf/debug_data.h"
#include "binary/dwarf/die_name.h"
#include "binary/dwarf/spans.h"
#include "binary/internal.h"

#include <dwarf.h>

/* A unit, a function or an inlined call. */
struct scope {
    Dwarf_Die die;
    GArray *inner; /* Spans of the scopes directly inside it. NULL until needed. */
    /* Of an inlined call, once described. */
    const char *name;
    struct source_position definition, call;
};

struct source {
    struct binary *binary;
    GArray *units; /* Spans. */
    GPtrArray *scopes;
    GHashTable
        *skeletons;    /* For the units in .dwo files, the part of each that is in the binary. */
    GHashTable *paths; /* By the address of the name in a unit's table of files. */
    GStringChunk *strings;
    struct die_names *names;
    char *problem;
};

static void scope_free(void *data)
{
    struct scope *scope = data;
    if (scope->inner)
        g_array_unref(scope->inner);
    g_free(scope);
}

static void add_scope(struct source *source, GArray *spans, Dwarf_Die *die)
{
    struct scope *scope = g_new0(struct scope, 1);
    scope->die = *die;
    if (spans_add(spans, source->binary, die, scope))
        g_ptr_array_add(source->scopes, scope);
    else
        g_free(scope);
}

static void *read_source(struct binary *binary)
{
    struct source *source = g_new0(struct source, 1);
    source->binary = binary;
    source->units = spans_new();
    source->scopes = g_ptr_array_new_with_free_func(scope_free);
    source->skeletons = g_hash_table_new(NULL, NULL);
    source->paths = g_hash_table_new(NULL, NULL);
    source->strings = g_string_chunk_new(4096);
    source->names = die_names_new(source->strings);

    /* Not from .debug_aranges, which Clang leaves out. */
    Dwarf *dwarf = debug_data_of(binary);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    int status = 1;
    while (dwarf && (status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0)
        add_scope(source, source->units, &die);
    if (status < 0)
        source->problem = g_strdup_printf("its debug data is damaged (%s)", dwarf_errmsg(-1));
    spans_sort(source->units);
    return source;
}

static void free_source(void *data)
{
    struct source *source = data;
    g_array_unref(source->units);
    g_ptr_array_unref(source->scopes);
    g_hash_table_unref(source->skeletons);
    g_hash_table_unref(source->paths);
    die_names_free(source->names);
    g_string_chunk_free(source->strings);
    g_free(source->problem);
    g_free(source);
}

static struct source *source_of(struct binary *binary)
{
    static const struct binary_part part = { read_source, free_source };
    return binary_part(binary, &part);
}

/* Functions may be defined anywhere, even in other functions, and calls inlined in any block. */
static void collect(struct source *source, GArray *spans, Dwarf_Die *parent, int wanted, int depth)
{
    Dwarf_Die die;
    if (depth == DIE_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == wanted)
            add_scope(source, spans, &die);
        if (tag != DW_TAG_inlined_subroutine &&
            (wanted == DW_TAG_subprogram || tag != DW_TAG_subprogram))
            collect(source, spans, &die, wanted, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* With -gsplit-dwarf the binary keeps only a unit's ranges and lines. */
static Dwarf_Die contents_of(struct source *source, struct scope *unit)
{
    uint8_t type = 0;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return unit->die;
    if (split.cu) {
        g_hash_table_insert(source->skeletons, split.cu, &unit->die);
        return split;
    }
    if (!source->problem)
        source->problem = g_strdup("some of its debug data is in .dwo files that are missing");
    return unit->die;
}

static struct scope *inner_at(struct source *source, struct scope *scope, int tag, uint64_t addr)
{
    if (!scope->inner) {
        Dwarf_Die die = tag == DW_TAG_subprogram ? contents_of(source, scope) : scope->die;
        scope->inner = spans_new();
        collect(source, scope->inner, &die, tag, 0);
        spans_sort(scope->inner);
    }
    return spans_find(scope->inner, addr);
}

/* Resolves . and .. in the text alone. A path stays relative if the build has made it so. */
static char *tidy_path(const char *folder, const char *name)
{
    /* libdw has put the folder before the names of files in it. */
    bool is_whole = !folder || g_path_is_absolute(name) ||
                    (g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');
    g_autofree char *path = is_whole ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (g_path_is_absolute(path))
        return g_canonicalize_filename(path, NULL);
    /* Under a made-up folder, so that a path that climbs out of its own can be told. */
    g_autofree char *tidy = g_canonicalize_filename(path, "/\n");
    return g_strdup(g_str_has_prefix(tidy, "/\n/") ? tidy + strlen("/\n/") : path);
}

static const char *path_of(struct source *source, Dwarf_Die *unit, const char *name)
{
    const char *path = name ? g_hash_table_lookup(source->paths, name) : NULL;
    if (name && !path) {
        Dwarf_Attribute attribute;
        const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
        g_autofree char *tidy = tidy_path(folder, name);
        path = g_string_chunk_insert_const(source->strings, tidy);
        g_hash_table_insert(source->paths, (void *)name, (void *)path);
    }
    return path;
}

/* The file's number counts in the unit that holds the attribute, which LTO and dwz make another. */
static const char *file_of(struct source *source, Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    Dwarf_Half version = 0;
    Dwarf_Die own;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &own, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5))
        return NULL;
    Dwarf_Die *skeleton = g_hash_table_lookup(source->skeletons, attribute->cu);
    Dwarf_Die *unit = skeleton ? skeleton : &own;
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    return path_of(source, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static struct source_position position_of(struct source *source, Dwarf_Die *die, int file, int line)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, line, &attribute), &number) != 0)
        number = 0;
    return (struct source_position){ file_of(source, dwarf_attr_integrate(die, file, &attribute)),
                                     number };
}

static struct source_position line_at(struct source *source, struct scope *unit, uint64_t addr)
{
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, addr);
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0)
        return (struct source_position){ 0 };
    return (struct source_position){ path_of(source, &unit->die, dwarf_linesrc(line, NULL, NULL)),
                                     number };
}

static void describe_call(struct source *source, struct scope *call)
{
    const char *name = die_name(source->names, &call->die);
    call->name = name ? name : "[unnamed]";
    call->definition = position_of(source, &call->die, DW_AT_decl_file, DW_AT_decl_line);
    call->call = position_of(source, &call->die, DW_AT_call_file, DW_AT_call_line);
}

void source_frames_at(struct binary *binary, uint64_t addr, GArray *frames)
{
    struct source *source = source_of(binary);
    struct scope *unit = spans_find(source->units, addr);
    struct scope *scope = unit ? inner_at(source, unit, DW_TAG_subprogram, addr) : NULL;
    struct source_frame frame = { 0 };
    g_array_set_size(frames, 0);
    while (scope && (scope = inner_at(source, scope, DW_TAG_inlined_subroutine, addr))) {
        if (!scope->name)
            describe_call(source, scope);
        frame.position = scope->call;
        g_array_append_val(frames, frame);
        frame =
            (struct source_frame){ .inlined_name = scope->name, .definition = scope->definition };
    }
    if (unit)
        frame.position = line_at(source, unit, addr);
    g_array_append_val(frames, frame);
}

struct source_position source_definition(struct binary *binary, uint64_t addr)
{
    struct source *source = source_of(binary);
    struct scope *unit = spans_find(source->units, addr);
    if (!unit)
        return (struct source_position){ 0 };
    struct scope *function = inner_at(source, unit, DW_TAG_subprogram, addr);
    struct source_position position = { 0 };
    if (function)
        position = position_of(source, &function->die, DW_AT_decl_file, DW_AT_decl_line);
    /* Assembly and what the compiler made up have only their lines. */
    return position.file ? position : line_at(source, unit, addr);
}

struct source_position source_line_at(struct binary *binary, uint64_t addr, int *column)
{
    struct source *source = source_of(binary);
    struct scope *unit = spans_find(source->units, addr);
    if (column && (!unit || dwarf_linecol(dwarf_getsrc_die(&unit->die, addr), column) != 0))
        *column = 0;
    return unit ? line_at(source, unit, addr) : (struct source_position){ 0 };
}

bool source_unit_at(struct binary *binary, uint64_t addr, Dwarf_Die *unit)
{
    struct source *source = source_of(binary);
    struct scope *scope = spans_find(source->units, addr);
    if (scope)
        *unit = contents_of(source, scope);
    return scope;
}

struct source_position source_declaration(struct binary *binary, Dwarf_Die *unit, Dwarf_Die *die)
{
    struct source *source = source_of(binary);
    if (die->cu != unit->cu && !g_hash_table_contains(source->skeletons, die->cu)) {
        struct scope *skeleton = g_new0(struct scope, 1);
        skeleton->die = *unit;
        g_ptr_array_add(source->scopes, skeleton);
        g_hash_table_insert(source->skeletons, die->cu, &skeleton->die);
    }
    return position_of(source, die, DW_AT_decl_file, DW_AT_decl_line);
}

const char *source_problem(struct binary *binary)
{
    const char *problem = debug_data_problem(binary);
    return problem ? problem : source_of(binary)->problem;
}
