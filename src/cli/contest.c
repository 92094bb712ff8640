#include "cli/contest.h"

#include "profile/merge.h"
#include "record/clock.h"
#include "record/turns.h"
#include "report/text.h"

#include <math.h>

struct umpire {
    struct contest *contest;
    struct turns *turns;
    int32_t sides;
    GPtrArray *profiles;
    int64_t start_ns;
    int runs_done, runs_needed;
};

static double elapsed_s(const struct umpire *umpire)
{
    return clock_seconds(clock_now_ns() - umpire->start_ns);
}

/* The bar is full when the runs must end at the latest. It gives no hint of the result, or Ctrl-C
 * would be a look that the statistics have not allowed for. */
static void show_progress(const struct umpire *umpire, const char *stage, int32_t side)
{
    enum { WIDTH = 20 };
    const struct contest *contest = umpire->contest;
    if (!contest->shows_progress)
        return;
    double done = (double)umpire->runs_done / umpire->runs_needed;
    if (!contest->options.runs)
        done = fmin(done, elapsed_s(umpire) / contest->max_time_s);
    int filled = (int)(WIDTH * fmin(done, 1));
    g_autofree char *line =
        g_strdup_printf("tare: [%.*s%*s] %.0f s, %s: %s", filled, "####################",
                        WIDTH - filled, "", elapsed_s(umpire), stage, contest->commands[side]);
    g_autofree char *safe = text_escape(line);
    int width = MIN(style_for(stderr).width - 1, (int)g_utf8_strlen(safe, -1));
    for (*g_utf8_offset_to_pointer(safe, width) = 0; text_width(safe) >= style_for(stderr).width;)
        *g_utf8_offset_to_pointer(safe, --width) = 0;
    fprintf(stderr, "\r%s\033[K", safe);
}

static struct profile *run(struct umpire *umpire, const char *stage, int32_t side, bool counts,
                           GError **err)
{
    show_progress(umpire, stage, side);
    umpire->runs_done++;
    enum turn timed = umpire->contest->is_bare ? TURN_BARE : TURN_SAMPLED;
    return turns_run(umpire->turns, side, counts ? TURN_COUNTED : timed, err);
}

static void keep(struct umpire *umpire, int32_t side, const struct profile *profile)
{
    profile_append(umpire->profiles->pdata[side], profile);
}

/* Counting comes after the warm-up, so that it sees the work that is timed and not a cache being
 * filled. */
static bool prepare(struct umpire *umpire, GError **err)
{
    int warmups = umpire->contest->warmups;
    for (int i = 0; i < warmups + umpire->contest->options.counts; i++) {
        for (int32_t side = 0; side < umpire->sides; side++) {
            bool counts = i == warmups;
            g_autoptr(Profile) profile =
                run(umpire, counts ? "counting" : "warming up", side, counts, err);
            if (!profile)
                return false;
            if (counts)
                keep(umpire, side, profile);
        }
    }
    return true;
}

static GPtrArray *profiles_new(int32_t count)
{
    GPtrArray *profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_ptr_array_set_size(profiles, count);
    return profiles;
}

/* A misspelt thread should not cost all the rounds. */
static bool has_selection(const struct umpire *umpire, GError **err)
{
    for (int32_t side = 0; side < umpire->sides; side++) {
        g_autoptr(Scope) scope =
            scope_new(umpire->profiles->pdata[side], umpire->contest->selection, err);
        if (!scope) {
            g_prefix_error(err, "in %s: ", umpire->contest->commands[side]);
            return false;
        }
    }
    return true;
}

/* A round is kept only whole. */
static enum stop play_round(struct umpire *umpire, struct rounds *rounds, int number, GError **err)
{
    const struct contest *contest = umpire->contest;
    g_autofree char *stage = g_strdup_printf("round %d", number);
    g_autoptr(GPtrArray) profiles = profiles_new(umpire->sides);
    const int32_t *order = rounds_begin(rounds);
    for (int32_t i = 0; i < umpire->sides; i++) {
        profiles->pdata[order[i]] = run(umpire, stage, order[i], false, err);
        if (!profiles->pdata[order[i]])
            return STOP_INTERRUPTED;
    }
    double walls_s[COMPARISON_MAX_SIDES];
    for (int32_t side = 0; side < umpire->sides; side++) {
        const struct profile *profile = profiles->pdata[side];
        walls_s[side] = PROFILE_ROW(profile->runs, run, 0)->wall_s;
        keep(umpire, side, profile);
    }
    if (number == 1 && !has_selection(umpire, err))
        return STOP_INTERRUPTED;
    enum stop stop = rounds_end(rounds, walls_s, elapsed_s(umpire) >= contest->max_time_s);
    if (contest->options.runs)
        return number == contest->options.runs ? STOP_AS_PLANNED : STOP_NOT_YET;
    return stop;
}

/* Returns whether any round was completed. */
static bool play(struct umpire *umpire, GError **err)
{
    struct contest *contest = umpire->contest;
    g_autoptr(Rounds) rounds = rounds_new(umpire->sides, contest->gate, g_random_int());
    contest->design = (struct design){ .is_paired = true, STOP_NOT_YET };
    int number = 0;
    while (contest->design.stop == STOP_NOT_YET)
        contest->design.stop = play_round(umpire, rounds, ++number, err);
    return number > 1 || contest->design.stop != STOP_INTERRUPTED;
}

static void print_last_output(char *const *lines)
{
    if (lines)
        fputs("tare: the last output of the command was:\n", stderr);
    for (; lines && *lines; lines++) {
        g_autofree char *safe = text_escape(g_strchomp(*lines));
        fprintf(stderr, "  %s\n", safe);
    }
}

GPtrArray *contest_hold(struct contest *contest, GError **err)
{
    g_autoptr(Turns) turns = turns_new(contest->commands, &contest->options, err);
    if (!turns)
        return NULL;
    int32_t sides = (int32_t)g_strv_length(contest->commands);
    g_autoptr(GPtrArray) profiles = profiles_new(sides);
    for (int32_t side = 0; side < sides; side++)
        profiles->pdata[side] = profile_new();
    int rounds = contest->options.runs ? contest->options.runs : STOPPING_LEAST_ROUNDS;
    struct umpire umpire = {
        contest,        turns,
        sides,          profiles,
        clock_now_ns(), .runs_needed = sides * (contest->warmups + contest->options.counts + rounds)
    };
    bool has_rounds = prepare(&umpire, err) && play(&umpire, err);
    if (contest->shows_progress)
        fputs("\r\033[K", stderr);
    contest->stop_signal = turns_stop_signal(turns);
    if (*err)
        print_last_output(turns_last_output(turns));
    return has_rounds && !*err ? g_steal_pointer(&profiles) : NULL;
}
