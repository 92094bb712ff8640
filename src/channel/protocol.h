/* protocol: what the runtime and the recorder say to each other.
 *
 * For each conversation the runtime connects, sends a hello and checks the countersign. Then it
 * obeys orders until COMMAND_DONE, and closes the socket. */
#pragma once

#include "channel/hooks.h"
#include "channel/memory.h"
#include "channel/patch.h"
#include "channel/timing.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Anyone can see an abstract socket's name, or take it once tare has gone. So each side proves
 * itself with a secret that only the environment of our own processes has held. */
struct ticket {
    char address[16], password[32], countersign[32];
};

static inline socklen_t ticket_address(const struct ticket *ticket, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX, .sun_path = "\0tare-" };
    __builtin_memcpy(address->sun_path + 6, ticket->address, sizeof ticket->address);
    return sizeof address->sun_family + 6 + sizeof ticket->address;
}

enum hello_kind {
    HELLO_START,      /* A new program image. */
    HELLO_FORK,       /* A copy of the process given. */
    HELLO_MODULES,    /* The loader has added or removed something. */
    HELLO_UNFOLLOWED, /* About to exec a program that cannot take the runtime. */
    HELLO_GPU,        /* The collector wants its ring, */
    HELLO_ZONES,      /* or books for NVTX. */
};

struct hello {
    char password[32];
    uint32_t kind;
    int32_t pid;                  /* In the process's own namespace. */
    uint32_t process, module_map; /* As the recorder last gave them. */
    uint32_t is_late;    /* A change went unreported, so new modules may be running already. */
    uint32_t withdrawal; /* Why the process counts no more calls, or 0. */
    uint32_t fit;        /* Why the next program cannot take the runtime. */
    uint64_t vdso_addr;
    uint64_t trampoline_calls[TRAMPOLINE_CALL_COUNT], timing_pool;
    uint64_t handlers[HOOK_COUNT];
    char name[64];
};

enum command_kind {
    COMMAND_DONE,
    COMMAND_JOIN, /* Followed by the recording's page and the process's memory, as descriptors. */
    COMMAND_LIST, /* Answered with a loaded_module each, the program first, and then zeros. */
    COMMAND_OPEN, /* Answered with a descriptor. */
    COMMAND_RESERVE, /* Answered with an int64_t: an address, or minus an error number. */
    COMMAND_LIBC,    /* Followed by an address for each libc function, or 0 to leave it as it is. */
    COMMAND_PATCH, /* Followed by code, origins and edits. Answered with an int64_t like RESERVE. */
    COMMAND_RELEASE,
    COMMAND_MODULE_MAP,
    COMMAND_ZONE_BUFFERS, /* Followed by their file's descriptor. Answered with 0 or minus an error
                           * number.
                           */
    COMMAND_ARM,
    COMMAND_GPU,      /* As for books. */
    COMMAND_WITHDRAW, /* The process is to count no more calls. */
};

struct loaded_module {
    uint64_t bias, dynamic_addr;
};

struct code_range {
    uint64_t start, size_bytes; /* Whole pages. */
    uint32_t protection;
};

enum { PATCH_MAX_RANGES = 8 };

enum patch_kind { PATCH_COUNTERS, PATCH_HOOKS, PATCH_INSTRUCTIONS, PATCH_PROBES };

struct patch_command {
    uint32_t kind;
    uint32_t block; /* For counters, the module's place in the process_page's withdrawals. */
    uint64_t got_start, got_end; /* The slots that the patched calls no longer go through. */
    uint64_t area, bias;
    uint32_t code_bytes, origin_count, edit_count, range_count;
    struct code_range ranges[PATCH_MAX_RANGES]; /* Where the edits lie. */
};

/* In an area the origins follow the code. */
static inline uint64_t area_origins_offset(uint64_t code_bytes)
{
    return (code_bytes + 63) & ~(uint64_t)63;
}

struct settings {
    uint32_t process;
    int32_t recorder_pid;
    struct sampling_settings sampling;
    uint32_t slot_limit, signal_stack_bytes;
    /* Each thread's block is its counters, its table of arcs and its timings. */
    uint64_t counters_bytes; /* Of the whole block; 0 if nothing is counted. */
    uint32_t arcs_offset, timings_offset;
    uint32_t timing_clock;
    uint32_t may_detour, traces_gpu;
    uint64_t events_bytes; /* They follow the block; 0 without a timeline. */
};

static inline uint64_t settings_slot_offset(const struct settings *settings, uint32_t slot)
{
    return slot_offset(slot, settings->counters_bytes + settings->events_bytes);
}

struct rpc_command {
    uint32_t kind;
    union {
        struct {
            uint32_t id; /* Names the modules now loaded; each sample carries it. */
            uint32_t counts_libc, has_unloaded;
            enum unwinder unwinder;
        } module_map;
        struct settings join;
        struct loaded_module open;
        struct {
            uint64_t lowest, highest; /* The bounds of the area. */
            uint64_t below; /* The best place for it to end; 0 if the bounds leave no choice. */
            uint64_t size_bytes;
        } reserve;
        struct patch_command patch;
        struct {
            uint64_t area, size_bytes;
        } release;
        struct {
            uint32_t
                stops_sampling; /* The program might reset the action of the sampling signal. */
        } withdraw;
        struct zone_buffer_settings zone_buffers;
        struct {
            uint64_t addr; /* Of a module's pointer to the hooks, or of a probe's semaphore. */
            uint32_t is_semaphore;
        } arm;
    };
};
