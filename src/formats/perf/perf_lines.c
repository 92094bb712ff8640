#include "formats/perf/perf_lines.h"

#include "formats/tokenizer.h"
#include "profile/profile.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_START_BYTES = 160, PERIOD_WIDTH = 10 };

struct word {
    char *start, *end;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static struct word word_after(char *at)
{
    struct word word = { tokenizer_skip_blanks(at), NULL };
    for (word.end = word.start; *word.end && !is_blank(*word.end);)
        word.end++;
    return word;
}

static struct word word_before(const char *line, char *at)
{
    while (at > line && is_blank(at[-1]))
        at--;
    struct word word = { at, at };
    while (word.start > line && !is_blank(word.start[-1]))
        word.start--;
    return word;
}

static bool is_made_of(struct word word, const char *letters)
{
    return word.start < word.end && word.start + strspn(word.start, letters) >= word.end;
}

static char *take_digits(char *at, double *number)
{
    for (*number = 0; g_ascii_isdigit(*at); at++)
        *number = *number * 10 + (*at - '0');
    return at;
}

static bool take_whole(struct word word, double *number)
{
    return word.start < word.end && word.end - word.start <= 20 &&
           take_digits(word.start, number) == word.end;
}

static bool take_time(struct word word, double *time_s)
{
    double whole = 0, fraction = 0, unit = 1;
    char *point = take_digits(word.start, &whole);
    if (point == word.start || *point != '.' || take_digits(point + 1, &fraction) != word.end - 1)
        return false;
    while (++point < word.end - 1)
        unit *= 10;
    *time_s = whole + fraction / unit;
    return true;
}

static char *take_id(char *at, int32_t *id)
{
    double number = 0;
    char *digits = at + (*at == '-'), *end = take_digits(digits, &number);
    *id = digits > at || number > INT32_MAX ? PROFILE_NONE : (int32_t)number;
    return end > digits ? end : NULL;
}

static bool take_ids(struct word word, struct perf_heading *heading)
{
    int32_t pid = PROFILE_NONE, tid = PROFILE_NONE;
    char *end = take_id(word.start, &tid);
    if (end && *end == '/') {
        pid = tid;
        end = take_id(end + 1, &tid);
    }
    if (end != word.end)
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool is_event(struct word word)
{
    return word.end - word.start > 1 && word.end[-1] == ':' &&
           (g_ascii_isalpha(*word.start) || *word.start == '_');
}

/* Recognises the CPU number, the flags of -F +misc, and the date or time of -F +tod. */
static bool is_unused_field(struct word word)
{
    if (*word.start == '[')
        return is_made_of(word, "[]-0123456789");
    if (g_ascii_isdigit(*word.start))
        return word.end - word.start >= 8 && (word.start[4] == '-' || word.start[2] == ':');
    return is_made_of(word, "KUHGgMESp");
}

/* Reads the pid and tid backwards from `end`, because the command before them may contain blanks
 * and digits. Returns the end of the command. */
static char *take_thread(char *line, char *end, struct perf_heading *heading)
{
    struct word word = word_before(line, end);
    while (word.start > line && is_unused_field(word))
        word = word_before(line, word.start);
    return take_ids(word, heading) ? word_before(line, word.start).end : word.end;
}

static bool is_address(struct word word)
{
    char *at = word.start;
    while (g_ascii_isxdigit(*at))
        at++;
    return at == word.end && at > word.start;
}

/* A symbol such as "add" looks like a hexadecimal address too, but it is followed by a dso or by
 * nothing. */
static bool begins_frame(struct word word)
{
    const char *next = tokenizer_skip_blanks(word.end);
    return is_address(word) && *next && *next != '(';
}

static void take_after_time(char *at, struct perf_heading *heading)
{
    struct word word = word_after(at), next = word_after(word.end);
    double period = 0;
    if (take_whole(word, &period) && (is_event(next) || !*next.start || begins_frame(next))) {
        heading->period = period;
        word = next;
    }
    heading->rest = word.start;
    if (is_event(word)) {
        heading->event = word.start;
        heading->rest = tokenizer_skip_blanks(word.end);
        word.end[-1] = '\0';
    }
}

/* In a heading without a time, a single number before the event may be the tid or the period. It
 * is the period if it is padded to that field's width. */
static char *take_before_event(char *line, struct word event, struct perf_heading *heading)
{
    struct word last = word_before(line, event.start), before = word_before(line, last.start);
    double period = 0;
    char *command_end = NULL;
    if (take_whole(last, &period)) {
        command_end = take_thread(line, last.start, heading);
        if (heading->tid != PROFILE_NONE || last.end - before.end > PERIOD_WIDTH)
            heading->period = period;
    }
    if (isnan(heading->period))
        command_end = take_thread(line, event.start, heading);
    if (isnan(heading->period) && heading->tid == PROFILE_NONE)
        return NULL;
    heading->event = event.start;
    heading->rest = tokenizer_skip_blanks(event.end);
    event.end[-1] = '\0';
    return command_end;
}

/* Finds the next word that ends in a colon, if there is one near the start of the line. */
static bool find_label(char *line, struct word *word)
{
    for (char *at = word->end; (at = strchr(at, ':')) && at - line < LONGEST_START_BYTES;)
        if (!*++at || is_blank(*at)) {
            *word = word_before(line, at);
            return true;
        }
    return false;
}

bool perf_take_heading(char *line, bool needs_time, struct perf_heading *heading)
{
    *heading = (struct perf_heading){ NULL, NULL, PROFILE_NONE, PROFILE_NONE, NAN, NAN, NULL };
    char *command_end = NULL;
    line = tokenizer_skip_blanks(line);
    for (struct word word = { line, line }; !command_end && find_label(line, &word);)
        if (take_time(word, &heading->time_s)) {
            command_end = take_thread(line, word.start, heading);
            take_after_time(word.end, heading);
        }
    for (struct word word = { line, line }; !command_end && !needs_time && find_label(line, &word);)
        command_end = is_event(word) ? take_before_event(line, word, heading) : NULL;
    if (command_end && command_end > line) {
        *command_end = '\0';
        heading->command = line;
    }
    return command_end;
}

/* A symbol may hold parentheses, and so may a dso, as in "(/tmp/a (deleted))". */
static char *find_last_dso(char *start, char *end)
{
    if (end[-1] != ')')
        return NULL;
    int depth = 0;
    for (char *at = end - 1; at >= start; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return is_blank(at[-1]) ? at : NULL;
    }
    return NULL;
}

/* Finds a dso that is not at the end of the line. There it is recognised only as a path, or a
 * name in square brackets. */
static char *find_first_dso(char *at)
{
    while ((at = strchr(at, '(')) && !(is_blank(at[-1]) && (at[1] == '/' || at[1] == '[')))
        at++;
    return at;
}

static char *find_closing(char *at)
{
    for (int depth = 0; (at = strpbrk(at, "()")); at++)
        if ((depth += *at == '(' ? 1 : -1) == 0)
            break;
    return at;
}

/* Ends the symbol before its "+0x...", and returns that offset or PROFILE_NONE. */
static int64_t cut_symbol(char *symbol, char *end)
{
    while (end > symbol && is_blank(end[-1]))
        end--;
    char *offset = end;
    while (offset > symbol && g_ascii_isxdigit(offset[-1]))
        offset--;
    bool has_offset = offset - symbol > 3 && memcmp(offset - 3, "+0x", 3) == 0;
    int64_t value = has_offset ? (int64_t)(strtoull(offset, NULL, 16) & INT64_MAX) : PROFILE_NONE;
    *(has_offset ? offset - 3 : end) = '\0';
    return value;
}

bool perf_take_frame(char *line, struct perf_frame *frame)
{
    char *at = tokenizer_skip_blanks(line), *start = at;
    uint64_t addr = 0;
    for (; g_ascii_isxdigit(*at); at++)
        addr = addr << 4 | (uint64_t)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
    if (at == start || !is_blank(*at))
        return false;
    char *symbol = tokenizer_skip_blanks(at), *end = strchr(symbol, '\0');
    char *dso = find_last_dso(symbol, end);
    bool may_be_word = at - start < 8 && start + strcspn(start, "0123456789") > at;
    if (!dso && (may_be_word || find_first_dso(symbol)))
        return false;
    if (dso)
        end[-1] = '\0';
    int64_t offset = cut_symbol(symbol, dso ? dso : end);
    bool is_inlined = dso && strcmp(dso + 1, "inlined") == 0;
    *frame = (struct perf_frame){ addr, *symbol ? symbol : "[unknown]",
                                  dso && !is_inlined ? dso + 1 : NULL, is_inlined, offset };
    return true;
}

bool perf_take_own_frame(char *rest, struct perf_frame *frame)
{
    struct word address = word_after(rest);
    if (is_address(address) && begins_frame(word_after(address.end)))
        address = word_after(address.end);
    if (!is_address(address))
        return false;
    char *dso = find_first_dso(address.end), *end = dso ? find_closing(dso) : NULL;
    if (end && begins_frame(word_after(end + 1))) {
        address = word_after(end + 1);
        dso = find_first_dso(address.end);
        end = dso ? find_closing(dso) : NULL;
    }
    if (end)
        end[1] = '\0';
    else if (!dso && ((end = strstr(rest, " ilen:")) || (end = strstr(rest, " insn:"))))
        *end = '\0';
    return perf_take_frame(address.start, frame);
}

bool perf_take_source(char *line, const char **file, uint32_t *number, bool *is_inlined)
{
    static const char mark[] = " (inlined)";
    line = tokenizer_skip_blanks(line);
    *is_inlined = g_str_has_suffix(line, mark);
    char *end = strchr(line, '\0') - (*is_inlined ? strlen(mark) : 0), *digits = end;
    if (word_after(line).end != end)
        return false;
    while (digits > line && g_ascii_isdigit(digits[-1]))
        digits--;
    *file = NULL;
    if (digits == line || digits == end || digits[-1] != ':')
        return end > line && end[-1] == ']' && strchr(line, '['); /* As in libc.so.6[2724a]. */
    *number = (uint32_t)MIN(strtoull(digits, NULL, 10), INT32_MAX);
    digits[-1] = '\0';
    *file = *number && !g_str_equal(line, "??") ? line : NULL;
    return true;
}
