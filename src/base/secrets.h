/* secrets: masks the passwords and tokens in a command, before it is stored or shown.
 *
 * Each value that is plainly a secret becomes ***, and everything else is unchanged. A secret is
 * recognised by the name of its option or variable, by its position in a URL, or by a well-known
 * prefix. */
#pragma once

/* Returns a masked copy of a program's arguments, to be freed with g_strfreev. */
char **secrets_mask_arguments(char *const *argv);
/* Returns a masked copy of a shell command line, to be freed with g_free. */
char *secrets_mask_line(const char *line);
