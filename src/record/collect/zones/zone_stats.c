#include "record/collect/zones/zone_stats.h"

#include "channel/abi.h"
#include "record/clock.h"
#include "record/collect/calls/timings.h"
#include "record/collect/zones/zone_buffers.h"

#include <math.h>

struct legend legend_new(void)
{
    return (struct legend){ g_array_new(false, true, sizeof(struct meaning)),
                            g_array_new(false, false, sizeof(struct unfinished_zone)) };
}

void legend_clear(struct legend *legend)
{
    g_array_unref(legend->meanings);
    g_array_unref(legend->unfinished);
}

static struct book_copy *read_book(const struct subject *subject, const struct watch *watch,
                                   size_t level)
{
    enum timing_clock clock = subject->shared->books.clock;
    struct book_moment moment = {
        timings_ticks_at(clock, watch->polled_ns),
        (uint64_t)(clock_seconds(clock_now_ns() - subject->start_ns) / timings_tick_s(clock)),
        subject->shared->page->slot_states[watch->slot] == SLOT_ENDED,
    };
    return book_copy_read(subject->shared, watch->page->books[level] - 1, moment);
}

void marks_restart(const struct subject *subject, struct watch *watch)
{
    for (size_t level = 0; subject->has_books && watch->page && level < BOOKS_PER_THREAD; level++)
        watch->books_before[level] = read_book(subject, watch, level);
}

struct settlement {
    const struct book_copy *book;
    struct glossary *glossary;
    struct legend *legend;
    struct ledger *ledger;
    int32_t thread;
    const char *process_name;
    struct timing_scale scale;
    double clock_cost_s;
};

static double seconds_of(const struct settlement *settlement, double parts)
{
    return fmax(parts, 0) / TIMING_TICK_PARTS * settlement->scale.tick_s;
}

static int32_t cut_path(const struct settlement *settlement)
{
    ledger_note(settlement->ledger, "zone-limit",
                "%s has more than %d paths in its tree of zones. The rest lie under " GLOSSARY_CUT
                "; each zone's own figures are right.",
                settlement->process_name, CUT_PATH - 1);
    return glossary_path(
        settlement->glossary, PROFILE_NONE,
        glossary_zone(settlement->glossary, &(struct label){ .name = GLOSSARY_CUT }));
}

/* What a label's paths add up to. */
struct sums {
    uint64_t calls;
    double self_parts, displaced_parts;
};

static void append_paths(const struct settlement *settlement, struct sums *sums)
{
    const struct book_copy *book = settlement->book;
    g_autofree int32_t *places = g_new(int32_t, book->paths->len);
    places[0] = PROFILE_NONE;
    for (uint32_t i = 1; i < book->paths->len; i++) {
        const struct path_row *path = book_copy_path(book, i);
        if (!path->label)
            continue;
        const struct label_row *row = book->labels->pdata[path->label];
        places[i] =
            glossary_path(settlement->glossary,
                          path->parent == CUT_PATH ? cut_path(settlement) : places[path->parent],
                          glossary_zone(settlement->glossary, &row->label));
        double displaced = (double)path->displaced_parts;
        struct zone_cost cost = { settlement->thread, places[i], (int64_t)path->calls,
                                  seconds_of(settlement, (double)path->self_parts + displaced),
                                  seconds_of(settlement, (double)path->total_parts + displaced) };
        cost.self_s = fmin(cost.self_s, cost.total_s);
        if (cost.calls || cost.total_s > 0)
            profile_add(settlement->ledger->zone_costs, &cost);
        sums[path->label].calls += path->calls;
        sums[path->label].self_parts += (double)path->self_parts;
        sums[path->label].displaced_parts += displaced;
    }
}

/* Returns the glossary's row for the label. */
static int32_t explain(const struct settlement *settlement, uint32_t number)
{
    const struct label *label =
        &((const struct label_row *)settlement->book->labels->pdata[number])->label;
    struct glossary *glossary = settlement->glossary;
    int32_t row = label->kind == LABEL_ZONE ? glossary_zone(glossary, label)
                  : label->kind == LABEL_VALUE
                      ? glossary_value(glossary, label)
                      : glossary_probe(glossary, label->is_rest ? GLOSSARY_REST : label->name);
    GArray *meanings = settlement->legend->meanings;
    g_array_set_size(meanings, MAX(meanings->len, number + 1));
    g_array_index(meanings, struct meaning, number) = (struct meaning){ label->kind, row };
    return row;
}

