/* Debian's jars, against the JDK's own disassembler. */
#include "jvm-made.h"

#include "statics/jvm/input.h"
#include "statics/jvm/operands.h"

struct jar {
    const char *path, *package;
    unsigned variables;
};

static const struct jar jars[] = {
    { "/usr/share/java/commons-cli.jar", "libcommons-cli-java", 8 },
    { "/usr/share/java/log4j-1.2.jar", "liblog4j1.2-java", 70 },
    { "/usr/share/java/commons-io.jar", "libcommons-io-java", 0 },
};

static bool skipped_without_jar(const struct jar *jar)
{
    g_autofree char *reason = g_strconcat(jar->package, " is not installed", NULL);
    bool is_absent = !g_file_test(jar->path, G_FILE_TEST_EXISTS);
    if (is_absent)
        g_test_skip(reason);
    return is_absent;
}

static void test_agrees_with_javap(const void *data)
{
    const struct jar *jar = data;
    if (skipped_without_jar(jar) || skipped_without("javap") || skipped_without("jar"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Audit) audit = audit_of(scratch, jar->path);
    g_autoptr(GString) ours = g_string_new(NULL);
    unsigned variables = 0;
    for (unsigned i = 0; i < audit->entries->len; i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        variables += entry->class == AUDIT_MUTABLE;
        g_string_append_printf(ours, "field %s %s %s\n", entry->name,
                               entry->class == AUDIT_MUTABLE ? "variable" : "final", entry->type);
        for (unsigned n = 0; n < entry->writers->len; n++) {
            struct audit_writer writer = g_array_index(entry->writers, struct audit_writer, n);
            if (!writer.changes_contents) /* javap shows only the assignments. */
                g_string_append_printf(ours, "store %s %u %s\n", writer.name, writer.line,
                                       strrchr(entry->name, '.') + 1);
        }
    }
    g_assert_cmpuint(variables, ==, jar->variables);
    save_bytes(scratch, "ours", ours->str, ours->len);
    scratch_run(
        scratch,
        "jar xf %s && find . -name '*.class' | xargs javap -J-XX:TieredStopAtLevel=1 -p -c -l |"
        "awk -f \"$TESTS/programs/statics-jvm/javap.awk\" | sort -u >theirs &&"
        "test -s theirs && sort ours | diff theirs -",
        jar->path);
}

/* A wrong figure for what any instruction pops or pushes would upset this. */
static void test_stacks_balance(const void *data)
{
    const struct jar *jar = data;
    if (skipped_without_jar(jar))
        return;
    g_autoptr(Audit) audit = audit_new();
    g_autoptr(JvmProgram) program = jvm_program_new();
    g_assert_true(jvm_input_read(jar->path, program, audit, NULL));
    unsigned returns = 0;
    for (unsigned c = 0; c < program->classes->len; c++) {
        const struct class_file *class = ((struct jvm_class *)program->classes->pdata[c])->file;
        for (unsigned m = 0; m < class->method_count; m++) {
            if (!class->methods[m].code)
                continue;
            g_autoptr(Bytecode) code = bytecode_read(class, &class->methods[m], NULL);
            g_autoptr(Operands) operands = operands_trace(code);
            for (const struct jvm_instruction *at = code->instructions;
                 at < code->instructions + code->count; at++) {
                bool is_return = at->opcode > OP_LOOKUPSWITCH && at->opcode <= OP_RETURN;
                if (is_return)
                    g_assert_cmpuint(operands_at(operands, at, at->pops).count, ==, 0);
                if (is_return && at->pops && at->opcode != OP_ARETURN)
                    g_assert_cmpuint(operands_first(operands, at).count, >, 0);
                returns += is_return;
            }
        }
    }
    g_assert_cmpuint(returns, >, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const struct jar *jar = jars; jar < jars + G_N_ELEMENTS(jars); jar++) {
        g_autofree char *agrees = g_strconcat("/agrees-with-javap/", jar->package, NULL);
        g_autofree char *balance = g_strconcat("/stacks-balance/", jar->package, NULL);
        g_test_add_data_func(agrees, jar, test_agrees_with_javap);
        g_test_add_data_func(balance, jar, test_stacks_balance);
    }
    return g_test_run();
}
