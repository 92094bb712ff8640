/* A command is a list of words, and a word may itself be a command, as after `sh -c` or `ssh HOST`.
 * So each word is searched for secrets, and then split as a shell would split it and searched
 * again.
 *
 * Splitting removes quotes, so each byte of a word points to a flag for the byte of the original
 * text that it came from. Finding a secret sets those flags. At the end, each stretch of flagged
 * bytes in the original is replaced, which leaves the user's quoting as it was. */
#include "base/secrets.h"

#include "base/secret_names.h"

#include <glib.h>
#include <string.h>

#define MASK "***"
#define BLANKS " \t\r\n"
#define OPERATORS ";&|()<>`"

enum { MAX_NESTING = 4, MIN_USER_TOKEN_BYTES = 20 };

struct word {
    GString *text;
    /* For each byte of `text`, a pointer to the bool that says whether to mask it. */
    GPtrArray *flags;
    bool starts_command; /* It is the first word of a line, or follows a shell operator. */
};

static void word_clear(void *data)
{
    struct word *word = data;
    g_string_free(word->text, true);
    g_ptr_array_unref(word->flags);
}

static GArray *words_new(void)
{
    GArray *words = g_array_new(false, false, sizeof(struct word));
    g_array_set_clear_func(words, word_clear);
    return words;
}

static struct word *word_at(const GArray *words, guint index)
{
    return &g_array_index(words, struct word, index);
}

static struct word *add_word(GArray *words, bool starts_command)
{
    struct word word = { g_string_new(NULL), g_ptr_array_new(), starts_command };
    g_array_append_val(words, word);
    return word_at(words, words->len - 1);
}

static void add_byte(struct word *word, char byte, bool *flag)
{
    g_string_append_c(word->text, byte);
    g_ptr_array_add(word->flags, flag);
}

/* Unlike g_shell_parse_argv, this tells where each byte came from, and accepts an open quote. */
static GArray *split(const struct word *line)
{
    GArray *words = words_new();
    struct word *word = NULL;
    bool starts_command = true;
    char quote = '\0';
    const char *text = line->text->str;
    for (size_t i = 0; text[i]; i++) {
        if (!quote && strchr(BLANKS OPERATORS, text[i])) {
            starts_command |= strchr("\n" OPERATORS, text[i]) != NULL;
            word = NULL;
            continue;
        }
        if (!word)
            word = add_word(words, starts_command);
        starts_command = false;
        if (quote ? text[i] == quote : text[i] == '\'' || text[i] == '"') {
            quote = (char)(quote ? '\0' : text[i]);
            continue;
        }
        if (text[i] == '\\' && text[i + 1] && quote != '\'')
            i++;
        add_byte(word, text[i], line->flags->pdata[i]);
    }
    return words;
}

/* Flags `secret`, a part of `word`, for masking. Quotes and backslashes inside it are masked
 * too. */
static void hide(const struct word *word, struct slice secret)
{
    if (secret.length == 0)
        return;
    size_t first = (size_t)(secret.start - word->text->str);
    bool *start = word->flags->pdata[first], *last = word->flags->pdata[first + secret.length - 1];
    memset(start, true, (size_t)(last - start) + 1);
}

static struct slice rest_from(const char *start)
{
    return (struct slice){ start, strlen(start) };
}

