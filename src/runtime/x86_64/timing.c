#include "runtime/timing.h"

#include "runtime/runtime.h"
#include "runtime/x86_64/timed_call.h"

#include <sys/mman.h>

static struct timed_thread *threads[MAX_SLOTS];
static _Atomic uint32_t last_serial;

static bool fill_pool(void)
{
    enum { JUMP_END = 17 };
    for (uint8_t *stub = timing_pool; stub < timing_pool + TIMING_POOL_BYTES;
         stub += TIMING_STUB_BYTES) {
        int32_t distance = (int32_t)((uint64_t)timing_leave - (uint64_t)(stub + JUMP_END));
        __builtin_memcpy(stub, timing_stub_model, TIMING_STUB_BYTES);
        __builtin_memcpy(stub + JUMP_END - sizeof distance, &distance, sizeof distance);
    }
    return raw(SYS_mprotect, timing_pool, TIMING_POOL_BYTES, PROT_READ | PROT_EXEC) == 0;
}

enum { CALLS_PER_BATCH = 256, BATCHES = 31 };

static uint64_t batch_ticks(void (*function)(void))
{
    uint64_t start =
        timed_process.uses_cycles ? __builtin_ia32_rdtsc() : runtime_clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < CALLS_PER_BATCH; i++)
        function();
    return (timed_process.uses_cycles ? __builtin_ia32_rdtsc()
                                      : runtime_clock_ns(CLOCK_MONOTONIC)) -
           start;
}

static void insert_in_order(uint64_t *values, int count, uint64_t value)
{
    for (; count > 0 && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

static uint32_t median_parts(const uint64_t *batches)
{
    return (uint32_t)(batches[BATCHES / 2] * TIMING_TICK_PARTS / CALLS_PER_BATCH);
}

/* Means, because a cycle counter may move in steps longer than a call; and the median of those,
 * because an interrupt spoils a batch. */
static struct timing_cost calibrate(struct timing_records *scratch)
{
    uint64_t inner[BATCHES], timed[BATCHES], plain[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        scratch->records[0].sum = 0;
        insert_in_order(timed, i, batch_ticks(timing_probe_timed));
        insert_in_order(plain, i, batch_ticks(timing_probe_plain));
        insert_in_order(inner, i, scratch->records[0].sum);
    }
    return (struct timing_cost){ median_parts(inner), median_parts(timed) - median_parts(plain) };
}

static void use_records(uint32_t slot, struct timing_records *records)
{
    if (!threads[slot])
        threads[slot] = runtime_allocate(sizeof(struct timed_thread));
    if (threads[slot]) {
        threads[slot]->now.thread_serial = ++last_serial;
        threads[slot]->records = records;
    }
    timed_thread = threads[slot];
}

static bool set_up(void)
{
    size_t scratch_bytes = sizeof(struct timing_records) + sizeof(struct timing_record);
    struct timing_records *scratch = runtime_allocate(scratch_bytes);
    timed_process.uses_cycles = runtime.settings.timing_clock == TIMING_BY_CYCLES;
    timed_process.open_calls = runtime_allocate(OPEN_CALL_COUNT * sizeof(struct open_call));
    if (!scratch || !timed_process.open_calls || !fill_pool())
        return false;
    use_records(0, scratch);
    timed_process.cost = calibrate(scratch);
    timed_thread = NULL;
    raw(SYS_munmap, scratch, scratch_bytes);
    return true;
}

bool timing_start(void)
{
    if (runtime.settings.timing_clock != TIMING_OFF && !timed_process.open_calls && !set_up())
        return false;
    runtime.process->timing_cost = timed_process.cost;
    return true;
}

void timing_expect(enum unwinder unwinder)
{
    timed_process.unwinder = unwinder;
}

void timing_begin_thread(uint32_t slot, void *counters)
{
    if (runtime.settings.timing_clock != TIMING_OFF)
        use_records(slot, (void *)((char *)counters + runtime.settings.timings_offset));
}

void timing_leave_parent(void)
{
    timed_thread = NULL;
    timed_process.first_serial = last_serial + 1;
}
