#include "patch/counting.h"

#include "base/fail.h"
#include "patch/draft.h"

struct plan *counting_plan(struct binary *binary G_GNUC_UNUSED,
                           const struct counting_options *options G_GNUC_UNUSED, GError **err)
{
    return fail(err, "counting needs x86-64");
}

const struct counted_function *counting_functions(const struct plan *plan, size_t *count)
{
    *count = plan->parts[PART_FUNCTIONS]->len;
    return (const struct counted_function *)plan->parts[PART_FUNCTIONS]->data;
}

const char *counting_refusal_text(uint32_t refusal G_GNUC_UNUSED)
{
    return "counting needs x86-64";
}
