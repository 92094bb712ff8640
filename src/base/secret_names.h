/* secret_names: what the secrets in a command are known by. secrets.c finds them in the text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A piece of a longer text. It has no terminating zero. */
struct slice {
    const char *start;
    size_t length;
};

enum secrecy {
    SECRECY_NONE,
    SECRECY_LIKELY, /* Such as "token", which may also name a small number or a file. */
    SECRECY_PASSWORD,
};

/* Judges the name of an option, variable, header or key, such as --db-password or GITHUB_TOKEN. */
enum secrecy secrecy_of_name(struct slice name);
/* Whether the value is a secret, when it is given under a name of that secrecy. */
bool secrecy_covers(enum secrecy secrecy, struct slice value);

/* If text starts with a token of a well-known service, returns that token's length, and otherwise
 * 0. *prefix_length is that of the part which only names the service. */
size_t secret_token_at(const char *text, size_t *prefix_length);

/* An option that takes a password only in certain programs, such as mysql's -p. */
struct password_option {
    const char *program; /* A glob for the program's name, or for a subcommand. */
    const char *option;
    bool is_attached; /* The password can only be in the option's own word. */
    bool has_user;    /* The value is USER:PASSWORD. */
};

extern const struct password_option password_options[]; /* Ends at one without a program. */
