/* A key with its companions and bridges, as one call of a server script names them. */
#ifndef HARDENED_BACKFILL_FAMILY_H
#define HARDENED_BACKFILL_FAMILY_H

#include "common/redis/client.h"
#include "hardened/policy/keyring.h"

enum {
    FAMILY_MAX = 5, /* the key, its bridge, its witness, its archive and the archive's bridge */
    ALL_ROLES = 1 << POLICY_COUNTER | 1 << POLICY_ARCHIVE | 1 << POLICY_WITNESS,
    NAME_SHOWN = 200 /* bytes of a key's name in a message */
};

/* A key, and how its tokens are made: by a policy, or else under one scope. */
struct target {
    struct keyring *keyring;
    const hlg_scope *scope;
    long expire;               /* the key's own, in seconds; 0 leaves its expiry alone */
    struct policy_match match; /* with no policy, only its `key` is set */
};

/* `name` must outlive the target. */
void target_name(struct target *target, hlg_bytes name);

static inline bool is_version_1(const struct target *target)
{
    return target->keyring != NULL && target->keyring->policy->version == 1;
}

struct relative {
    enum policy_kind role;
    bool is_bridge; /* of the relative before it */
    hlg_bytes name;
};

/* A zeroed one may be listed, any number of times. */
struct family {
    size_t count;
    struct relative items[FAMILY_MAX]; /* in the order of FAMILY_MAX's comment */
    unsigned left_over;                /* roles that need a call of their own, to another slot */
    unsigned unreachable;              /* roles that no call can serve */
    byte_array names;
};

/*
 * Lists the sketches that have these `roles`, a bit for each, beside the target's key. With no
 * policy that is the key alone. With `one_slot`, it leaves out those that a cluster keeps apart
 * from the first. Returns false if memory ran out.
 */
bool family_list(struct family *family, const struct target *target, unsigned roles, bool one_slot);
void family_free(struct family *family);

/* Whether it is born only with its owner, and deleted if it cannot be fed. */
static inline bool is_dependent(const struct target *target, const struct relative *relative)
{
    return relative->is_bridge || (relative->role == POLICY_WITNESS && !is_version_1(target));
}

/* How the relative would be fed if it were born now. A life is new at each call. */
struct feed birth_feed(const struct target *target, const struct relative *relative);

/* Takes a reply to GETRANGE, or the error that a key of another type gives. */
struct head head_of(const redisReply *reply);

/* Queues the start of a script's call: EVAL or EVALSHA, the script or its SHA-1, and the keys. The
 * caller then queues so many more `arguments`. */
void family_queue_call(const struct family *family, struct client *client, const char *command,
                       const char *script, size_t arguments);

/* Whether a server or proxy refused a call because its keys are not kept together. */
static inline bool is_cross_slot(const redisReply *reply)
{
    return is_error_reply(reply, "CROSSSLOT");
}

/* Records an unexpected reply to a script as the client's failure. Returns false. */
bool refuse_script_reply(struct client *client, const redisReply *reply);

#endif
