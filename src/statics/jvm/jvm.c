#include "statics/jvm/jvm.h"

#include "statics/jvm/fields.h"
#include "statics/jvm/input.h"

bool jvm_recognises(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && jvm_input_sniff((const uint8_t *)g_mapped_file_get_contents(file),
                                   g_mapped_file_get_length(file));
}

bool jvm_audit(const char *path, struct audit *audit, GError **err)
{
    g_autoptr(JvmProgram) program = jvm_program_new();
    return jvm_input_read(path, program, audit, err) && jvm_fields_audit(program, audit, err);
}
