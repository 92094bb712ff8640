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

/* The addresses from start up to, but not including, end. */
struct address_span {
    uint64_t start, end;
};

struct runtime {
    struct preload preload;
    struct settings settings;
    uint64_t hardware; /* AT_HWCAP */
    uint64_t page_bytes;
    int32_t pid;
    struct recording_page *recording;
    struct process_page *process; /* NULL while this process is not being recorded. */
    _Atomic uint32_t module_map;
    bool counts_libc;
    bool avoids_signal; /* The program might reset the sampling signal without our knowing. */
    bool has_unloaded;  /* So an address may mean different things in different layouts. */
    _Atomic bool is_sandboxed;  /* A system call of ours might be fatal. */
    _Atomic bool is_unloading;  /* A patched module may have gone without the recorder's word. */
    _Atomic bool has_strangers; /* Some thread may have thread-local data that is not libc's. */
    _Atomic bool locks_future;  /* The program has asked for new mappings to be locked. */
    _Atomic uint8_t withdrawal; /* Why all counters have been taken out for good, or 0. */
};

extern struct runtime runtime;

/* Whether the recorder is listening. True also in a vfork child, which shares our memory. */
bool runtime_recorder_alive(void);
/* Whether, besides, this is the process that the state describes. */
bool runtime_is_own_process(void);
void runtime_report(enum warning warning);
/* Waits briefly while the recorder reads the accounts of whatever is ending. */
void runtime_await_poll(void);

uint64_t runtime_clock_ns(clockid_t clock);
/* Maps readable and writable memory for the runtime, near hint unless that is 0. It is marked as
 * ours (see locking.c) and is never locked. Returns NULL on failure. */
void *runtime_map(uint64_t hint, size_t size_bytes, int flags, int fd);
struct address_span runtime_pages(uint64_t start,
                                  uint64_t end); /* The whole pages that hold these. */
/* Whether the program's pointer may be followed; the kernel would answer a bad one with EFAULT. */
bool runtime_can_read(const void *bytes, size_t size_bytes);
void *runtime_allocate(size_t size_bytes); /* Zeroed pages, or NULL. */
uint64_t runtime_block_signals(void);      /* Returns the mask to restore. */
void runtime_restore_signals(uint64_t mask);
