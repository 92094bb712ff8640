#include "record/instrument/enable_probes.h"

#include "base/name.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/instrument/install.h"

bool open_zone_buffers(struct connection *connection)
{
    struct traced_process *process = connection->process;
    if (process->has_zone_buffers || !process->shared)
        return process->has_zone_buffers;
    if (zone_buffers_create(process->shared, process->recording->clock)) {
        connection_send_command(
            connection, (struct rpc_command){ .kind = COMMAND_ZONE_BUFFERS,
                                              .zone_buffers = process->shared->zone_buffers });
        connection_send_fd(connection, process->shared ? process->shared->zone_buffers_fd : -1);
        process->has_zone_buffers = connection_receive_result(connection) == 0;
    }
    if (!process->has_zone_buffers && !connection->is_broken)
        raw_profile_note(
            &connection->session->recording.raw, "no-memory",
            "There was no memory for the zones, values and probes of %s; raise `ulimit -v` "
            "and `-f`.",
            process->row.name);
    return process->has_zone_buffers;
}

static bool is_wanted(char *const *globs, const char *name)
{
    for (; globs && *globs; globs++)
        if (name_matches(*globs, name))
            return true;
    return false;
}

static struct wanted_probe *probe_at(const struct module_file *module, size_t i)
{
    return &g_array_index(module->probes, struct wanted_probe, i);
}

/* Sets module->probes to the probes that match the globs, and plans detours for the foreign ones.
 * Those come first in the list, so that their indices are the same as in module->detours. */
static void choose_probes(struct module_file *module, struct binary *binary, char *const *globs)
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
        module->detours = detours_plan(binary, (struct probe_site *)foreign->data, foreign->len);
    for (guint i = 0; i < foreign->len; i++)
        g_array_index(probes, struct wanted_probe, i).failure = module->detours->refusals[i];
    g_atomic_pointer_set(&module->probes, probes);
}

/* Planning reads all of the module's code, so release the session's lock for other processes. */
static void plan_probes(struct session *session, struct module_file *module)
{
    g_mutex_unlock(&session->lock);
    g_mutex_lock(&module->planning);
    g_autoptr(Binary) binary = module->probes ? NULL : module_open(module);
    if (binary)
        choose_probes(module, binary, session->options->probes);
    g_mutex_unlock(&module->planning);
    g_mutex_lock(&session->lock);
}

static void arm(struct connection *connection, uint64_t addr, bool is_semaphore)
{
    connection_send_command(
        connection, (struct rpc_command){ .kind = COMMAND_ARM, .arm = { addr, is_semaphore } });
}

static void turn_on(struct connection *connection, const struct region *mapping,
                    struct wanted_probe *probe, GHashTable *raised)
{
    probe->was_on = true;
    if (probe->semaphore_addr && g_hash_table_add(raised, GSIZE_TO_POINTER(probe->semaphore_addr)))
        arm(connection, mapping->bias + probe->semaphore_addr, true);
}

static void install_detours(struct connection *connection, const struct region *mapping,
                            GArray *regions, GHashTable *raised)
{
    const GArray *plans = mapping->module->detours->plans;
    for (guint i = 0; i < plans->len; i++) {
        const struct detour_plan *plan = &g_array_index(plans, struct detour_plan, i);
        if (plan->sites->len == 0)
            continue;
        const char *failure = connection->hello.is_late
                                  ? "it was already running when tare learnt of it"
                                  : install_detour(connection, mapping, plan, regions);
        for (guint j = 0; j < plan->sites->len && !connection->is_broken; j++) {
            struct wanted_probe *probe =
                probe_at(mapping->module, g_array_index(plan->sites, uint32_t, j));
            if (failure)
                probe->failure = failure;
            else
                turn_on(connection, mapping, probe, raised);
        }
    }
}

void enable_probes(struct connection *connection, struct region mapping, GArray *regions)
{
    struct module_file *module = mapping.module;
    if (connection->session->options->probes)
        plan_probes(connection->session, module);
    uint64_t hooks_addr = probes_hooks_addr(module->binary);
    guint probe_count = module->probes ? module->probes->len : 0;
    if ((!hooks_addr && !probe_count) || !open_zone_buffers(connection))
        return;
    module->has_probes_enabled = true;
    if (hooks_addr)
        arm(connection, mapping.bias + hooks_addr, false);
    g_autoptr(GHashTable) raised = g_hash_table_new(NULL, NULL);
    if (probe_count && module->detours)
        install_detours(connection, &mapping, regions, raised);
    for (guint i = 0; i < probe_count && hooks_addr; i++)
        if (probe_at(module, i)->calls_hooks)
            turn_on(connection, &mapping, probe_at(module, i), raised);
}

void inherit_zone_buffers(struct connection *connection, const struct traced_process *parent)
{
    if (parent->has_zone_buffers)
        open_zone_buffers(connection);
}

static void list_probes(struct session *session, const struct module_file *module, bool *globs_used,
                        struct raw_profile *raw)
{
    const GArray *probes = g_atomic_pointer_get(&module->probes);
    for (guint i = 0; probes && i < probes->len; i++) {
        const struct wanted_probe *wanted = probe_at(module, i);
        for (size_t j = 0; session->options->probes[j]; j++)
            globs_used[j] |= name_matches(session->options->probes[j], wanted->name);
        struct zone_registry *registry = session->recording.registry;
        struct probe *probe =
            zone_registry_probe_row(registry, zone_registry_probe(registry, wanted->name));
        probe->is_recorded |= wanted->was_on;
        if (!wanted->failure)
            continue;
        probe->missed = zone_registry_text(registry, wanted->failure);
        raw_profile_note(raw, "missed-probe",
                         "Hits of %s at one of its sites in %s are missing, because %s.",
                         wanted->name, module_name(module), wanted->failure);
    }
}

void list_wanted_probes(struct session *session, struct raw_profile *raw)
{
    char **globs = session->options->probes;
    g_autofree bool *globs_used = g_new0(bool, globs ? g_strv_length(globs) + 1 : 1);
    for (guint id = 1; id < session->module_table.modules->len; id++) {
        const struct module_file *module = session->module_table.modules->pdata[id];
        if (globs)
            list_probes(session, module, globs_used, raw);
        if (module->binary && !module->has_probes_enabled && module_is_intact(module) &&
            probes_hooks_addr(module->binary))
            raw_profile_note(
                raw, "missed-zones",
                "The zones, values and probes in %s were not recorded: they need tare's "
                "runtime in the process from its start.",
                module_name(module));
    }
    for (size_t i = 0; globs && globs[i]; i++)
        if (!globs_used[i])
            raw_profile_note(raw, "idle-glob",
                             "--probe '%s' matches no PROVIDER:NAME in the files that were loaded; "
                             "'tare probes FILE' lists them.",
                             globs[i]);
}
