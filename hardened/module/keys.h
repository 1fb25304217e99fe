/* What the policy and the master key say of a Redis key: its role, its companions and its scope. */
#ifndef HARDENED_MODULE_KEYS_H
#define HARDENED_MODULE_KEYS_H

#include "hardened/module/server.h"
#include "hardened/policy/mark.h"
#include "hardened/policy/policy.h"

/* Reads the policy and the master key, and logs the cause of a failure. `key_file`, unless NULL,
 * overrides the policy's. */
bool keys_load(struct context *context, const char *policy_file, const char *key_file);
void keys_unload(void);

/* The same on two servers exactly if they have the same master key. It is not secret. */
const char *keys_fingerprint(void);

/* Tells whether the policy guards the key. The match points into `name`. */
bool key_match(const struct string *name, struct policy_match *match);

/* The matched key's own role: a near miss is a counter. */
static inline enum policy_kind key_role(const struct policy_match *match)
{
    return match->kind == POLICY_NEAR_MISS ? POLICY_COUNTER : match->kind;
}

/* Returns the name of a counter's companion, which the caller frees, or NULL if it has none. */
struct string *key_companion(const struct policy_match *match, enum policy_kind role);

struct keying {
    const hlg_scope *scope; /* NULL if the matched name does not determine it */
    unsigned mark;
};

/* Finds how the key with `role` beside the matched one is keyed. A fresh key keeps `stored_mark`,
 * or starts a new life if that is MARK_NONE. The scope is good until the next call. */
struct keying key_keying(const struct policy_match *match, enum policy_kind role,
                         unsigned stored_mark);

#endif
