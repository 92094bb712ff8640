/* help: parses what a command prints for --help. The man pages and shell completion are generated
 * from this alone, so they cannot disagree with --help. */
#pragma once

#include "cli/commands.h"

struct help_row {
    char *term, *text; /* The text may be empty. */
};

/* A paragraph, or a heading and its indented rows. */
struct help_block {
    char *prose;   /* NULL in a block of rows. */
    char *heading; /* Without its colon. NULL in a paragraph. */
    GArray *rows;  /* struct help_row */
};

struct help_option {
    char letter; /* 0 if it has none. */
    char *name;  /* With its dashes. */
    char *value; /* Such as SECONDS; NULL if it takes none. */
    char *text;
};

typedef struct help {
    char *operands;  /* What follows the options in the line of usage. */
    GArray *options; /* struct help_option */
    GArray *blocks;  /* struct help_block: all the rest, in order. */
} Help;

/* Runs `command` with --help in a child process, and parses its output. */
struct help *help_of(const struct command *command, GError **err);
struct help *help_parse(const char *text);
void help_free(struct help *help);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Help, help_free)

/* Returns whether the block lists example commands, which its heading says. */
bool help_is_examples(const struct help_block *block);

#define HELP_ITEM(array, type, i) (&g_array_index(array, struct type, i))
