#include "cli/completion.h"

#include "cli/help.h"

#include <stdio.h>
#include <string.h>

/* What the capitals in --help stand for. */
static const struct {
    const char *placeholder, *kind;
} kinds[] = {
    { "PROFILE", "profiles" }, { "A", "profiles" },       { "B", "profiles" },
    { "FILE", "files" },       { "PATH", "files" },       { "PAGE", "files" },
    { "BINARY", "files" },     { "BASELINE", "files" },   { "FOLDER", "folders" },
    { "PID", "pids" },         { "COMMAND", "programs" },
};

static const char *kind_of(const char *placeholder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(placeholder, kinds[i].placeholder))
            return kinds[i].kind;
    return "words";
}

/* The option that a word names: of several letters, the last. NULL if there is none. */
static const struct help_option *find_option(const struct help *help, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (guint i = 0; i < help->options->len; i++) {
        const struct help_option *option = HELP_ITEM(help->options, help_option, i);
        if (name[1] == '-' ? g_str_equal(name, option->name)
                           : name[strlen(name) - 1] == option->letter)
            return option;
    }
    return NULL;
}

/* The values of a VIEW are the rows under "Views:". */
static void print_tabled_values(const struct help *help, const struct help_option *option)
{
    g_autofree char *plural = g_strconcat(option->value, "s", NULL);
    for (guint i = 0; i < help->blocks->len; i++) {
        const struct help_block *block = HELP_ITEM(help->blocks, help_block, i);
        if (!block->heading || g_ascii_strcasecmp(block->heading, plural) != 0)
            continue;
        for (guint j = 0; j < block->rows->len; j++) {
            const struct help_row *row = HELP_ITEM(block->rows, help_row, j);
            printf("%s\t%s\n", row->term, row->text);
        }
    }
}

/* Those of an option whose text reads like "text (default), json or csv". */
static void print_listed_values(const struct help_option *option)
{
    if (!g_regex_match_simple("^\\S+ \\(default\\)", option->text, 0, 0))
        return;
    g_auto(GStrv) items = g_regex_split_simple(" \\(default\\)|,? or |, ", option->text, 0, 0);
    for (char **item = items; *item; item++)
        if (**item && !strchr(*item, ' '))
            printf("%s\t\n", *item);
}

static void print_values(const struct help *help, const struct help_option *option)
{
    puts(option && option->value ? kind_of(option->value) : "words");
    if (option && option->value) {
        print_tabled_values(help, option);
        print_listed_values(option);
    }
}

static void print_options(const struct help *help)
{
    puts("words");
    for (guint i = 0; i < help->options->len; i++) {
        const struct help_option *option = HELP_ITEM(help->options, help_option, i);
        printf("%s\t%s\n", option->name, option->text);
    }
}

/* The placeholder of an operand, from 0, or NULL if the command takes no more. */
static char *find_operand(const struct help *help, guint index)
{
    g_autoptr(GRegex) option_or_sign = g_regex_new("-[-a-z]*[a-z] [A-Z]+|[^A-Z ]", 0, 0, NULL);
    g_autofree char *capitals =
        g_regex_replace_literal(option_or_sign, help->operands, -1, 0, "", 0, NULL);
    g_auto(GStrv) names = g_regex_split_simple(" +", g_strstrip(capitals), 0, 0);
    guint count = g_strv_length(names);
    if (index < count)
        return g_strdup(names[index]);
    return count && strstr(help->operands, "...") ? g_strdup(names[count - 1]) : NULL;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

/* The words start with the command's name. */
static void print_arguments(const struct help *help, char **words)
{
    guint last = g_strv_length(words) - 1, operand_count = 0;
    bool takes_options = true;
    for (guint i = 1; i <= last; i++) {
        const char *word = words[i];
        g_autofree char *operand = find_operand(help, operand_count);
        bool is_operand = !takes_options || !(is_option(word) || (i == last && *word == '-'));
        const struct help_option *option = is_operand ? NULL : find_option(help, word);
        if (is_operand && g_strcmp0(operand, "PROGRAM") == 0) {
            printf("command %u\n", i + 1);
            return;
        }
        if (i == last && is_operand && operand)
            puts(kind_of(operand));
        else if (i == last && !is_operand && strchr(word, '='))
            print_values(help, option);
        else if (i == last)
            print_options(help);
        else if (is_operand)
            operand_count++;
        else if (g_str_equal(word, "--"))
            takes_options = false;
        else if (option && option->value && !strchr(word, '=') && ++i == last)
            print_values(help, option);
    }
}

bool completion_print(char **words, const struct command *commands, size_t count, GError **err)
{
    for (size_t i = 0; words[1] && i < count; i++) {
        if (!g_str_equal(words[0], commands[i].name))
            continue;
        g_autoptr(Help) help = help_of(&commands[i], err);
        if (help)
            print_arguments(help, words);
        return help;
    }
    puts("words");
    if (!words[1] && *words[0] == '-')
        puts("--help\tList the commands\n--version\tPrint the version");
    for (size_t i = 0; !words[1] && i < count; i++)
        printf("%s\t%s\n", commands[i].name, commands[i].purpose);
    return true;
}
