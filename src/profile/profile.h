/* profile: the one model. Readers and the recorder fill it; reports and writers see nothing else.
 *
 * It is a set of tables whose rows refer to each other by index. Strings belong to the profile
 * (see profile_text) and are valid UTF-8. Unknown is NULL for a string, NAN for a quantity, 0 for
 * a line and PROFILE_NONE for anything else. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { PROFILE_NONE = -1 };

/* The measures that tare's own code refers to by name. profile/measures.c describes them. */
#define MEASURE_CPU "cpu"
#define MEASURE_RUNNABLE "runnable"
#define MEASURE_BLOCKED "blocked"
#define MEASURE_COUNTING "counting"
#define MEASURE_GPU "gpu"
#define MEASURE_CRITICAL "critical"
#define MEASURE_GUESSED "guessed"

/* One execution of the command. */
struct run {
    const char *command; /* Its arguments, quoted as for a shell. */
    const char *host;
    double started_unix_s;
    const char *ending; /* "exit", "signal", or "unfinished" while the program was still running. */
    int32_t exit_status;             /* As a shell gives it: 128+N after signal N. */
    double wall_s, user_s, system_s; /* Without tare's work before a process begins. */
    int64_t peak_bytes;              /* The program's own, in its largest process. */
    int64_t tare_bytes;  /* The estimate of what tare added to that, which is left out. */
    const char *sampler; /* "timer" or "perf"; NULL if nothing could sample. */
    int64_t lost_samples, cut_stacks; /* Of CPU samples. */
    double overhead_s;                /* The estimate of tare's part in the user and system time. */
    double recorder_s; /* Tare's CPU time besides: in its own process, and in setting up others. */
    double held_s;     /* How long the program's processes waited for tare, within the wall time. */
    double count_cost_s; /* The estimate for one counted call. */
    double clock_cost_s; /* What timing one call costs, which the timings leave out. */
    bool has_arcs;
    bool gives_counts, gives_times; /* Which of its figures reports should use. */
    const char *origin;             /* The other tool whose file this is; NULL for tare. */
    bool is_flat; /* It has no stacks: every node is a root, and totals are stated. */
    /* If each rank was recorded by a tare of its own: a digest of what their launcher calls the
     * job. Some launchers call every job the same. */
    const char *job;
    int32_t rank_count; /* As launched, though the profile may lack some. */
};

/* One program image: an exec starts another with the same pid. */
struct process {
    int32_t run, rank, pid;
    int32_t parent; /* The process that forked it, or that it replaced. */
    const char *name, *command;
    const char *ending; /* As for a run, or "exec"; NULL if nobody saw it end. */
    int32_t exit_status;
    /* In a job: where its rank was recorded, and from when. Its threads' times count from then. */
    const char *host;
    double recorded_unix_s;
};

struct thread {
    int32_t process, tid;
    const char *name;
    double start_s;                              /* From the start of the run. */
    double wall_s, cpu_s, runnable_s, blocked_s; /* The last three add up to the first. */
    bool counted;                                /* If not, its calls are unknown. */
    /* How much of its CPU time may be misplaced, since it kept step with the kernel's tick. */
    double biased_s;
};

struct module {
    const char *path, *build_id;
    bool is_system;          /* It lies in the system's library folders, and is not the program. */
    bool is_stripped;        /* Only exported functions have names. */
    const char *not_counted; /* Why none of its functions is counted, as a clause. */
    int32_t functions, counted_functions; /* Including those that never ran. */
};

enum function_kind {
    FUNCTION_REAL,
    FUNCTION_INLINED,
    FUNCTION_UNNAMED, /* No symbol covers it, and its name is module+offset. */
    FUNCTION_MARKER,  /* No code of the host: one of the names below, or work on a GPU. */
};

#define MARKER_CUT "[cut stack]"       /* The root of a stack whose outer frames are unknown. */
#define MARKER_RECURSION "[recursion]" /* Repeated frames left out of a very deep stack. */
#define MARKER_UNSAMPLED "[unsampled]" /* Time that the kernel accounted and no sample saw. */
#define MARKER_TARE "[tare]"           /* Time in tare's own runtime. */
#define MARKER_EXIT "[exit]"           /* The kernel's time in ending a process. */

/* Only functions that were seen, called or refused by the patcher have a row. */
struct function {
    const char *name;   /* Demangled. */
    const char *symbol; /* As linked. */
    int32_t module;
    int64_t addr;
    const char *file;
    uint32_t line;
    const char *group;
    enum function_kind kind;
    bool counted;            /* If so, a thread without a count for it made no call. */
    const char *not_counted; /* Why not, as a clause, where its module's functions are counted. */
    /* The demangled names of the other functions that a compiler or linker folded into this code,
     * one on each line. Empty if none was found, and NULL if the profile's maker did not look. */
    const char *aliases;
};

/* The call tree, shared by all threads. A parent comes before its children, and an inlined
 * function is a child of the one that it was inlined into. */
