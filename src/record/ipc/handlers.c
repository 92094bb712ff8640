#include "record/ipc/handlers.h"

#include "record/clock.h"
#include "record/collect/gpu/gpu_reader.h"
#include "record/instrument/counter_slots.h"
#include "record/instrument/enable_probes.h"
#include "record/instrument/install.h"
#include "record/instrument/interception.h"
#include "record/ipc/cutoffs.h"

#include <string.h>
#include <unistd.h>

enum { MAX_MODULES = 1 << 16 };

static GArray *list_modules(struct call *call)
{
    GArray *modules = g_array_new(false, false, sizeof(struct loaded_module));
    call_order(call, (struct order){ .kind = ORDER_LIST });
    struct loaded_module module;
    while (call_receive(call, &module, sizeof module) && module.dynamic_addr) {
        g_array_append_val(modules, module);
        call->is_broken = modules->len > MAX_MODULES;
    }
    return modules;
}

static struct region region_of(struct image *image, struct loaded_module module)
{
    return (struct region){ module.bias + image->start,
                            module.bias + image->end,
                            module.bias,
                            module.dynamic_addr,
                            image,
                            NULL };
}

static bool holds(struct region region, uint64_t addr)
{
    return addr >= region.start && addr < region.end;
}

static struct image *open_module(struct call *call, struct loaded_module module)
{
    struct catalogue *catalogue = &call->recording->catalogue;
    struct image *vdso = catalogue_vdso(catalogue);
    if (vdso && module.bias + vdso->start == call->hello.vdso_addr)
        return vdso;
    call_order(call, (struct order){ ORDER_OPEN, .open = module });
    int fd = call_receive_fd(call);
    struct image *image = fd < 0 ? NULL : catalogue_add(catalogue, fd);
    if (catalogue->too_large)
        ledger_note(&call->recording->watchers.ledger, "memory",
                    "tare had too little memory to read %s, so its names and calls are unknown.",
                    g_steal_pointer(&catalogue->too_large));
    return image && holds(region_of(image, module), module.dynamic_addr) ? image : NULL;
}

/* Keeps the regions of modules that are still listed, and takes those out of the list. */
static void keep_loaded(struct call *call, GArray *modules, GArray *regions)
{
    struct index listed = { 0 }, kept = { 0 };
    uint32_t number = 0;
    for (guint i = 0; i < modules->len; i++)
        index_add(&listed, g_array_index(modules, struct loaded_module, i).dynamic_addr);
    size_t count = 0;
    const struct region *before =
        layouts_regions(&call->recording->layouts, call->subject->space.layout, &count);
    for (const struct region *region = before; count-- > 0; region++) {
        if (index_find(&listed, region->dynamic_addr, &number)) {
            g_array_append_val(regions, *region);
            index_add(&kept, region->dynamic_addr);
            continue;
        }
        call->subject->has_unloaded = true;
        if (region->plan)
            install_release(call, region);
    }
    guint new_count = 0;
    for (guint i = 0; i < modules->len; i++) {
        struct loaded_module module = g_array_index(modules, struct loaded_module, i);
        uint32_t known = kept.count; /* The loader is listed once in each namespace. */
        if (index_add(&kept, module.dynamic_addr) == known)
            g_array_index(modules, struct loaded_module, new_count++) = module;
    }
    g_array_set_size(modules, new_count);
    index_clear(&listed);
    index_clear(&kept);
}

/* Exceptions go through whichever unwinder the loader finds first. */
static enum unwinder unwinder_among(const GArray *regions)
{
    for (guint i = 0; i < regions->len; i++) {
        const struct image *image = g_array_index(regions, struct region, i).image;
        if (!binary_export(image->binary, "_Unwind_RaiseException"))
            continue;
        if (binary_export(image->binary, "_ULx86_64_step"))
            return UNWINDER_NONGNU;
        return binary_export(image->binary, "unw_step") ? UNWINDER_LLVM : UNWINDER_LIBGCC;
    }
    return UNWINDER_LIBGCC;
}

/* Hooks come first and counters last, since threads that are not followed would share counters and
 * lose calls. All plans are started before any is waited for. */
static void patch_new_modules(struct call *call, GArray *regions, guint first_new)
{
    g_autoptr(GArray) modules = g_array_new(false, false, sizeof(struct region));
    for (guint i = first_new; i < regions->len; i++)
        if (!g_array_index(regions, struct region, i).image->is_runtime)
            g_array_append_val(modules, g_array_index(regions, struct region, i));
    const struct region *module = (struct region *)modules->data;
    for (guint i = 0; i < modules->len && call->hello.kind == HELLO_START; i++)
        install_hooks(call, module[i], regions);
    for (guint i = 0; i < modules->len; i++) {
        interception_install(call, module[i], regions);
        arming_install(call, module[i], regions);
        install_prepare_counters(call, module[i].image);
    }
    for (guint i = 0; i < modules->len; i++)
        install_counters(call, module[i], regions);
}

static void update_modules(struct call *call)
{
    bool is_start = call->hello.kind == HELLO_START;
    g_autoptr(GArray) modules = list_modules(call);
    g_autoptr(GArray) regions = g_array_new(false, false, sizeof(struct region));
    keep_loaded(call, modules, regions);

    guint first_new = regions->len;
    for (guint i = 0; i < modules->len; i++) {
        struct loaded_module module = g_array_index(modules, struct loaded_module, i);
        struct image *image = open_module(call, module);
        if (!image)
            continue;
        struct region region = region_of(image, module);
        image->is_program |= is_start && i == 0;
        image->is_runtime |= holds(region, call->hello.handlers[0]);
        g_array_append_val(regions, region);
    }
    if (call->recording->settings.timing_clock != TIMING_OFF) {
        if (is_start)
            call->subject->space.timing_pool = call->hello.timing_pool;
        call->subject->unwinder = unwinder_among(regions);
    }
    patch_new_modules(call, regions, first_new);
    if (call->is_broken)
        return;
    recording_drain_perf(call->recording); /* Its samples do not name their layout. */
    call->subject->space.layout = layouts_add(&call->recording->layouts, regions);
    space_forget_strays(&call->subject->space);
}

