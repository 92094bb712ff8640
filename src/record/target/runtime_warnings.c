#include "record/target/runtime_warnings.h"

#include "record/collect/calls/missed_calls.h"

void troubles_note(const struct subject *subject, struct ledger *ledger)
{
    static const struct {
        enum trouble trouble;
        const char *topic, *text;
    } troubles[] = {
        { TROUBLE_SANDBOX, "sandbox",
          "installed a seccomp filter that might forbid tare's system calls, so tare stopped "
          "sampling it" },
        { TROUBLE_LOST_THREAD, "lost-thread",
          "started a thread or process that tare could not give counters of its own, and did not "
          "sample, so its calls are unknown" },
        { TROUBLE_LOST_FORK, "lost-child",
          "forked a process that tare could not follow, so that one's time is missing and calls "
          "are unknown" },
        { TROUBLE_LOST_HOOK, "lost-hook",
          "changed or dropped code that tare had hooked to follow it. Threads, processes and "
          "libraries that came later may be missing, and its calls are unknown" },
        { TROUBLE_LOST_PROBE, "missed-probe",
          "dropped code that held a probe, so later hits of that probe are missing" },
        { TROUBLE_UNFINISHED_START, "unfinished-start",
          "began to run before tare had finished setting it up. Its calls are unknown, samples may "
          "be missing, and the wall time may include its wait for tare" },
        { TROUBLE_LOCKED_MEMORY, "locked-memory",
          "called mlockall where tare could not leave its own memory out, so the call may have "
          "failed, or raised the peak of memory, because of tare" },
        { TROUBLE_LOST_CHILD, "lost-child",
          "started a program that tare could not follow, so that one's time is missing and calls "
          "are unknown" },
        { TROUBLE_LOST_MODULE, "lost-module",
          "loaded a library when it could not reach tare, so calls in that library are missing" },
        { TROUBLE_NO_TIMER, "no-timer",
          "has a thread that got no timer, and so no samples: raise `ulimit -i`" },
        { TROUBLE_LOST_MARK, "lost-zones",
          "has zones, values or probe hits that are missing: they came on a thread that tare could "
          "not follow or give memory, or in signal handlers nested three deep" },
        { TROUBLE_ZONE_ON_OTHER_STACK, "zones-on-coroutines",
          "has zones on a coroutine's stack. Their calls and spread are right, but while one is "
          "suspended, the zones that run are taken to lie inside it" },
        { TROUBLE_NO_CUDA, "gpu-not-built",
          "uses CUDA, and this tare was built without CUDA 13's CUPTI, so its GPU work is "
          "missing" },
        { TROUBLE_NO_OPENCL, "gpu-not-built",
          "uses OpenCL, and this tare was built without its headers, so its GPU work is missing" },
        { TROUBLE_OTHER_INJECTION, "gpu-other-tool",
          "has CUDA_INJECTION64_PATH or NVTX_INJECTION64_PATH set for another tool, which gets its "
          "GPU work or ranges in tare's place" },
    };
    shortfalls_settle(subject, ledger);
    if (subject->is_damaged) {
        ledger_note(ledger, "damaged",
                    "%s wrote over tare's memory, so its calls are unknown, and samples and zones "
                    "are missing.",
                    subject->row.name);
        return;
    }
    if (subject->unwinder == UNWINDER_NONGNU)
        ledger_note(ledger, "unwinder",
                    "%s throws with libunwind, which cannot pass a timed call, so its calls are "
                    "only counted. To time them, run with LD_PRELOAD=libgcc_s.so.1.",
                    subject->row.name);
    for (size_t i = 0; subject->shared && i < G_N_ELEMENTS(troubles); i++)
        if (subject->shared->page->troubles & troubles[i].trouble)
            ledger_note(ledger, troubles[i].topic, "%s %s.", subject->row.name, troubles[i].text);
}
