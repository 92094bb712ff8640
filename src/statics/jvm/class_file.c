#include "statics/jvm/class_file.h"

void class_file_free(struct class_file *class)
{
    for (unsigned i = 0; i < class->method_count; i++) {
        g_clear_pointer(&class->methods[i].handlers, g_array_unref);
        g_clear_pointer(&class->methods[i].lines, g_array_unref);
    }
    g_free(class->interfaces);
    g_free(class->fields);
    g_free(class->methods);
    g_free(class->constants);
    g_string_chunk_free(class->storage);
    g_free(class);
}

unsigned class_file_line_at(const struct class_member *method, unsigned pc)
{
    unsigned low = 0, high = method->lines ? method->lines->len : 0;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(method->lines, struct class_line, middle).pc <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(method->lines, struct class_line, low - 1).line : 0;
}
