/* session: every process of one run. Several threads work on it, each holding its lock. */
#pragma once

#include "channel/preload.h"
#include "record/collect/cpu/perf_ring.h"
#include "record/options.h"
#include "record/target/process.h"

struct recording {
    GMutex lock;
    const struct record_options *options;
    struct settings settings;
    struct recording_page *page;
    int page_fd;
    struct stat program; /* The file that the user named. */

    struct catalogue catalogue;
    struct layouts layouts;
    struct watchers watchers;
    GPtrArray *subjects;             /* By id; the first is the program. */
    GHashTable *live;                /* By pid. */
    GHashTable *unfollowed_programs; /* A set of names; see cutoffs.h. */
    struct perf *perf;
    atomic_bool *timed_globs_used;
    int32_t rank_count;

    int64_t first_hold_ns; /* Before the program began, and so left out of its time. */
    int64_t later_holds_ns;
    /* Of the tare process, as the recording began. The program inherits that peak. */
    int64_t own_cpu_before_ns, own_peak_bytes;
};

struct recording *recording_new(const struct record_options *options, GError **err);
void recording_free(struct recording *recording);

struct subject *recording_subject_of(const struct recording *recording, pid_t pid); /* Or NULL. */
/* The subject for what the process is running now, which may mean ending the one before. */
struct subject *recording_meet(struct recording *recording, pid_t pid, const char *name);
/* Says what is lost by a process that cannot take the runtime. */
void recording_note_unfit(struct recording *recording, const char *name, enum preload_fit fit);

void recording_drain_perf(struct recording *recording);
void recording_drain_events(struct recording *recording);
void recording_answer(struct recording *recording);
void recording_sweep(struct recording *recording);
/* Forgets all that came before now. */
void recording_restart(struct recording *recording);
