#include "base/secret_names.h"

#include <glib.h>
#include <string.h>

enum { MAX_NAME_BYTES = 100, MIN_SECRET_DIGITS = 6, MIN_TOKEN_BYTES = 16 };

const struct password_option password_options[] = {
    { .program = "curl", .option = "-u", .has_user = true },
    { .program = "curl", .option = "-U", .has_user = true },
    { .program = "curl", .option = "--user", .has_user = true },
    { .program = "curl", .option = "--proxy-user", .has_user = true },
    { .program = "mysql*", .option = "-p", .is_attached = true },
    { .program = "mariadb*", .option = "-p", .is_attached = true },
    { .program = "7z*", .option = "-p", .is_attached = true },
    { .program = "mongo*", .option = "-p" },
    { .program = "sshpass", .option = "-p" },
    { .program = "login", .option = "-p" }, /* A subcommand of docker, podman, helm, oc and az. */
    { .program = "redis-*", .option = "-a" },
    { .program = "valkey-*", .option = "-a" },
    { .program = "zip", .option = "-P" },
    { .program = "unzip", .option = "-P" },
    { .program = "sqlcmd", .option = "-P" },
    { .program = "ipmitool", .option = "-P" },
    { .program = "ldap*", .option = "-w" },
    { 0 },
};

static bool ends_with_any(const char *text, const char *const *endings)
{
    for (; *endings; endings++)
        if (g_str_has_suffix(text, *endings))
            return true;
    return false;
}

/* Whether `name`, which is in lower case, mentions a secret but does not hold one. Examples are the
 * switch --no-password, the quantity --max-token, and a language model's --eos-token. */
static bool is_about_a_secret(const char *name)
{
    static const char *const first_words[] = { "no",      "ask",  "prompt", "use",     "with",
                                               "without", "show", "enable", "disable", "skip",
                                               "max",     "min",  "num",    NULL };
    static const char *const before_token[] = { "per", "bos", "eos",  "pad",  "unk",   "sep",
                                                "cls", "end", "mask", "stop", "start", NULL };
    g_auto(GStrv) words = g_strsplit_set(name + strspn(name, "-"), "-_.", -1);
    guint count = g_strv_length(words);
    return count > 1 && (g_strv_contains(first_words, words[0]) ||
                         (g_str_equal(words[count - 1], "token") &&
                          g_strv_contains(before_token, words[count - 2])));
}

enum secrecy secrecy_of_name(struct slice name)
{
    /* These are matched against the end of the name, ignoring all but its letters. That covers
     * PGPASSWORD and -Ddb.password. */
    static const char *const passwords[] = { "password",  "passwd",  "passphrase",  "storepass",
                                             "keypass",   "sshpass", "requirepass", "dbpass",
                                             "proxypass", NULL };
    static const char *const likely[] = { "token",         "secret",     "apikey",
                                          "accesskey",     "secretkey",  "privatekey",
                                          "accountkey",    "authkey",    "masterkey",
                                          "encryptionkey", "licensekey", "secretkeybase",
                                          "authorization", "cookie",     NULL };
    /* These must be in upper case. In lower case they would also match compiler passes and
     * folders. */
    static const char *const variables[] = { "_PASS", "_PWD", "_AUTH", NULL };
    static const char *const whole_names[] = { "pass", "pwd", NULL };

    if (name.length > MAX_NAME_BYTES)
        return SECRECY_NONE;
    char exact[MAX_NAME_BYTES + 1] = "", lower[MAX_NAME_BYTES + 1] = "";
    char letters[MAX_NAME_BYTES + 1] = "";
    for (size_t i = 0, count = 0; i < name.length; i++) {
        exact[i] = name.start[i];
        lower[i] = g_ascii_tolower(exact[i]);
        if (g_ascii_isalpha(exact[i]))
            letters[count++] = lower[i];
    }
    bool is_password = ends_with_any(letters, passwords);
    bool is_likely = ends_with_any(letters, likely) || ends_with_any(exact, variables) ||
                     g_strv_contains(whole_names, letters);
    if ((!is_password && !is_likely) || is_about_a_secret(lower))
        return SECRECY_NONE;
    return is_password ? SECRECY_PASSWORD : SECRECY_LIKELY;
}

/* A key in base64 may start with a slash too, but it has capitals and no dot. */
static bool is_path(const char *value)
{
    return g_str_has_prefix(value, "./") || g_str_has_prefix(value, "../") ||
           g_str_has_prefix(value, "~/") ||
           (*value == '/' && (strchr(value, '.') || !strpbrk(value, G_CSET_A_2_Z)));
}

bool secrecy_covers(enum secrecy secrecy, struct slice value)
{
    static const char *const switches[] = { "",   "0",  "1",   "true", "false", "yes",
                                            "no", "on", "off", "none", NULL };
    if (secrecy == SECRECY_NONE)
        return false;
    g_autofree char *text = g_strndup(value.start, value.length),
                    *lower = g_ascii_strdown(text, -1);
    if (g_strv_contains(switches, lower))
        return false;
    bool is_small_number = value.length < MIN_SECRET_DIGITS && !text[strspn(text, "0123456789.")];
    return secrecy == SECRECY_PASSWORD || !(is_small_number || is_path(text));
}

size_t secret_token_at(const char *text, size_t *prefix_length)
{
    static const char *const prefixes[] = {
        "ghp_",
        "gho_",
        "ghs_",
        "ghu_",
        "ghr_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "xoxp-",
        "hf_",
        "npm_",
        "AIza",
        "sk-",
        "sk_live_",
        /* Every JSON Web Token starts with this. */
        "sk_test_",
        "rk_live_",
        "pypi-",
        "ya29.",
        "hvs.",
        "eyJ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (*text != *prefixes[i] || strncmp(text, prefixes[i], strlen(prefixes[i])) != 0)
            continue;
        *prefix_length = strlen(prefixes[i]);
        /* A random token changes from lower to upper case far more often than an ordinary name
         * does. */
        const char *body = text + *prefix_length;
        size_t length = strspn(body, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."), switches = 0;
        for (size_t at = 1; at < length; at++)
            switches += g_ascii_isupper(body[at]) && g_ascii_isalnum(body[at - 1]) &&
                        !g_ascii_isupper(body[at - 1]);
        if (length >= MIN_TOKEN_BYTES && switches >= 3)
            return *prefix_length + length;
    }
    return 0;
}
