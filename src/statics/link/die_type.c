#include "statics/link/die_type.h"

#include <dwarf.h>
#include <inttypes.h>

/* Damaged data may be circular, so a walk takes only so many steps. */
enum { MAX_STEPS = 200 };

/* Sets `type` to the type of `die`. Returns false for void. */
static bool follow(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute link;
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &link), type))
        return false;
    /* This entry is a stub for a type in a type unit. */
    if (dwarf_attr(type, DW_AT_signature, &link))
        dwarf_formref_die(&link, type);
    return true;
}

static bool is_mutable_target(Dwarf_Die pointer)
{
    Dwarf_Die die = pointer;
    for (int i = 0; i < MAX_STEPS && follow(&die, &die); i++) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_const_type || tag == DW_TAG_subroutine_type)
            return false;
        if (tag == DW_TAG_base_type)
            return g_strcmp0(dwarf_diename(&die), "char") != 0;
        if (tag != DW_TAG_typedef && tag != DW_TAG_volatile_type && tag != DW_TAG_array_type)
            break;
    }
    return true;
}

struct die_type die_type_of(Dwarf_Die *variable)
{
    struct die_type type = { 0 };
    Dwarf_Die die = *variable;
    size_t name_count = 0;
    for (int i = 0; i < MAX_STEPS && follow(&die, &die); i++) {
        if (i == 0 && dwarf_aggregate_size(&die, &type.size_bytes) != 0)
            type.size_bytes = 0;
        if (dwarf_diename(&die) && name_count + 1 < G_N_ELEMENTS(type.names))
            type.names[name_count++] = dwarf_diename(&die);
        int tag = dwarf_tag(&die);
        bool is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
        type.is_const |= tag == DW_TAG_const_type || is_reference;
        type.is_volatile |= tag == DW_TAG_volatile_type;
        type.is_atomic |= tag == DW_TAG_atomic_type;
        type.is_number = tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type;
        if (tag == DW_TAG_pointer_type || is_reference)
            type.points_to_mutable = is_mutable_target(die);
        if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_atomic_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_typedef && tag != DW_TAG_array_type)
            break;
    }
    return type;
}

struct spelling {
    QualifiedNames *qualified;
    int steps_left;
};

static char *spell(struct spelling *spelling, Dwarf_Die die);

static void append_bounds(GString *text, Dwarf_Die *array)
{
    Dwarf_Die range;
    for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
        Dwarf_Attribute attribute;
        Dwarf_Word count = 0, first = 0;
        dwarf_formudata(dwarf_attr(&range, DW_AT_lower_bound, &attribute), &first);
        Dwarf_Die unit;
        Dwarf_Sword usual_first = 0;
        if (!dwarf_hasattr(&range, DW_AT_lower_bound) && dwarf_diecu(&range, &unit, NULL, NULL) &&
            dwarf_default_lower_bound(dwarf_srclang(&unit), &usual_first) == 0)
            first = usual_first;
        if (dwarf_formudata(dwarf_attr(&range, DW_AT_count, &attribute), &count) == 0)
            g_string_append_printf(text, "[%" PRIu64 "]", count);
        else if (dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &attribute), &count) == 0)
            g_string_append_printf(text, "[%" PRIu64 "]", count + 1 - first);
        else
            g_string_append(text, "[]");
    }
}

static void append_parameters(struct spelling *spelling, GString *text, Dwarf_Die *function)
{
    Dwarf_Die die;
    const char *separator = "";
    g_string_append_c(text, '(');
    for (int end = dwarf_child(function, &die); !end; end = dwarf_siblingof(&die, &die)) {
        bool is_more = dwarf_tag(&die) == DW_TAG_unspecified_parameters;
        g_autofree char *type = is_more ? g_strdup("...") : spell(spelling, die);
        g_string_append_printf(text, "%s%s", separator, type);
        separator = ", ";
    }
    g_string_append(text, *separator ? ")" : "void)");
}

static const char *qualifier_of(int tag)
{
    return tag == DW_TAG_const_type      ? "const "
           : tag == DW_TAG_volatile_type ? "volatile "
           : tag == DW_TAG_atomic_type   ? "_Atomic "
           : tag == DW_TAG_restrict_type ? "restrict "
                                         : NULL;
}

static const char *operator_of(int tag)
{
    return tag == DW_TAG_pointer_type            ? "*"
           : tag == DW_TAG_reference_type        ? "&"
           : tag == DW_TAG_rvalue_reference_type ? "&&"
           : tag == DW_TAG_ptr_to_member_type    ? "::*"
                                                 : NULL;
}

static void append_name(struct spelling *spelling, GString *text, Dwarf_Die *die)
{
    const char *name = g_hash_table_lookup(spelling->qualified, die->addr);
    name = name ? name : dwarf_diename(die);
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    int tag = dwarf_tag(die);
    if (!name || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
        g_string_append(text, tag == DW_TAG_structure_type     ? "struct "
                              : tag == DW_TAG_class_type       ? "class "
                              : tag == DW_TAG_union_type       ? "union "
                              : tag == DW_TAG_enumeration_type ? "enum "
                                                               : "");
    g_string_append(text, name ? name : "{...}");
}

/* The type of an entry. A declarator grows outwards from where the name would be, and qualifiers
 * wait for the pointer or the named type that they belong to. */
static char *spell(struct spelling *spelling, Dwarf_Die die)
{
    g_autoptr(GString) declarator = g_string_new(NULL);
    GString *text = g_string_new(NULL);
    bool is_void = false;
    while (!(is_void = spelling->steps_left-- <= 0 || !follow(&die, &die))) {
        int tag = dwarf_tag(&die);
        if (qualifier_of(tag)) {
            if (!strstr(text->str, qualifier_of(tag)))
                g_string_append(text, qualifier_of(tag));
        } else if (operator_of(tag) && !dwarf_diename(&die)) {
            g_string_prepend(declarator,
                             declarator->str[0] == '[' ? g_strchomp(text->str) : text->str);
            g_string_prepend(declarator, operator_of(tag));
            g_string_truncate(text, 0);
        } else if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
            g_string_truncate(declarator, strlen(g_strchomp(declarator->str)));
            if (declarator->len > 0 && strchr("*&:", declarator->str[0]))
                g_string_append_c(g_string_prepend_c(declarator, '('), ')');
            if (tag == DW_TAG_array_type)
                append_bounds(declarator, &die);
            else
                append_parameters(spelling, declarator, &die);
        } else {
            append_name(spelling, text, &die);
            break;
        }
    }
    g_string_append_printf(text, "%s%s%s", is_void ? "void" : "",
                           declarator->str[0] == '[' ? "" : " ", declarator->str);
    return g_strchomp(g_string_free(text, false));
}

char *die_type_name(Dwarf_Die *variable, QualifiedNames *qualified)
{
    if (!dwarf_hasattr_integrate(variable, DW_AT_type))
        return NULL;
    return spell(&(struct spelling){ qualified, MAX_STEPS }, *variable);
}
