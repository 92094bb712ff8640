/* Folded stacks: "root;...;leaf count" on each line. */
#include "base/interner.h"
#include "formats/export_common.h"

#include <math.h>

bool folded_write(FILE *out, const struct scope *scope, G_GNUC_UNUSED GError **err)
{
    /* Nodes that differ only in their lines are one path. */
    struct path {
        int32_t parent, function;
        double value;
    };
    const struct profile *profile = scope->profile;
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct path));
    g_autofree int32_t *path_of = g_new(int32_t, profile->nodes->len);
    g_auto(Interner) ids = { 0 };
    for (int32_t i = 0; i < (int32_t)profile->nodes->len; i++) {
        const struct node *node = PROFILE_ROW(profile->nodes, node, i);
        int32_t parent = node->parent == PROFILE_NONE ? PROFILE_NONE : path_of[node->parent];
        path_of[i] = scope->owners[i] != i
                         ? parent
                         : interner_row_of_pair(&ids, (uint32_t)parent, (uint32_t)node->function);
        if (path_of[i] == (int32_t)paths->len)
            profile_add(paths, &(struct path){ parent, node->function, 0 });
    }
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        PROFILE_ROW(paths, path, path_of[s.cost->node])->value += s.value;

    g_autoptr(GPtrArray) names = export_names(scope);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(int32_t));
    for (int32_t i = 0; i < (int32_t)paths->len && !ferror(out); i++) {
        double value = PROFILE_ROW(paths, path, i)->value;
        value = measure_is_time(scope->metric) ? round(value * 1e6) : value;
        g_array_set_size(stack, 0);
        for (int32_t at = i; value > 0 && at != PROFILE_NONE;
             at = PROFILE_ROW(paths, path, at)->parent)
            g_array_append_val(stack, PROFILE_ROW(paths, path, at)->function);
        for (guint depth = stack->len; depth-- > 0;) {
            char *name = names->pdata[g_array_index(stack, int32_t, depth)];
            fprintf(out, "%s%c", g_strdelimit(name, ";", ':'), depth ? ';' : ' ');
        }
        if (value > 0)
            fprintf(out, value == floor(value) ? "%.0f\n" : "%.6f\n", value);
    }
    return true;
}