static struct slice up_to(const char *start, const char *delimiters)
{
    return (struct slice){ start, strcspn(start, delimiters) };
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

static bool is_one_of(struct slice name, const char *const *names)
{
    for (; *names; names++)
        if (strlen(*names) == name.length &&
            g_ascii_strncasecmp(name.start, *names, name.length) == 0)
            return true;
    return false;
}

/* Hides the password in SCHEME://USER:PASSWORD@HOST, and the user if that looks like a token. */
static void hide_in_url(const struct word *word, const char *authority)
{
    struct slice part = up_to(authority, "/\"'" BLANKS);
    const char *end = memrchr(part.start, '@', part.length);
    if (!end)
        return;
    const char *colon = memchr(authority, ':', (size_t)(end - authority));
    size_t user_bytes = (size_t)((colon ? colon : end) - authority);
    if (colon)
        hide(word, (struct slice){ colon + 1, (size_t)(end - colon - 1) });
    if (user_bytes >= MIN_USER_TOKEN_BYTES &&
        strspn(authority, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS) == user_bytes)
        hide(word, (struct slice){ authority, user_bytes });
}

/* Returns the value that starts at `text`, inside a longer word. It ends at its closing quote, or
 * else at one of `delimiters`. */
static struct slice inner_value(const char *text, const char *delimiters)
{
    bool is_quoted = *text == '"' || *text == '\'';
    return is_quoted ? up_to(text + 1, (char[]){ *text, '\0' }) : up_to(text, delimiters);
}

/* Returns the secret that follows `name` in `word`, or an empty slice. `leads` says that only other
 * names come before this one, as in --env=TOKEN=..., and the value is then the whole rest of the
 * word. */
static struct slice value_of(const struct word *word, struct slice name, bool leads)
{
    static const char *const query_keys[] = { "key", "sig", "signature", "X-Amz-Signature", NULL };
    static const char *const tight_names[] = { "Authorization", "X-Api-Key", "pass", NULL };
    const char *after = name.start + name.length;
    struct slice value = { 0 };
    if (*after == '=') {
        value = leads ? rest_from(after + 1) : inner_value(after + 1, "&;\"'" BLANKS);
        if (name.start > word->text->str && strchr("?&", name.start[-1]) &&
            is_one_of(name, query_keys))
            return value;
    } else if (*after == '"' && after[1] == ':') { /* A key in JSON. */
        const char *start = after + 2 + strspn(after + 2, BLANKS);
        value = *start == '"' ? inner_value(start, "") : value;
    } else if (*after == ':' && (after[1] == ' ' || (leads && is_one_of(name, tight_names)))) {
        /* An HTTP header. Without the space, the text is usually an image's tag or a build
         * target. */
        value = inner_value(after + 1 + strspn(after + 1, " "), "\"'\r\n");
    }
    return value.length && secrecy_covers(secrecy_of_name(name), value) ? value
                                                                        : (struct slice){ 0 };
}

/* Searches one word, without regard to its neighbours. If `is_script`, the word holds several
 * commands, so no value extends to its end. */
static void search_word(const struct word *word, bool is_script)
{
    const char *key = strstr(word->text->str, "PRIVATE KEY-----");
    if (key)
        hide(word, rest_from(key + strlen("PRIVATE KEY-----")));
    bool leads = !is_script;
    for (const char *at = word->text->str; *at;) {
        struct slice name = { at, 0 };
        while (is_name_byte(at[name.length]))
            name.length++;
        size_t prefix_length = 0, token_length = secret_token_at(at, &prefix_length);
        if (token_length)
            hide(word, (struct slice){ at + prefix_length, token_length - prefix_length });
        struct slice secret = name.length ? value_of(word, name, leads) : (struct slice){ 0 };
        hide(word, secret);
        at = secret.length ? secret.start + secret.length : at + name.length;
        if (strncmp(at, "://", strlen("://")) == 0)
            hide_in_url(word, at + strlen("://"));
        leads &= *at == '=';
        at += *at != '\0';
    }
}

/* If the word at `index` is `option`, hides its password and returns true. */
static bool hide_option(const GArray *words, guint index, const struct password_option *option)
{
    const struct word *word = word_at(words, index);
    if (!g_str_has_prefix(word->text->str, option->option))
        return false;
    const char *value = word->text->str + strlen(option->option);
    if (*value && g_str_has_prefix(option->option, "--"))
        return false;
    if (!*value && !option->is_attached && index + 1 < words->len) {
        word = word_at(words, index + 1);
        value = word->text->str;
    }
    const char *colon = strchr(value, ':');
    if (!option->has_user || colon)
        hide(word, rest_from(option->has_user ? colon + 1 : value));
    return true;
}

/* The program need not be the first word, since it may follow sudo, env or `docker exec NAME`. Only
 * the option's first use is the program's own, as in `sshpass -p SECRET ssh -p 22`. */
static void search_password_options(const GArray *words)
{
    for (const struct password_option *option = password_options; option->program; option++) {
        bool is_in_program = false;
        for (guint i = 0; i < words->len; i++) {
            const char *text = word_at(words, i)->text->str, *slash = strrchr(text, '/');
            const char *name = slash ? slash + 1 : text;
            is_in_program &= !word_at(words, i)->starts_command;
            if (is_in_program)
                is_in_program = !hide_option(words, i, option);
            else if (*name == *option->program && !strchr(name, '.'))
                is_in_program = g_pattern_match_simple(option->program, name) &&
                                (i == 0 || *word_at(words, i - 1)->text->str != '-');
        }
    }
}

/* Whether the word is the value in `--password VALUE` or `config set password VALUE`. */
static bool follows_secret_name(const GArray *words, guint index)
{
    const struct word *word = word_at(words, index);
    if (index == 0 || word->starts_command || *word->text->str == '-')
        return false;
    const char *name = word_at(words, index - 1)->text->str;
    bool is_setting = index > 1 && g_str_equal(word_at(words, index - 2)->text->str, "set");
    return (*name == '-' || is_setting) && !strchr(name, '=') &&
           secrecy_covers(secrecy_of_name(rest_from(name)), rest_from(word->text->str));
}

/* Whether the word follows something like `sh -c` or `bash -o pipefail -ec`. */
static bool is_shell_script(const GArray *words, guint index)
{
    enum { MAX_SHELL_OPTIONS = 6 };
    const char *option = index > 0 ? word_at(words, index - 1)->text->str : "";
    if (*option != '-' || !g_str_has_suffix(option, "c"))
        return false;
    for (guint i = index - MIN(index, MAX_SHELL_OPTIONS + 1); i < index; i++)
        if (g_str_has_suffix(word_at(words, i)->text->str, "sh"))
            return *word_at(words, index)->text->str != '-';
    return false;
}

static void search_words(const GArray *words, int depth)
{
    search_password_options(words);
    for (guint i = 0; i < words->len; i++) {
        const struct word *word = word_at(words, i);
        if (follows_secret_name(words, i))
            hide(word, rest_from(word->text->str));
        search_word(word, is_shell_script(words, i));
        if (depth < MAX_NESTING && strpbrk(word->text->str, BLANKS)) {
            g_autoptr(GArray) inner = split(word);
            search_words(inner, depth + 1);
        }
    }
}

/* Adds `text`, a part of the original input, as a word. `flags` has an element for each of its
 * bytes. */
static const struct word *add_original(GArray *words, const char *text, bool *flags)
{
    struct word *word = add_word(words, false);
    for (size_t i = 0; text[i]; i++)
        add_byte(word, text[i], &flags[i]);
    return word;
}

static char *masked(const struct word *original)
{
    GString *text = g_string_new(NULL);
    bool was_hidden = false;
    for (size_t i = 0; i < original->text->len; i++) {
        bool is_hidden = *(bool *)original->flags->pdata[i];
        if (!is_hidden)
            g_string_append_c(text, original->text->str[i]);
        else if (!was_hidden)
            g_string_append(text, MASK);
        was_hidden = is_hidden;
    }
    return g_string_free(text, false);
}

char **secrets_mask_arguments(char *const *argv)
{
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) words = words_new();
    for (guint i = 0; argv[i]; i++) {
        g_ptr_array_add(flags, g_new0(bool, strlen(argv[i])));
        add_original(words, argv[i], flags->pdata[i]);
    }
    search_words(words, 0);
    char **result = g_new0(char *, words->len + 1);
    for (guint i = 0; i < words->len; i++)
        result[i] = masked(word_at(words, i));
    return result;
}

char *secrets_mask_line(const char *line)
{
    g_autofree bool *flags = g_new0(bool, strlen(line));
    g_autoptr(GArray) originals = words_new();
    const struct word *original = add_original(originals, line, flags);
    g_autoptr(GArray) words = split(original);
    search_words(words, 0);
    return masked(original);
}
