#include "record/collect/calls/timings.h"

#include "record/collect/timing.h"
#include "record/instrument/counter_slots.h"

GArray *timings_read(const struct traced_process *process, const struct traced_thread *thread)
{
    uint32_t offset = process->shared->settings.timings_offset;
    if (process->shared->settings.timing_clock == TIMING_OFF)
        return NULL;
    return shared_memory_read_rows(process->shared, thread->slot, offset,
                                   offset + offsetof(struct timing_records, records),
                                   sizeof(struct timing_record), TIMING_MAX_RECORDS);
}

static bool append_record(const struct traced_process *process, const struct timing_record *record,
                          struct timing_scale scale, struct raw_profile *raw)
{
    uint32_t site = 0;
    struct timing timing;
    /* A running thread may have taken a record, and not yet named its counter. */
    if (record->max == 0 && record->sum == 0)
        return true;
    if (!counter_slots_site_of(process, record->key - 1, &site) ||
        !timing_describe(record, scale, (int32_t)raw->rows->timings->len, raw->rows->buckets,
                         &timing))
        return false;
    timing.thread = (int32_t)raw->rows->threads->len;
    timing.function = (int32_t)site;
    if (timing.n)
        g_array_append_val(raw->rows->timings, timing);
    return true;
}

bool timings_flush(const struct traced_process *process, const struct traced_thread *thread,
                   const GArray *before, struct raw_profile *raw)
{
    if (process->shared->settings.timing_clock == TIMING_OFF)
        return true;
    struct timing_cost cost = process->shared->page->timing_cost;
    struct timing_scale scale = timing_scale_of(process->shared->settings.timing_clock, cost);
    raw->clock_cost_s = scale.tick_s * cost.outer_parts / TIMING_TICK_PARTS;

    g_autoptr(GArray) records = timings_read(process, thread);
    for (guint i = 0; i < records->len; i++) {
        struct timing_record *record = &g_array_index(records, struct timing_record, i);
        if (before && i < before->len)
            timing_take_off(record, &g_array_index(before, struct timing_record, i));
        if (!append_record(process, record, scale, raw))
            return false;
    }
    return true;
}