struct node {
    int32_t parent, function;
    const char *file; /* The line being run, or the call that leads on. */
    uint32_t line;
};

/* How the amounts of different processes and runs combine. Within a process they always add up. */
enum measure_combine {
    COMBINE_SUM, /* Processes add up, and several runs give their mean. */
    COMBINE_MAX, /* The process with the largest total stands for all, as for a peak of memory. */
};
extern const char *const measure_combine_names[]; /* "sum" and "max", then NULL. */

/* Something that is attributed to stacks, such as CPU time or allocated bytes. Reports work from
 * this description alone. See profile/measures.h. */
struct measure {
    const char *name;  /* As --metric takes it. */
    const char *unit;  /* See base/units.h. */
    const char *label; /* As a sentence has it: "2.41 s of CPU time". */
    /* The name of a metric that already includes these amounts, or NULL. */
    const char *part_of;
    enum measure_combine combine;
    bool is_sampled;  /* Its division among stacks is estimated from each cost's `samples`. */
    bool is_internal; /* It only serves tare's own calculations, and is not offered as a metric. */
};

/* Says that a run recorded a measure, so that a stack without a cost had none of it. In any other
 * run the measure is unknown. */
struct run_measure {
    int32_t run, measure;
};

enum wait_kind { WAIT_LOCK, WAIT_SLEEP, WAIT_IO, WAIT_JOIN, WAIT_GPU, WAIT_OTHER };
extern const char *const wait_kind_names[]; /* "lock" and so on, then NULL. */

/* The calls of two waits that only the critical path has: for a core, and in a loop on a CPU. */
#define WAIT_CALL_CORE "a core"
#define WAIT_CALL_SPINNING "spinning"

struct wait {
    enum wait_kind kind;
    const char *call;   /* The system call, or what a futex is used as, such as "mutex". */
    const char *object; /* A variable, a path, "pipe 3", "thread 1234" and the like. */
    /* For a lock: the thread that held it meanwhile, that thread's stack, and its own wait, which
     * is an earlier row, or none while it was running. */
    int32_t holder, holder_node, holder_wait;
};

#define WAIT_WITHOUT_HOLDER(kind, call, object)                                                    \
    ((struct wait){ kind, call, object, PROFILE_NONE, PROFILE_NONE, PROFILE_NONE })

/* What a thread spent with a node on top of its stack. Its costs in CPU, runnable and blocked
 * time add up to the times in its struct thread. */
struct cost {
    int32_t thread, node, measure;
    int32_t wait; /* For blocked time. */
    double value;
    int64_t samples;
};

struct count {
    int32_t thread, function;
    int64_t calls;
};

/* The arcs into a function add up to its count. The caller may be unknown, or not counted. */
struct arc {
    int32_t thread, caller, callee;
    int64_t calls;
};

/* What a file without stacks says of a function in a thread, or with a caller, of one arc. Rows
 * of the same subject add up. A function's self amount is in the costs too. */
struct stated {
    int32_t thread, measure, function, caller;
    double self, total, child_calls;
};

/* The wall time of a function's calls that returned. Deviations are of these n calls, not an
 * estimate for others. Self time leaves out timed callees. */
struct timing {
    int32_t thread, function;
    int64_t n;
    double mean_s, stddev_s, min_s, max_s, self_mean_s, self_stddev_s;
};

/* So many of a timing's calls took from low_s to high_s. Those of different timings may overlap. */
struct bucket {
    int32_t timing;
    double low_s, high_s;
    int64_t n;
};

/* A stretch of code that the program has named with tare.h. Its place is that of its first use. */
struct zone {
    const char *name, *group, *file;
    uint32_t line;
};

/* The tree of zones, shared by all threads. A parent comes before its children. A zone inside
 * itself has no path of its own, so none is on a path twice. */
struct zone_path {
    int32_t parent, zone;
};

/* Wall time, in which recursion counts once. Self time leaves out the zones inside. */
struct zone_cost {
    int32_t thread, path;
    int64_t calls;
    double self_s, total_s;
};

/* The same over all its paths; a thread may have several rows for one zone. Calls count where they
 * begin, and the n of the spread (as of a timing) where they end. */
struct zone_time {
    int32_t thread, zone;
    int64_t calls;
    int64_t
        displaced; /* Ended on another thread or out of order, so all their time is self time. */
    double self_s, total_s;
    double clock_cost_s; /* Of one call, which these times leave out. */
    int64_t n;
    double mean_s, stddev_s, min_s, max_s, self_mean_s, self_stddev_s;
};

/* A static probe that was asked for. */
struct probe {
    const char *name;   /* PROVIDER:NAME */
    bool is_recorded;   /* At one of its sites at least. If not, its hits are unknown. */
    const char *missed; /* Why a site was not, as a clause. */
};

struct probe_hits {
    int32_t thread, probe;
    int64_t hits;
};

/* A value that the program reports, or an argument of the probe of this name. */
struct quantity {
    const char *name;
    int32_t argument; /* From 0; none for a value. */
    bool is_address;
    const char *file;
    uint32_t line;
};

