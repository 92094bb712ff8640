/* judge: the verdicts on whether JVM objects can change, and the state that is shared while they
 * are worked out. One verdict often depends on others, sometimes in a circle, so the judge
 * remembers each and limits the depth. values.h and mutators.h hold the rules. */
#pragma once

#include "statics/jvm/known_classes.h"
#include "statics/jvm/method_body.h"
#include "statics/jvm/uses.h"

/* A verdict on the objects that a field, a call or an instruction can give. */
struct jvm_value {
    enum jvm_nature nature; /* Never one of the two kinds of view. */
    /* A few words that explain an unknown or unsafe nature, or that warn about the elements of an
     * unmodifiable container. They live as long as the judge, and may be NULL. */
    const char *reason;
    bool is_null;  /* The value is always null. */
    bool is_fresh; /* The object was just created, so no other field is known to share it. */
};

static const struct jvm_value unknown = { .nature = NATURE_UNKNOWN };
static const struct jvm_value immutable = { .nature = NATURE_IMMUTABLE };

typedef struct jvm_judge {
    struct jvm_program *program;
    const struct jvm_uses *uses;
    GHashTable *verdicts; /* Maps a field, method, class or instruction to its jvm_value. */
    GHashTable *bodies;   /* Maps a method to its jvm_body. */
    GStringChunk *reasons;
    unsigned depth; /* How many verdicts are being worked out, one inside another. */
} JvmJudge;

/* `program` and `uses` must outlive the judge. */
struct jvm_judge *jvm_judge_new(struct jvm_program *program, const struct jvm_uses *uses);
void jvm_judge_free(struct jvm_judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmJudge, jvm_judge_free)

/* Returns the verdict that is stored under `key`, and calls `work` on `item` if there is none
 * yet. A verdict that depends on itself, or that is nested too deeply, is unknown at that point. */
struct jvm_value jvm_judge_once(struct jvm_judge *judge, const void *key, const void *item,
                                struct jvm_value (*work)(struct jvm_judge *, const void *));
/* Returns the decoded body of a method that has code. It lives as long as the judge. */
const struct jvm_body *jvm_judge_body(struct jvm_judge *judge, const struct jvm_member *method);
/* Returns a verdict with a formatted reason, in which class names have dots for slashes. */
struct jvm_value jvm_because(struct jvm_judge *judge, enum jvm_nature nature, const char *format,
                             ...) G_GNUC_PRINTF(3, 4);

/* Whether the object itself cannot change. An unmodifiable container counts. */
bool jvm_is_immutable(struct jvm_value value);
/* Returns the verdict that more needs review. Unknown ranks just below what is surely unsafe. */
struct jvm_value jvm_worse(struct jvm_value a, struct jvm_value b);
