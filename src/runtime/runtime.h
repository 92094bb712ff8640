/* runtime: the state of this process's part in the recording.
 *
 * The runtime is a guest. It exports no function, and reaches the kernel directly, so that errno
 * stays as it was and neither sanitizers nor counters see it at work. Everything in this folder is
 * async-signal-safe unless the function that it stands in for is not. */
#pragma once

#include "channel/memory.h"
#include "channel/preload.h"
#include "channel/raw.h"

#include <stddef.h>
#include <time.h>

struct runtime {
    struct preload preload;
    struct settings settings;
    uint64_t hardware; /* AT_HWCAP */
    int32_t pid;
    struct recording_page *recording;
    struct process_page *process; /* NULL while this process is not being recorded. */
    _Atomic uint32_t layout;
    bool counts_libc;
    bool has_unloaded;         /* So an address may mean different things in different layouts. */
    _Atomic bool is_sandboxed; /* A system call of ours might be fatal. */
};

extern struct runtime runtime;

/* Whether the recorder is listening. True also in a vfork child, which shares our memory. */
bool runtime_is_heard(void);
/* Whether, besides, this is the process that the state describes. */
bool runtime_is_home(void);
void runtime_report(enum trouble trouble);
/* Waits briefly while the recorder reads the accounts of whatever is ending. */
void runtime_await_accounts(void);

uint64_t runtime_clock_ns(clockid_t clock);
void *runtime_allocate(size_t size_bytes); /* Zeroed pages, or NULL. */
uint64_t runtime_block_signals(void);      /* Returns the mask to restore. */
void runtime_restore_signals(uint64_t mask);
