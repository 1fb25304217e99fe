/* The policy and the master keys that are in force, and what they say of a Redis key. */
#ifndef HARDENED_MODULE_KEYS_H
#define HARDENED_MODULE_KEYS_H

#include "hardened/module/server.h"
#include "hardened/policy/keyring.h"

extern struct keyring *keyring; /* and, through it, the policy */

/* Reads the policy and its master keys. `key_file`, unless NULL, overrides the policy's, and must
 * stay allocated. After a failure, what was in force still is. */
bool keys_load(struct context *context, const char *policy_file, const char *key_file,
               struct problem *problem);

/* Tells whether the policy gives the name a sketch's role. The match points into `name`. */
bool key_match(hlg_bytes name, struct policy_match *match);

static inline bool is_covered(hlg_bytes name)
{
    struct policy_match match;

    return key_match(name, &match);
}

/* These return a name that lasts until the command returns. It is NULL if there is no such key, or
 * if a stray brace would put it in another slot of a cluster. */
struct string *name_companion(struct context *context, const struct policy_match *match,
                              enum policy_kind role);
struct string *name_bridge(struct context *context, const struct string *key);

static inline bool has_companion(const struct policy_match *match, enum policy_kind role)
{
    return match->kind == POLICY_COUNTER && match->counter->roles[role].name.text != NULL;
}

/* While a slot moves, a bridge or companion that is missing here may be on the other node. Returns
 * false after replying with TRYAGAIN if that could be so. */
bool companions_are_here(struct context *context, struct string *key);

#endif
