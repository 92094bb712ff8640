#include "cli/completion.h"

#include "cli/help.h"

#include <stdio.h>
#include <string.h>

/* What kind of value each placeholder in --help stands for. */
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

/* Returns the option that `word` names, or NULL. In a group such as -qo, that is the last
 * letter's. */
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

/* Prints the values that the help lists in a table: for a VIEW, the rows under "Views:". */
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

/* Prints the values of an option whose text reads like "text (default), json or csv". */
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

/* Returns the placeholder of operand `index`, from 0, or NULL if the command takes no more. */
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

/* The parser's state after the complete words of a command line. */
struct position {
    guint operand_count;
    bool is_past_options;
    const struct help_option *awaiting_value;
};

static bool is_option(const struct position *position, const char *word)
{
    return !position->is_past_options && word[0] == '-';
}

static void pass_word(struct position *position, const struct help *help, const char *word)
{
    if (position->awaiting_value) {
        position->awaiting_value = NULL;
    } else if (!is_option(position, word) || g_str_equal(word, "-")) {
        position->operand_count++;
    } else if (g_str_equal(word, "--")) {
        position->is_past_options = true;
    } else if (!strchr(word, '=')) {
        const struct help_option *option = find_option(help, word);
        position->awaiting_value = option && option->value ? option : NULL;
    }
}

static bool starts_program(const struct position *position, const struct help *help,
                           const char *word)
{
    g_autofree char *operand = find_operand(help, position->operand_count);
    return !position->awaiting_value && !is_option(position, word) &&
           g_strcmp0(operand, "PROGRAM") == 0;
}

static void print_choices(const struct position *position, const struct help *help,
                          const char *typed)
{
    g_autofree char *operand = find_operand(help, position->operand_count);
    if (position->awaiting_value)
        print_values(help, position->awaiting_value);
    else if (is_option(position, typed) && strchr(typed, '='))
        print_values(help, find_option(help, typed));
    else if (is_option(position, typed) || !operand)
        print_options(help);
    else
        puts(kind_of(operand));
}

/* The words start with the command's name. */
static void print_arguments(const struct help *help, char **words)
{
    struct position position = { 0 };
    guint i = 1;
    while (words[i + 1] && !starts_program(&position, help, words[i]))
        pass_word(&position, help, words[i++]);
    if (starts_program(&position, help, words[i]))
        printf("command %u\n", i + 1);
    else
        print_choices(&position, help, words[i]);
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
