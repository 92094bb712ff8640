#include "record/collect/heap/heap_frames.h"

#include "binary/functions/symtab.h"
#include "record/target/module.h"

/* The program may be waiting, so symbols are read only for a module that exports that operator. */
static bool is_in_operator_new(const struct unwind_frame *frame)
{
    struct binary *binary = ((const struct module_file *)frame->owner)->binary;
    const struct symbol *function =
        binary && binary_export(binary, "_Znwm") ? symtab_at(symtab_of(binary), frame->addr) : NULL;
    return function && function->name &&
           (g_str_has_prefix(function->name, "_Znwm") || g_str_has_prefix(function->name, "_Znam"));
}

void heap_frames_trim(GArray *frames)
{
    guint count = 0;
    for (; count < frames->len; count++) {
        const struct unwind_frame *frame = &g_array_index(frames, struct unwind_frame, count);
        if (!((const struct module_file *)frame->owner)->is_runtime && !is_in_operator_new(frame))
            break;
    }
    g_array_remove_range(frames, 0, count);
}
