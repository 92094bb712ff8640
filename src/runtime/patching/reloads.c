#include "runtime/patching/reloads.h"

#include "runtime/patching/patches.h"

/* These bound the memory that unloaded modules still hold. The oldest entries give way. */
enum { MAX_CHANGES = 64, MAX_SPARE_PATCHES = 16, MAX_SPARE_CODE_BYTES = 512 << 10 };

/* All are changed under the patches' lock, so that a forked child never inherits half a change. */
static struct module_change changes[MAX_CHANGES];
static struct patch *spare_patches[MAX_SPARE_PATCHES];
static uint32_t changes_added, spare_patches_added;

static struct module_change *find_change(const struct module_change *wanted)
{
    for (struct module_change *known = changes; known < changes + MAX_CHANGES; known++)
        if (known->list_digest == wanted->list_digest && known->from_map == wanted->from_map)
            return known;
    return NULL;
}

/* Another patch may get this area's address. */
static void forget_changes_of(uint64_t area)
{
    for (struct module_change *known = changes; known < changes + MAX_CHANGES; known++)
        if (known->area == area)
            *known = (struct module_change){ 0 };
}

static struct patch **find_spare(uint64_t area)
{
    for (struct patch **spare = spare_patches; spare < spare_patches + MAX_SPARE_PATCHES; spare++)
        if ((*spare ? (*spare)->command.area : 0) == area)
            return spare;
    return NULL;
}

static bool set_aside(uint64_t area)
{
    struct patch *patch = patches_detach(area, MAX_SPARE_CODE_BYTES);
    if (!patch)
        return false;
    struct patch **spare = find_spare(0);
    if (!spare) {
        spare = &spare_patches[spare_patches_added++ % MAX_SPARE_PATCHES];
        forget_changes_of((*spare)->command.area);
        patch_free_detached(*spare);
    }
    *spare = patch;
    return true;
}

static bool apply_again(uint64_t area)
{
    struct patch **spare = find_spare(area);
    if (!spare || !patches_reattach(*spare))
        return false;
    *spare = NULL;
    return true;
}

/* Samples in the perf ring carry no module map, so the recorder has to know of each change in time.
 * It also decides anew about a process that has lost its counters, or that has a tracer. */
static bool may_repeat(void)
{
    return runtime.settings.sampling.period_ns && !runtime.withdrawal &&
           !(runtime.process->warnings & WARNING_TRACED);
}

bool reloads_repeat(struct module_change *change)
{
    if (!change->list_digest || !may_repeat())
        return false;
    patches_lock();
    const struct module_change *known = find_change(change);
    struct module_change found = known ? *known : *change;
    bool is_repeated =
        known && (!found.area || (found.applies_patch ? apply_again : set_aside)(found.area));
    patches_unlock();
    change->result = found.result;
    return is_repeated;
}

/* With a second patch, repeating the change could fail halfway. */
static void note_area(struct module_change *change, uint64_t area, bool applies_patch)
{
    if (change->area)
        change->list_digest = 0;
    change->area = area;
    change->applies_patch = applies_patch;
}

static bool keep_released(struct module_change *change, uint64_t area)
{
    note_area(change, area, false);
    patches_lock();
    bool is_kept = change->list_digest && may_repeat() && set_aside(area);
    if (!is_kept) {
        forget_changes_of(area);
        change->list_digest = 0;
    }
    patches_unlock();
    return is_kept;
}

bool reloads_note_command(struct module_change *change, const struct rpc_command *command)
{
    switch (command->kind) {
    case COMMAND_RELEASE:
        return keep_released(change, command->release.area);
    case COMMAND_PATCH:
        note_area(change, command->patch.area, true);
        break;
    case COMMAND_MODULE_MAP:
        change->result = command->module_map;
        break;
    case COMMAND_FRAME_INDEX:
    case COMMAND_OPEN:
    case COMMAND_RESERVE:
        break;
    default:
        change->list_digest = 0;
    }
    return false;
}

void reloads_remember(const struct module_change *change)
{
    if (!change->list_digest)
        return;
    patches_lock();
    struct module_change *known = find_change(change);
    *(known ? known : &changes[changes_added++ % MAX_CHANGES]) = *change;
    patches_unlock();
}
