/* formats: the files of other tools. Each is one row of the table. */
#pragma once

#include "analysis/scope.h"
#include "formats/intake.h"
#include "formats/source.h"

#include <stdio.h>

struct read_options {
    int part;           /* From 1; 0 if none was asked for. */
    const char *binary; /* For a gmon.out. May be NULL. */
};

struct reading {
    const char *path;
    struct read_options options;
    struct source *source;
    struct intake *intake;
    int part_count;
    int64_t faulty_line; /* If a failure is not about the last line that was read. */
    bool has_ended;      /* So a failure is about no line. */
};

typedef bool format_sniffer(const char *head, size_t size_bytes);
typedef bool format_reader(struct reading *reading, GError **err);
/* Write errors are left in the stream. */
typedef bool format_writer(FILE *out, const struct scope *scope, GError **err);

/* How a written file tells what a function takes with its callees. */
enum format_totals { TOTALS_STATED, TOTALS_BY_ARCS, TOTALS_BY_STACKS };

struct format {
    const char *name;
    const char *title; /* "read from ..." */
    format_sniffer *sniff;
    format_reader *read;
    const char *purpose, *drops; /* Of what it writes. */
    format_writer *write;
    bool (*write_folder)(const char *folder, const struct scope *scope, GError **err);
    enum format_totals totals;
    bool needs_seconds, is_binary;
};

extern const struct format formats[]; /* Ends at one without a name. */

/* One that can be written. The name may be NULL. */
const struct format *formats_find(const char *name, GError **err);
/* Any profile: a .tare file too, or a folder of those or of TAU's. */
struct profile *formats_load(const char *path, struct read_options options, GError **err);
/* Several of one tool as one, up to a NULL. Whatever is given twice counts once. */
struct profile *formats_gather(char *const *paths, struct read_options options, GError **err);
/* As this format, whatever it looks like. */
struct profile *formats_read(const struct format *format, const char *path,
                             struct read_options options, GError **err);

format_sniffer callgrind_sniff, folded_sniff, gmon_sniff, gprof_sniff, perf_script_sniff,
    pprof_sniff, tau_sniff, tau_dump_sniff, tau_table_sniff;
format_reader callgrind_read, folded_read, gmon_read, gprof_read, perf_script_read, pprof_read,
    tau_read, tau_dump_read, tau_table_read;
format_writer callgrind_write, folded_write, gprof_write, perfetto_write, pprof_write,
    tau_dump_write;
struct profile *tau_read_folder(const char *folder, GError **err);
/* Whether these are profile.N.C.T files of one folder, which can be read as one profile. */
bool tau_are_files_of_one_run(char *const *paths);
struct profile *tau_read_files(char *const *paths, GError **err);
bool tau_write_folder(const char *folder, const struct scope *scope, GError **err);

#define GPROF_SCOPE "gprof sees only the program's own code: no libraries, and no waiting."