struct observation {
    int32_t thread, quantity;
    int64_t n;
    int64_t left_out; /* Not among the n: infinite, not a number, or unreadable. */
    double mean, stddev, min, max;
};

/* A device, as one process knows it. */
struct gpu_device {
    int32_t process;
    const char *interface; /* "CUDA" or "OpenCL" */
    int32_t number;
    const char *name;
    double busy_s; /* With any of the process's work in progress. */
};

/* Work on a device, then calls on the host. */
enum gpu_kind {
    GPU_KIND_KERNEL,
    GPU_KIND_COPY,
    GPU_KIND_FILL,
    GPU_KIND_START_UP,
    GPU_KIND_ALLOCATION,
    GPU_KIND_LAUNCH,
    GPU_KIND_WAIT,
};
extern const char *const gpu_kind_names[]; /* "kernel" and so on, then NULL. */

/* Work of one name and shape that a thread has launched from one stack, or its calls from there. */
struct gpu_activity {
    int32_t thread, node;
    enum gpu_kind kind;
    const char *name;
    int32_t device, stream;   /* A call has neither. */
    const char *grid, *block; /* Such as "64x64". */
    int64_t calls, untimed, bytes;
    bool is_partial; /* The recording began or ended during each, and has only its part. */
    int64_t n;       /* Timed records, of which one may stand for a batch of copies. */
    double mean_s, stddev_s, min_s, max_s;
};

enum track_kind {
    TRACK_SAMPLES, /* Each event is the CPU time that a sample stands for, ending as it was taken.
                    */
    TRACK_WAITS,   /* Their ends are right to a few milliseconds. */
    TRACK_CALLS,
    TRACK_ZONES,
    TRACK_VALUES,
    TRACK_PROBES,
    TRACK_GPU,
    TRACK_LAUNCHES, /* Each event lasts from a launch until its work starts. */
};

/* The timeline: a thread's events of one kind and about one thing. Its chunks hold them. */
struct track {
    int32_t thread;
    enum track_kind kind;
    int32_t node, wait, function, zone, quantity, probe, activity; /* Those that its kind has. */
    bool is_unfinished;    /* Its events were still going on when the thread was last seen. */
    double tick_s;         /* Tick 0 is the start of the run. */
    int64_t dropped;       /* The events that came after it had reached its share of the limit, */
    double dropped_from_s; /* and when the first of those ended. */
};

struct blob {
    const char *bytes;
    size_t size_bytes;
};

struct chunk {
    int32_t track;
    int64_t n;
    struct blob events; /* See profile/events.h. */
};

/* A source file, as it was during the run. */
struct source_file {
    const char *file;
    const char *digest; /* See base/source_text.h. */
    bool is_newer;      /* Than the binary, so its lines may already have moved. */
};

/* Something that the reader should know in order to trust the figures. */
struct note {
    const char *topic; /* A fixed word for scripts, such as "tick-bias". */
    const char *text;  /* Whole sentences, with the cure if there is one. */
};

typedef struct profile {
    GArray *runs, *processes, *threads, *modules, *functions, *nodes;
    GArray *measures; /* The first is the default. */
    GArray *run_measures;
    GArray *waits, *costs, *counts, *arcs, *timings, *buckets, *notes;
    GArray *stated;
    GArray *zones, *zone_paths, *zone_costs, *zone_times;
    GArray *zone_buckets; /* Of struct bucket, whose timing is a zone_time. */
    GArray *probes, *probe_hits, *quantities, *observations;
    GArray *gpu_devices, *gpu_activities;
    GArray *gpu_buckets; /* Of struct bucket, whose timing is a gpu_activity. */
    GArray *tracks, *chunks;
    GArray *sources;
    GStringChunk *strings;
} Profile;

struct profile *profile_new(void);
void profile_free(struct profile *profile); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The profile's one copy of text, so that equal strings are equal pointers. Accepts NULL, and
 * replaces bytes that are not UTF-8. */
const char *profile_text(struct profile *profile, const char *text);
struct blob profile_blob(struct profile *profile, struct blob blob); /* Its own copy. */
/* Returns the name of the tool that took the profile, or NULL if tare recorded it. */
const char *profile_origin(const struct profile *profile);
const struct process *profile_process_of(const struct profile *profile, int32_t thread);
/* NULL unless it has a name of its own, rather than its process's. */
const char *profile_thread_name(const struct profile *profile, int32_t thread);
/* "thread NAME", "the main thread of NAME" or "thread TID". The caller frees it. */
char *profile_thread_label(const struct profile *profile, int32_t thread);
/* Returns the function's aliases as a list, which may be empty. The caller frees it. */
GStrv profile_aliases(const struct function *function);
/* Appends a row to one of the tables and returns its index. */
int32_t profile_add(GArray *table, const void *row);

/* The row at an index: PROFILE_ROW(profile->nodes, node, i)->parent. */
#define PROFILE_ROW(table, type, index) (&g_array_index(table, struct type, index))
