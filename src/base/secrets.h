/* secrets: masks the passwords and tokens in a command, before it is stored or shown.
 *
 * Each value that is plainly a secret becomes ***, and everything else stays as it is. A secret is
 * known by the name that it is given under, by its place in a URL, or by its own first letters. */
#pragma once

/* Returns a masked copy of a program's arguments, to be freed with g_strfreev. */
char **secrets_mask_arguments(char *const *argv);
/* Returns a masked copy of a line for a shell, to be freed with g_free. */
char *secrets_mask_line(const char *line);