static bool append_zone(const struct settlement *settlement, const struct label_row *row,
                        int32_t zone, struct sums sums)
{
    struct ledger *ledger = settlement->ledger;
    struct timing calls;
    if (!timings_describe(&row->calls, settlement->scale, (int32_t)ledger->zone_times->len,
                          ledger->zone_buckets, &calls))
        return false;
    double total_s = seconds_of(settlement, (double)row->total_parts + sums.displaced_parts);
    double self_s = seconds_of(settlement, sums.self_parts + sums.displaced_parts);
    if (sums.calls == 0 && calls.n == 0 && total_s == 0)
        return true;
    profile_add(ledger->zone_times,
                &(struct zone_time){ settlement->thread, zone, (int64_t)sums.calls,
                                     (int64_t)row->displaced, fmin(self_s, total_s), total_s,
                                     settlement->clock_cost_s, calls.n, calls.mean_s,
                                     calls.stddev_s, calls.min_s, calls.max_s, calls.self_mean_s,
                                     calls.self_stddev_s });
    ledger->marks_cost_s += (double)sums.calls * settlement->clock_cost_s;
    return true;
}

static double finite_or_unknown(double number)
{
    return isfinite(number) ? number : NAN;
}

static void append_moments(const struct settlement *settlement, int32_t quantity,
                           const struct moments *moments)
{
    double n = moments->n ? (double)moments->n : NAN, distance = moments->sum / n;
    double variance = moments->squares / n - distance * distance;
    profile_add(settlement->ledger->observations,
                &(struct observation){ settlement->thread, quantity, (int64_t)moments->n,
                                       (int64_t)moments->left_out,
                                       finite_or_unknown(moments->first + distance),
                                       isfinite(variance) ? sqrt(fmax(variance, 0)) : NAN,
                                       moments->n ? finite_or_unknown(moments->min) : NAN,
                                       moments->n ? finite_or_unknown(moments->max) : NAN });
}

static void append_hits(const struct settlement *settlement, const struct label_row *row,
                        int32_t subject)
{
    static const double hit_cost_s = 20e-9; /* As `make bench` measures it. */
    struct glossary *glossary = settlement->glossary;
    if (row->hits == 0)
        return;
    settlement->ledger->marks_cost_s += (double)row->hits * hit_cost_s;
    if (row->label.kind == LABEL_VALUE) {
        append_moments(settlement, subject, &row->numbers[0]);
        return;
    }
    glossary_probe_row(glossary, subject)->is_recorded = true;
    profile_add(settlement->ledger->probe_hits,
                &(struct probe_hits){ settlement->thread, subject, (int64_t)row->hits });
    for (int32_t i = 0; i < MAX_PROBE_ARGUMENTS; i++) {
        bool is_address = (row->types >> 4 * i & 15) == TARE_POINTER_;
        if (row->numbers[i].n || row->numbers[i].left_out)
            append_moments(settlement, glossary_argument(glossary, subject, i, is_address),
                           &row->numbers[i]);
    }
}

static bool append_book(const struct settlement *settlement, uint32_t label_limit)
{
    g_autofree struct sums *sums = g_new0(struct sums, MAX_LABELS);
    append_paths(settlement, sums);
    for (uint32_t i = 0; i < MAX_LABELS; i++) {
        const struct label_row *row = settlement->book->labels->pdata[i];
        if (!row)
            continue;
        if (row->label.is_rest)
            ledger_note(settlement->ledger, "zone-limit",
                        "%s has more names for zones, values and probes than tare keeps (%u made "
                        "at run time, %u in all). The rest are added up as " GLOSSARY_REST ".",
                        settlement->process_name, label_limit / 4 * 3, label_limit);
        if (row->label.kind != LABEL_ZONE)
            append_hits(settlement, row, explain(settlement, i));
        else if (!append_zone(settlement, row, explain(settlement, i), sums[i]))
            return false;
    }
    const GArray *open = settlement->book->open;
    g_array_append_vals(settlement->legend->unfinished, open->data, open->len);
    return true;
}

void marks_settle(struct subject *subject, const struct watch *watch, struct legend *legend,
                  struct ledger *ledger)
{
    if (!subject->has_books || !watch->page)
        return;
    const struct shared *shared = subject->shared;
    struct timing_cost cost = shared->page->zone_cost;
    struct timing_scale scale = timings_scale(shared->books.clock, cost);
    for (size_t level = 0; level < BOOKS_PER_THREAD && watch->page->books[level]; level++) {
        g_autoptr(BookCopy) book = subject->is_damaged ? NULL : read_book(subject, watch, level);
        if (book && watch->books_before[level])
            book_copy_take_off(book, watch->books_before[level]);
        const struct settlement settlement = { book,
                                               subject->watchers->glossary,
                                               legend,
                                               ledger,
                                               (int32_t)ledger->threads->len,
                                               subject->row.name,
                                               scale,
                                               scale.tick_s * cost.outer_parts /
                                                   TIMING_TICK_PARTS };
        subject->is_damaged = !book || !append_book(&settlement, shared->books.label_limit);
    }
}
