/* reloads: repeats a change of modules that the recorder has handled before, without calling it.
 *
 * Plugin hosts, NSS and iconv load and unload the same library again and again, and it usually
 * lands at the same address. So the runtime remembers what the recorder answered to each change,
 * and keeps the patch of an unloaded module in reserve. If the same change comes again, it applies
 * or sets aside that patch by itself, and returns to the module map that it was given then.
 *
 * Call these functions under the loader's lock, with signals blocked. */
#pragma once

#include "channel/protocol.h"

/* One change of the loaded modules, and what the recorder did about it. */
struct module_change {
    uint32_t from_map;    /* The id of the module map before the change. */
    uint64_t list_digest; /* See modules_digest(). 0 marks a change that cannot be repeated. */
    uint64_t area;        /* That of the one patch which it applied or released, or 0. */
    bool applies_patch;
    struct module_map_command result;
};

/* Repeats the change if it is known, fills in change->result and returns true. The caller has set
 * only the first two fields. */
bool reloads_repeat(struct module_change *change);
/* Notes a command that the recorder has sent for the change, before it is carried out. Returns true
 * if it has taken care of the command, as it does when it keeps a patch that was to be released. */
bool reloads_note_command(struct module_change *change, const struct rpc_command *command);
/* Remembers a change whose call has been completed, if it can be repeated. */
void reloads_remember(const struct module_change *change);
