#include "record/instrument/enable_probes.h"

#include "base/name.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/instrument/install.h"

bool arming_open_books(struct call *call)
{
    struct subject *subject = call->subject;
    if (subject->has_books || !subject->shared)
        return subject->has_books;
    if (books_create(subject->shared, subject->watchers->clock)) {
        call_order(call, (struct order){ ORDER_BOOKS, .books = subject->shared->books });
        call_send_fd(call, subject->shared ? subject->shared->books_fd : -1);
        subject->has_books = call_answer(call) == 0;
    }
    if (!subject->has_books && !call->is_broken)
        ledger_note(&call->recording->watchers.ledger, "no-memory",
                    "There was no memory for the zones, values and probes of %s; raise `ulimit -v` "
                    "and `-f`.",
                    subject->row.name);
    return subject->has_books;
}

static bool is_wanted(char *const *globs, const char *name)
{
    for (; globs && *globs; globs++)
        if (name_matches(*globs, name))
            return true;
    return false;
}

static struct wanted_probe *probe_at(const struct image *image, size_t i)
{
    return &g_array_index(image->probes, struct wanted_probe, i);
}

/* Other makers' probes come first, numbered as the sites of the detours. */
static void choose_probes(struct image *image, struct binary *binary, char *const *globs)
{
    g_autoptr(GArray) sites = probes_read(binary);
    g_autoptr(GArray) foreign = g_array_new(false, false, sizeof(struct probe_site));
    GArray *probes = g_array_new(false, false, sizeof(struct wanted_probe));
    for (guint i = 0; i < sites->len; i++) {
        const struct probe_site *site = &g_array_index(sites, struct probe_site, i);
        g_autofree char *name = g_strconcat(site->provider, ":", site->name, NULL);
        if (!is_wanted(globs, name))
            continue;
        struct wanted_probe probe = { g_intern_string(name), site->semaphore_addr,
                                      .calls_hooks = site->calls_hooks };
        g_array_insert_val(probes, site->calls_hooks ? probes->len : foreign->len, probe);
        if (!site->calls_hooks)
            g_array_append_val(foreign, *site);
    }
    if (foreign->len)
        image->detours = detours_plan(binary, (struct probe_site *)foreign->data, foreign->len);
    for (guint i = 0; i < foreign->len; i++)
        g_array_index(probes, struct wanted_probe, i).failure = image->detours->refusals[i];
    g_atomic_pointer_set(&image->probes, probes);
}

/* Planning reads all the code, while other processes run on. */
static void plan_probes(struct recording *recording, struct image *image)
{
    g_mutex_unlock(&recording->lock);
    g_mutex_lock(&image->planning);
    g_autoptr(Binary) binary = image->probes ? NULL : image_open(image);
    if (binary)
        choose_probes(image, binary, recording->options->probes);
    g_mutex_unlock(&image->planning);
    g_mutex_lock(&recording->lock);
}

static void arm(struct call *call, uint64_t addr, bool is_semaphore)
{
    call_order(call, (struct order){ ORDER_ARM, .arm = { addr, is_semaphore } });
}

static void turn_on(struct call *call, const struct region *module, struct wanted_probe *probe,
                    GHashTable *raised)
{
    probe->was_on = true;
    if (probe->semaphore_addr && g_hash_table_add(raised, GSIZE_TO_POINTER(probe->semaphore_addr)))
        arm(call, module->bias + probe->semaphore_addr, true);
}

static void install_detours(struct call *call, const struct region *module, GArray *regions,
                            GHashTable *raised)
{
    const GArray *plans = module->image->detours->plans;
    for (guint i = 0; i < plans->len; i++) {
        const struct detour_plan *plan = &g_array_index(plans, struct detour_plan, i);
        if (plan->sites->len == 0)
            continue;
        const char *failure = call->hello.is_late ? "it was already running when tare learnt of it"
                                                  : install_detour(call, module, plan, regions);
        for (guint j = 0; j < plan->sites->len && !call->is_broken; j++) {
            struct wanted_probe *probe =
                probe_at(module->image, g_array_index(plan->sites, uint32_t, j));
            if (failure)
                probe->failure = failure;
            else
                turn_on(call, module, probe, raised);
        }
    }
}

void arming_install(struct call *call, struct region module, GArray *regions)
{
    struct image *image = module.image;
    if (call->recording->options->probes)
        plan_probes(call->recording, image);
    uint64_t hooks_addr = probes_hooks_addr(image->binary);
    guint probe_count = image->probes ? image->probes->len : 0;
    if ((!hooks_addr && !probe_count) || !arming_open_books(call))
        return;
    image->is_armed = true;
    if (hooks_addr)
        arm(call, module.bias + hooks_addr, false);
    g_autoptr(GHashTable) raised = g_hash_table_new(NULL, NULL);
    if (probe_count && image->detours)
        install_detours(call, &module, regions, raised);
    for (guint i = 0; i < probe_count && hooks_addr; i++)
        if (probe_at(image, i)->calls_hooks)
            turn_on(call, &module, probe_at(image, i), raised);
}

void arming_inherit(struct call *call, const struct subject *parent)
{
    if (parent->has_books)
        arming_open_books(call);
}

static void list_probes(struct recording *recording, const struct image *image, bool *globs_used,
                        struct ledger *ledger)
{
    const GArray *probes = g_atomic_pointer_get(&image->probes);
    for (guint i = 0; probes && i < probes->len; i++) {
        const struct wanted_probe *wanted = probe_at(image, i);
        for (size_t j = 0; recording->options->probes[j]; j++)
            globs_used[j] |= name_matches(recording->options->probes[j], wanted->name);
        struct glossary *glossary = recording->watchers.glossary;
        struct probe *probe = glossary_probe_row(glossary, glossary_probe(glossary, wanted->name));
        probe->is_recorded |= wanted->was_on;
        if (!wanted->failure)
            continue;
        probe->missed = glossary_text(glossary, wanted->failure);
        ledger_note(ledger, "missed-probe", "Hits of %s at a place in %s are missing, because %s.",
                    wanted->name, image_name(image), wanted->failure);
    }
}

void arming_settle(struct recording *recording, struct ledger *ledger)
{
    char **globs = recording->options->probes;
    g_autofree bool *globs_used = g_new0(bool, globs ? g_strv_length(globs) + 1 : 1);
    for (guint id = 1; id < recording->catalogue.images->len; id++) {
        const struct image *image = recording->catalogue.images->pdata[id];
        if (globs)
            list_probes(recording, image, globs_used, ledger);
        if (image->binary && !image->is_armed && image_is_intact(image) &&
            probes_hooks_addr(image->binary))
            ledger_note(ledger, "missed-zones",
                        "The zones, values and probes in %s were not recorded: they need tare's "
                        "runtime in the process from its start.",
                        image_name(image));
    }
    for (size_t i = 0; globs && globs[i]; i++)
        if (!globs_used[i])
            ledger_note(ledger, "idle-glob",
                        "--probe '%s' matches no PROVIDER:NAME in the files that were loaded; "
                        "'tare probes FILE' lists them.",
                        globs[i]);
}
