/* trail: follows one address through a routine's registers and frame, and into the routines that
 * it is passed to, and lists what is done with it. Once it is stored anywhere else, it is lost. */
#pragma once

#include "statics/native/openmp.h"

struct pointer {
    uint64_t addr;
    const struct code *code; /* Set if the address is that of another module, which returned it. */
    bool is_indexed;         /* Something unknown has been added. */
    /* It has been read through or compared since it came into its register. Then it is more
     * likely left over there than an argument or a result. */
    bool is_spent;
    bool is_guessed; /* It began as a number in the code, and may be no more than that. */
};

enum use_kind { USE_WRITE, USE_ESCAPE, USE_RETURN, USE_AS_LOCK };

struct use {
    enum use_kind kind;
    uint64_t step_addr;
    struct pointer pointer;
    uint16_t size_bytes;               /* The stride of a write, or the size of a lock. */
    uint8_t protection;                /* Not counting what the routine's callers give it. */
    struct openmp_point one_thread_at; /* With PROTECTION_ONE_THREAD, the write in that block. */
    const struct routine *callee;      /* If it is that which does it. */
};

typedef struct trails Trails; /* Remembers what routines do with their arguments. */
struct trails *trails_new(guint routine_count);
void trails_free(struct trails *trails);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trails, trails_free)

/* Trails in one body, whose uses are appended to an array. */
typedef struct trail Trail;
struct trail *trail_new(struct trails *trails, struct body *body, GArray *uses);
void trail_free(struct trail *trail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trail, trail_free)

/* From a step whose memory operand is at this address, */
void trail_from_operand(struct trail *trail, uint32_t index, struct pointer pointer);
/* that puts it in its destination, */
void trail_from_value(struct trail *trail, uint32_t index, struct pointer pointer);
/* or whose callee returns it. */
void trail_from_result(struct trail *trail, uint32_t index, struct pointer pointer);
