/* rules: what the unwinder has learned about one binary. All of it lives as long as the rules. */
#pragma once

#include "unwind/outline.h"
#include "unwind/rule.h"

struct binary *rules_binary(const struct unwind_rules *rules);
/* Never NULL. For a return address, addr is the byte before it. rules is NULL for generated code.
 */
const struct rule *rules_at(struct unwind_rules *rules, uint64_t addr, bool is_exact);
const struct outline *rules_outline(struct unwind_rules *rules, const struct symbol *function);
/* A GArray for each function of any binary whose callers in this one have been looked for. */
GHashTable *rules_callers(struct unwind_rules *rules);
/* The function that addr belongs to, be it in a cold part. NULL if that is unknown. */
const struct symbol *rules_function_at(struct unwind_rules *rules, uint64_t addr);
