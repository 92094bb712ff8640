/* gpu: what a process's GPU collector tells the recorder, through a ring in a file of its own. */
#pragma once

#include "channel/memory.h"

enum { GPU_RING_BYTES = 4 << 20, GPU_MAX_TEXT_BYTES = 16 << 10 };

enum gpu_interface { GPU_CUDA, GPU_OPENCL, GPU_INTERFACES };

/* Work on a device, then calls on the host, then the rest. */
enum gpu_message_kind {
    GPU_KERNEL,
    GPU_COPY,
    GPU_FILL,
    GPU_START_UP,
    GPU_ALLOCATION,
    GPU_LAUNCH,
    GPU_WAIT,
    GPU_DEVICE, /* Its name. */
    GPU_NOTE,   /* A clause that follows the name of the process. */
    GPU_MESSAGE_KINDS
};

enum gpu_stage {
    GPU_DONE,
    GPU_BEGUN,  /* A call that may outlast the recording. The next call from its place ends it. */
    GPU_FAILED, /* Work that the device gave up, or never started. */
    GPU_STAGES
};

/* Its text follows it, padded to whole words. Times are CLOCK_MONOTONIC. */
struct gpu_message {
    uint8_t kind, interface, stage;
    uint32_t text_bytes;
    uint32_t stack_id; /* Of the call, or of the launch. */
    uint32_t device, stream;
    uint32_t count; /* Of a batch that was timed as one. */
    uint64_t launched_ns;
    uint64_t start_ns, end_ns; /* The start is 0 if the work was not timed. */
    uint64_t size_bytes;       /* Or the time of calls that were reported apart, for a call. */
    uint32_t grid[3], block[3];
};

static inline uint64_t gpu_message_bytes(uint32_t text_bytes)
{
    return sizeof(struct gpu_message) + text_bytes + -text_bytes % sizeof(uint64_t);
}

struct gpu_ring {
    _Atomic uint64_t head, lost;                /* Positions are in bytes, and never wrap. */
    _Atomic int64_t unreported[GPU_INTERFACES]; /* Launched, and not yet in the ring. */
    _Atomic bool is_buffering; /* The vendor's library holds records until the process exits. */
    _Alignas(64) _Atomic uint64_t tail;
    /* A message that reaches the end runs on into the spare room. */
    char bytes[GPU_RING_BYTES + sizeof(struct gpu_message) + GPU_MAX_TEXT_BYTES];
};