static void join(struct call *call)
{
    struct recording *recording = call->recording;
    struct subject *subject = call->subject;
    subject->space.own_pid = call->hello.pid;
    subject->shared = shared_new(&recording->settings);
    if (!subject->shared) {
        ledger_note(&recording->watchers.ledger, "no-memory",
                    "There was no shared memory left for %s, so it was only watched from outside.",
                    subject->row.name);
        call->is_broken = true;
        return;
    }
    struct order order = { ORDER_JOIN, .join = recording->settings };
    order.join.process = subject->id;
    call_order(call, order);
    call_send_fd(call, recording->page_fd);
    call_send_fd(call, subject->shared ? subject->shared->fd : -1);
}

static const struct subject *named_subject(const struct call *call)
{
    const GPtrArray *subjects = call->recording->subjects;
    return call->hello.process < subjects->len ? subjects->pdata[call->hello.process] : NULL;
}

static void welcome_fork(struct call *call, pid_t pid)
{
    const struct subject *parent = named_subject(call);
    if (!parent || call->hello.layout >= call->recording->layouts.all->len) {
        call->is_broken = true;
        return;
    }
    struct subject *child = call->subject = recording_meet(call->recording, pid, parent->row.name);
    child->row.parent = (int32_t)parent->id;
    child->space.layout = call->hello.layout;
    child->space.timing_pool = parent->space.timing_pool;
    counters_inherit(child, parent);
}

/* The process waits for us from its hello until its first orders are done. */
static void welcome(struct call *call)
{
    struct subject *subject = call->subject;
    if (subject_main_watch(subject))
        watch_catch_up(subject_main_watch(subject));
    subject->is_held = true;
    join(call);
    if (call->hello.kind == HELLO_START)
        update_modules(call);
    else
        arming_inherit(call, named_subject(call));
    subject->is_held = false;
    subject->has_false_counts |= call->is_broken;

    int64_t held_ns = subject_main_watch(subject) ? watch_skip(subject_main_watch(subject)) : 0;
    if (subject->id == 0)
        call->recording->first_hold_ns = held_ns;
    else
        call->recording->later_holds_ns += held_ns;
    call->recording->page->arrivals--;
}

static void expect_unfollowed(struct call *call, pid_t pid, const char *name)
{
    struct subject *subject = recording_subject_of(call->recording, pid);
    if (!subject)
        subject = recording_meet(call->recording, pid, name);
    subject->next_is_unfollowed = true;
    recording_note_unfit(call->recording, name, call->hello.fit);
    /* A static or foreign program shares no module with the processes that are counted. */
    if (call->hello.fit == PRELOAD_PRIVILEGED || call->hello.fit == PRELOAD_UNREADABLE)
        cutoffs_add_program(call->recording, name);
}

static void open_inbox(struct call *call)
{
    struct subject *subject = call->subject;
    int fd = -1;
    if (subject->inbox || !subject->shared)
        return;
    subject->inbox = inbox_new(subject->watchers, subject->row.name, &fd);
    if (subject->inbox) {
        call_order(call, (struct order){ .kind = ORDER_GPU });
        call_send_fd(call, fd);
        close(fd);
    }
    if (!subject->inbox || call_answer(call) != 0)
        ledger_note(&subject->watchers->ledger, "no-memory",
                    "There was no memory for the GPU work of %s; raise `ulimit -v` and `-f`.",
                    subject->row.name);
}

static bool counts_libc(const struct subject *subject)
{
    for (guint i = 0; i < subject->counter_blocks->len; i++)
        if (install_is_libc(g_array_index(subject->counter_blocks, struct counter_block, i).image))
            return true;
    return false;
}

void reception_handle(struct call *call, pid_t pid)
{
    g_autofree char *name = g_strndup(call->hello.name, sizeof call->hello.name);
    switch (call->hello.kind) {
    case HELLO_START:
        call->subject = recording_meet(call->recording, pid, name);
        break;
    case HELLO_FORK:
        welcome_fork(call, pid);
        break;
    case HELLO_MODULES:
    case HELLO_GPU:
    case HELLO_ZONES:
        call->subject = recording_subject_of(call->recording, pid);
        break;
    case HELLO_UNFOLLOWED:
        expect_unfollowed(call, pid, name);
        call_order(call, (struct order){ .kind = ORDER_DONE });
        return;
    default:
        return;
    }
    if (!call->subject)
        return;
    if (call->hello.kind == HELLO_MODULES) {
        update_modules(call);
        call->recording->later_holds_ns += clock_now_ns() - call->start_ns;
    } else if (call->hello.kind == HELLO_GPU) {
        open_inbox(call);
    } else if (call->hello.kind == HELLO_ZONES) {
        arming_open_books(call);
    } else {
        welcome(call);
    }
    call_order(
        call, (struct order){ ORDER_LAYOUT,
                              .layout = { call->subject->space.layout, counts_libc(call->subject),
                                          call->subject->has_unloaded, call->subject->unwinder } });
    call_order(call, (struct order){ .kind = ORDER_DONE });
}
