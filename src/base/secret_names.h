/* secret_names: the names, options and prefixes that mark a value as a secret. secrets.c uses them
 * to search a command. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Part of a longer string. It is not NUL-terminated. */
struct slice {
    const char *start;
    size_t length;
};

enum secrecy {
    SECRECY_NONE,
    SECRECY_LIKELY, /* A name such as "token", whose value may also be a small number or a path. */
    SECRECY_PASSWORD,
};

/* Returns how likely `name` is to introduce a secret. It is the name of an option, variable, header
 * or key, such as --db-password or GITHUB_TOKEN. */
enum secrecy secrecy_of_name(struct slice name);
/* Whether `value` should be masked when its name has this `secrecy`. Values such as "true" never
 * are. */
bool secrecy_covers(enum secrecy secrecy, struct slice value);

/* If `text` starts with a token of a well-known service, returns the token's length, and otherwise
 * 0. For a token, it sets `prefix_length` to the length of the part that only names the service,
 * such as "ghp_". */
size_t secret_token_at(const char *text, size_t *prefix_length);

/* An option that takes a password only in certain programs, such as mysql's -p. */
struct password_option {
    const char *program; /* A glob for the program's name, or for a subcommand. */
    const char *option;
    bool is_attached; /* The password must be in the same word as the option, as in -pSECRET. */
    bool has_user;    /* The value is USER:PASSWORD. */
};

/* The known options. The list ends with an entry whose `program` is NULL. */
extern const struct password_option password_options[];
