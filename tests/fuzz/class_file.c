/* A libFuzzer target for the reader of class files. Whatever loads is also audited, half the time
 * in two copies, as in a multi-release jar. scripts/fuzz runs it. */
#include "statics/jvm/class_reader.h"
#include "statics/jvm/fields.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    g_autoptr(JvmProgram) program = jvm_program_new();
    for (unsigned release = 0; release <= size_bytes % 2; release++) {
        struct class_file *class = class_file_read(bytes, size_bytes, NULL);
        if (!class)
            return 0;
        jvm_program_add(program, class, "C.class", release);
    }
    g_autoptr(Audit) audit = audit_new();
    jvm_fields_audit(program, audit, NULL);
    return 0;
}
