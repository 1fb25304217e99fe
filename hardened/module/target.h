/* One sketch that an add goes to. Its tokens are gathered first, and written only if no other
 * target of that add is refused. */
#ifndef HARDENED_MODULE_TARGET_H
#define HARDENED_MODULE_TARGET_H

#include "hardened/module/keys.h"
#include "hardened/module/stored.h"

struct target {
    struct string *key;
    struct stored stored;
    struct keying keying;
    long expire; /* seconds to live from now, or 0 to leave that as it is */
    struct string **tokens;
    size_t count;
};

/* Looks at the key, and finds its scope unless it holds something unmarked. Returns false after
 * refusing a key that is marked for another scope. */
bool target_open(struct context *context, struct target *target, struct string *key,
                 const struct policy_match *match, enum policy_kind role);

/* Refuses an open target that has no scope, for an add that can only be of tokens. */
bool target_require_scope(struct context *context, const struct target *target,
                          const struct policy_match *match, enum policy_kind role);

/* Keeps a token, unless it would change nothing. `most` bounds the tokens that are offered. */
void target_offer(struct target *target, const char *token, size_t most);

/* Most adds to a large count raise no register, and then the server need not be called at all. */
static inline bool target_has_work(const struct target *target)
{
    return target->count > 0 || target->expire > 0 || target->stored.kind == STORED_NOTHING;
}

/* Adds the tokens, marks a new key and renews the expiry. It is otherwise like call_native. */
struct reply *target_write(struct context *context, const struct target *target,
                           enum authority authority);

void target_close(struct target *target);

#endif
