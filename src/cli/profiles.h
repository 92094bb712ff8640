/* profiles: the options by which a command chooses a profile, and the part of it to use. */
#pragma once

#include "analysis/scope.h"

#define PROFILES_HELP                                                                              \
    "A PROFILE is a .tare file, a job's folder of them, or a file of gprof, TAU (also a\n"         \
    "folder), perf script, callgrind, pprof or folded stacks. It may be gzipped, and - is\n"       \
    "standard input.\n"

/* Text is taken as file names are, so that its bytes arrive unchanged in any locale. */
typedef struct choice {
    char *rank, *thread, *metric, *part, *binary;
    char **paths;
    gboolean inlines;
} Choice;

// clang-format off
#define CHOICE_ENTRIES(choice)                                                                     \
    { "metric", 0, 0, G_OPTION_ARG_FILENAME, &(choice).metric,                                     \
      "cpu (default), runnable, blocked, wall, or another that the profile has", "NAME" },         \
    { "rank", 0, 0, G_OPTION_ARG_FILENAME, &(choice).rank, "Only this rank", "N" },                \
    { "thread", 0, 0, G_OPTION_ARG_FILENAME, &(choice).thread,                                     \
      "Only threads with this id or name", "THREAD" },                                             \
    { "inlines", 0, 0, G_OPTION_ARG_NONE, &(choice).inlines,                                       \
      "Give inlined code rows of its own", NULL },                                                 \
    { "part", 0, 0, G_OPTION_ARG_FILENAME, &(choice).part,                                         \
      "Read the Nth profile in a text, or the Nth job in a folder", "N" },                                 \
    { "binary", 0, 0, G_OPTION_ARG_FILENAME, &(choice).binary,                                     \
      "The program that a gmon.out belongs to", "FILE" },                                          \
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(choice).paths, NULL, \
      "[PROFILE...]" }
// clang-format on

void choice_clear(struct choice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

/* The name of the newest .tare file in the current folder, but for one, which may be NULL. */
char *profiles_find_newest(const char *except, GError **err);
/* Without a path, loads the newest .tare in the current folder, and of several makes one. The
 * selection borrows the choice's texts. */
struct profile *profiles_load(const struct choice *choice, struct selection *selection,
                              GError **err);
