/* session: every process of one run. Several threads work on it, each holding its lock. */
#pragma once

#include "channel/preload.h"
#include "record/collect/cpu/perf_ring.h"
#include "record/options.h"
#include "record/target/process.h"

struct session {
    GMutex lock;
    const struct record_options *options;
    struct settings settings;
    struct recording_page *page;
    int page_fd;
    struct stat program; /* The file that the user named. */

    struct module_table module_table;
    struct module_maps module_maps;
    struct recording recording;
    GPtrArray *processes;            /* By id; the first is the program. */
    GHashTable *live;                /* By pid. */
    GHashTable *unfollowed_programs; /* A set of names; see cutoffs.h. */
    struct perf_ring *perf;
    atomic_bool *timed_globs_used;
    int32_t rank_count;

    int64_t first_hold_ns; /* Before the program began, and so left out of its time. */
    int64_t later_holds_ns;
    /* Of the tare process, as the recording began. The program inherits that peak. */
    int64_t own_cpu_before_ns, own_peak_bytes;
};

struct session *session_new(const struct record_options *options, GError **err);
void session_free(struct session *session);

struct traced_process *session_process_of(const struct session *session, pid_t pid); /* Or NULL. */
/* The subject for what the process is running now, which may mean ending the one before. */
struct traced_process *session_meet(struct session *session, pid_t pid, const char *name);
/* Says what is lost by a process that cannot take the runtime. */
void session_note_unfit(struct session *session, const char *name, enum preload_fit fit);

void session_drain_perf(struct session *session);
void session_drain_events(struct session *session);
void session_answer(struct session *session);
void session_poll(struct session *session);
/* Forgets all that came before now. */
void session_reset(struct session *session);
