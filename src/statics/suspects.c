#include "statics/suspects.h"

/* What the profile could not tell, for the notes. */
struct doubts {
    bool has_found_a_writer;
    bool lacks_counts, lacks_jvm_counts;
};

/* The threads that ran any of several writers. */
struct thread_set {
    GArray *threads; /* May hold repeats. */
    bool may_be_more;
};

static void add_threads(struct thread_set *set, const GArray *threads, bool is_exact)
{
    g_array_append_vals(set->threads, threads->data, threads->len);
    set->may_be_more |= !is_exact;
}

static struct audit_threads count_of(const struct runners *runners, struct thread_set set)
{
    int count = runners_count_in_process(runners, set.threads);
    return (struct audit_threads){ count == 0 && set.may_be_more ? AUDIT_UNKNOWN : count,
                                   count > 0 && set.may_be_more };
}

static const struct function_runners *
runners_of_writer(struct runners *runners, const struct audit_writer *writer, struct doubts *doubts)
{
    const char *name = writer->host ? writer->host : writer->name;
    const struct function_runners *ran = runners_of(
        runners, (struct function_ref){ writer->origin, writer->symbol ? writer->symbol : name,
                                        writer->addr });
    doubts->has_found_a_writer |= ran->is_in_profile || ran->match == MATCH_BY_ADDRESS;
    /* An absent module and another build have notes of their own. */
    if (!ran->is_exact && ran->match != MATCH_ABSENT && ran->match != MATCH_OTHER_BUILD)
        *(writer->is_jvm ? &doubts->lacks_jvm_counts : &doubts->lacks_counts) = true;
    return ran;
}

static void judge(struct runners *runners, struct audit_entry *entry, struct doubts *doubts)
{
    g_autoptr(GArray) all_threads = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) unprotected_threads = g_array_new(false, false, sizeof(int32_t));
    struct thread_set all = { .threads = all_threads },
                      unprotected = { .threads = unprotected_threads };
    bool is_written = audit_concern(entry) >= CONCERN_PROTECTED;
    for (guint i = 0; i < entry->writers->len; i++) {
        struct audit_writer *writer = audit_writer(entry, i);
        const struct function_runners *ran = runners_of_writer(runners, writer, doubts);
        writer->threads = count_of(runners, (struct thread_set){ ran->threads, !ran->is_exact });
        if (!is_written || (!writer->only_takes_address && !writer->is_startup))
            add_threads(&all, ran->threads, ran->is_exact);
        if (audit_is_unprotected(writer))
            add_threads(&unprotected,
                        writer->unprotected_runners ? writer->unprotected_runners : ran->threads,
                        ran->is_exact);
    }
    entry->threads = count_of(runners, all);
    entry->unprotected_threads = count_of(runners, unprotected);
    entry->is_suspect = entry->class <= AUDIT_REFERENCE && entry->unprotected_threads.count > 1;
}

static void note_doubts(struct doubts doubts, struct audit *audit)
{
    if (doubts.lacks_counts && !doubts.has_found_a_writer)
        audit_note(audit, "The profile names none of the writers. It may be of another program.");
    if (doubts.lacks_counts)
        audit_note(audit,
                   "The profile has no call counts for some writers, so suspects may be missed. To "
                   "count calls in more modules, use 'tare run --count-in GLOB'.");
    if (doubts.lacks_jvm_counts)
        audit_note(
            audit,
            "A JVM method is seen only in samples, so one that is brief, interpreted or inlined is "
            "missed. For samples to name methods, run java with -XX:+UnlockDiagnosticVMOptions "
            "-XX:+DumpPerfMapAtExit. Add -XX:-Inline to see more of them.");
}

void suspects_find(struct audit *audit, struct runners *runners)
{
    struct doubts doubts = { 0 };
    for (guint i = 0; i < audit->entries->len; i++) {
        struct audit_entry *entry = audit->entries->pdata[i];
        if (!entry->has_unknown_writers)
            judge(runners, entry, &doubts);
        struct audit_threads threads = entry->unprotected_threads;
        audit->may_miss_suspects |= entry->class <= AUDIT_REFERENCE &&
                                    (threads.count == AUDIT_UNKNOWN || threads.may_be_more) &&
                                    (entry->class == AUDIT_MUTABLE || entry->writers->len > 0);
    }
    for (guint i = 0; i < audit->libraries->len; i++)
        audit->may_miss_suspects |=
            g_array_index(audit->libraries, struct audit_library, i).status >= LIBRARY_NOT_FOUND;
    note_doubts(doubts, audit);
    audit->has_profile = true;
}
