#include "statics/jvm/judge.h"

enum { MAX_DEPTH = 48 }; /* How deeply verdicts may be nested. */

struct jvm_value jvm_because(struct jvm_judge *judge, enum jvm_nature nature, const char *format,
                             ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdelimit(g_strdup_vprintf(format, arguments), "/", '.');
    va_end(arguments);
    return (struct jvm_value){ nature,
                               .reason = g_string_chunk_insert_const(judge->reasons, reason) };
}

bool jvm_is_immutable(struct jvm_value value)
{
    return value.nature == NATURE_IMMUTABLE || value.nature == NATURE_UNMODIFIABLE;
}

struct jvm_value jvm_worse(struct jvm_value a, struct jvm_value b)
{
    int rank_a = a.nature ? 2 * (int)a.nature : 2 * NATURE_COLLECTION - 1;
    int rank_b = b.nature ? 2 * (int)b.nature : 2 * NATURE_COLLECTION - 1;
    struct jvm_value value = a.is_null || rank_b > rank_a ? b : a;
    value.is_fresh = a.is_fresh && b.is_fresh;
    return value;
}

struct jvm_value jvm_judge_once(struct jvm_judge *judge, const void *key, const void *item,
                                struct jvm_value (*work)(struct jvm_judge *, const void *))
{
    struct jvm_value *verdict = g_hash_table_lookup(judge->verdicts, key);
    if (verdict || judge->depth == MAX_DEPTH)
        return verdict ? *verdict : unknown;
    verdict = g_memdup2(&unknown, sizeof unknown);
    g_hash_table_insert(judge->verdicts, (void *)key, verdict);
    judge->depth++;
    *verdict = work(judge, item);
    judge->depth--;
    return *verdict;
}

const struct jvm_body *jvm_judge_body(struct jvm_judge *judge, const struct jvm_member *method)
{
    struct jvm_body *body = g_hash_table_lookup(judge->bodies, method);
    if (!body) {
        body = jvm_body_new(method);
        g_hash_table_insert(judge->bodies, (void *)method, body);
    }
    return body;
}

struct jvm_judge *jvm_judge_new(struct jvm_program *program, const struct jvm_uses *uses)
{
    struct jvm_judge *judge = g_new(struct jvm_judge, 1);
    *judge = (struct jvm_judge){
        .program = program,
        .uses = uses,
        .verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .bodies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)jvm_body_free),
        .reasons = g_string_chunk_new(1 << 12),
    };
    return judge;
}

void jvm_judge_free(struct jvm_judge *judge)
{
    g_hash_table_unref(judge->verdicts);
    g_hash_table_unref(judge->bodies);
    g_string_chunk_free(judge->reasons);
    g_free(judge);
}
