#include "gpu/stack_ids.h"

#include "runtime/services.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CHAINS = 256, MAX_KNOWN = 1 << 14 };

struct known {
    struct known *next;
    uint64_t frame;
    uint32_t number, return_count;
    struct return_slot returns[];
};

struct memory {
    uint32_t module_map, count;
    struct known *chains[CHAINS];
};

static pthread_key_t key;

static void forget(struct memory *memory)
{
    for (struct known **chain = memory->chains; chain < memory->chains + CHAINS; chain++) {
        while (*chain) {
            struct known *known = *chain;
            *chain = known->next;
            free(known);
        }
    }
    memory->count = 0;
}

static void end_thread(void *memory)
{
    forget(memory);
    free(memory);
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&key, end_thread);
}

static struct memory *own_memory(void)
{
    struct memory *memory = pthread_getspecific(key);
    if (!memory && (memory = calloc(1, sizeof *memory)))
        pthread_setspecific(key, memory);
    if (memory && memory->module_map != *tare_services.module_map) {
        forget(memory);
        memory->module_map = *tare_services.module_map;
    }
    return memory;
}

/* From the inside out, so that no slot is read unless the frames up to it are live. */
static bool is_current(const struct known *known, uint64_t frame)
{
    if (known->frame != frame)
        return false;
    for (uint32_t i = 0; i < known->return_count; i++)
        if (*(const uint64_t *)known->returns[i].slot != known->returns[i].addr)
            return false;
    return true;
}

static struct known *ask(uint64_t frame)
{
    ucontext_t context = { 0 };
    const struct stack_id_reply *reply =
        getcontext(&context) ? NULL : tare_services.ask_stack_id(&context);
    uint32_t count = reply ? reply->return_count % (MAX_RETURN_SLOTS + 1) : 0;
    struct known *known = reply ? malloc(sizeof *known + count * sizeof *known->returns) : NULL;
    if (!known)
        return NULL;
    *known = (struct known){ .frame = frame, .number = reply->number };
    for (uint32_t i = 0; i < count; i++)
        if (reply->returns[i].slot >= frame) /* The frames of this question will not come again. */
            known->returns[known->return_count++] = reply->returns[i];
    return known;
}

uint32_t stack_ids_current(void)
{
    uint64_t frame = (uint64_t)__builtin_frame_address(0);
    struct memory *memory = own_memory();
    if (!memory)
        return STACK_ID_UNKNOWN;
    struct known **chain = &memory->chains[frame / 16 % CHAINS], **link = chain;
    while (*link && !is_current(*link, frame))
        link = &(*link)->next;
    struct known *known = *link;
    if (known) {
        *link = known->next;
    } else if (memory->count < MAX_KNOWN) {
        memory->count++;
        known = ask(frame);
    }
    if (!known)
        return STACK_ID_UNKNOWN;
    known->next = *chain;
    *chain = known;
    return known->number;
}
