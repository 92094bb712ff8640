#include "record/collect/calls/missed_calls.h"

static bool lies_in(const struct watchers *watchers, int32_t site, const struct image *image)
{
    return calltree_site_image(watchers->tree.sites.keys[site]) == image->id;
}

static void drop_rows(const struct watchers *watchers, const struct image *image,
                      struct ledger *ledger)
{
    struct count *counts = (void *)ledger->counts->data;
    struct arc *arcs = (void *)ledger->arcs->data;
    guint count_rows = 0, arc_rows = 0;
    for (guint i = 0; i < ledger->counts->len; i++)
        if (!lies_in(watchers, counts[i].function, image))
            counts[count_rows++] = counts[i];
    for (guint i = 0; i < ledger->arcs->len; i++)
        if (!lies_in(watchers, arcs[i].callee, image))
            arcs[arc_rows++] = arcs[i];
    g_array_set_size(ledger->counts, count_rows);
    g_array_set_size(ledger->arcs, arc_rows);
}

void shortfalls_mark(struct watchers *watchers, struct image *image, const char *reason,
                     struct ledger *copy)
{
    if (image->is_counted) {
        drop_rows(watchers, image, &watchers->ledger);
        if (copy)
            drop_rows(watchers, image, copy);
    }
    image->is_counted = false;
    if (!image->not_counted)
        image->not_counted = reason;
}

const char *shortfalls_withdrawal_text(uint32_t withdrawal)
{
    static const char *const texts[WITHDRAWAL_KINDS] = {
        [WITHDRAWAL_CODE_CHANGED] = "the program set out to change that code, so tare restored it",
        [WITHDRAWAL_CODE_REMAPPED] = "the program dropped or remapped that code",
        [WITHDRAWAL_GOT_CHANGED] = "the program set out to rewrite its GOT",
        [WITHDRAWAL_MEMORY_FILE] = "the program opened /proc/self/mem, through which it can "
                                   "change its code",
        [WITHDRAWAL_GS_BASE] = "the program uses the GS base, which the counters need",
        [WITHDRAWAL_HOOK_LOST] = "the program changed code that tare had hooked",
        [WITHDRAWAL_UNSEEN_INSTRUCTION] = "the program has an instruction that tare must see, and "
                                          "could not intercept",
        [WITHDRAWAL_LOST_THREAD] =
            "a thread or process shared the counters of the one that started it",
    };
    return withdrawal < WITHDRAWAL_KINDS ? texts[withdrawal]
                                         : "the program wrote over tare's memory";
}

/* The reason that holds for every module of the process, or NULL. troubles.c has the notes. */
static const char *common_reason(const struct subject *subject)
{
    uint32_t troubles = subject->shared->page->troubles;
    if (subject->is_damaged)
        return shortfalls_withdrawal_text(WITHDRAWAL_KINDS);
    if (troubles & TROUBLE_LOST_THREAD)
        return shortfalls_withdrawal_text(WITHDRAWAL_LOST_THREAD);
    if (troubles & TROUBLE_LOST_FORK)
        return "a forked process could not be followed";
    if (troubles & TROUBLE_LOST_CHILD)
        return "a program that could not be followed may have run the same code";
    return troubles & TROUBLE_UNFINISHED_START ? "a process began before tare had set it up" : NULL;
}

void shortfalls_settle(const struct subject *subject, struct ledger *ledger)
{
    const char *common = subject->shared ? common_reason(subject) : NULL;
    for (guint i = 0; subject->shared && i < subject->counter_blocks->len; i++) {
        struct image *image = g_array_index(subject->counter_blocks, struct counter_block, i).image;
        const char *own = shortfalls_withdrawal_text(subject->shared->page->withdrawals[i]);
        if (common || own)
            shortfalls_mark(subject->watchers, image, common ? common : own, ledger);
        if (own && !common)
            ledger_note(ledger, "partly-counted", "Calls in %s are unknown, because %s.",
                        image_name(image), own);
    }
}
