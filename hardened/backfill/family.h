/* A key with its companions and bridges, as a request that calls a server script on them. */
#ifndef HARDENED_BACKFILL_FAMILY_H
#define HARDENED_BACKFILL_FAMILY_H

#include "common/redis/pipeline.h"
#include "hardened/policy/keyring.h"

enum {
    FAMILY_MAX = 5, /* the key, its bridge, its witness, its archive and the archive's bridge */
    ALL_ROLES = 1 << POLICY_COUNTER | 1 << POLICY_ARCHIVE | 1 << POLICY_WITNESS
};

/* How keys are written. */
struct writing {
    struct keyring *keyring; /* by a policy, or else under one scope and with no companions */
    const hlg_scope *scope;
    long expire;   /* a key's own, in seconds; 0 leaves its expiry alone */
    bool one_slot; /* the server refuses a call across slots */
};

struct relative {
    enum policy_kind role;
    bool is_bridge; /* of the relative before it */
    hlg_bytes name;
};

struct family {
    struct request request;
    struct writing writing;
    struct policy_match match;
    size_t size;
    struct relative all[FAMILY_MAX]; /* in the order of FAMILY_MAX's comment */

    /* The next call, as family_pick left it. */
    size_t count;
    struct relative picked[FAMILY_MAX];
    unsigned roles, left_over; /* a bit for each that was asked for, and that is in another slot */
    bool lacks_witness;        /* it is in another slot, but must be born with its key */
};

/* Returns `size` zeroed bytes that start with the key's family, with every role picked; or NULL. */
void *family_new(size_t size, const struct writing *writing, hlg_bytes key);
/* Picks the sketches of these roles that one call can reach, and aims the request at their slot. */
void family_pick(struct family *family, unsigned roles);
/* If the reply refuses a call across slots, picks for one slot, tells `shared` and returns true. */
bool family_split(struct family *family, const redisReply *reply, struct writing *shared);

/* Queues the start of a script's call: EVAL or EVALSHA, the script or its SHA-1, and the picked
 * keys. The caller then queues so many more `arguments`. */
void family_queue_call(const struct family *family, struct client *client, const char *command,
                       const char *script, size_t arguments);
/* Records an unexpected reply to a script as the client's failure. Returns false. */
bool refuse_script_reply(struct client *client, const redisReply *reply);

static inline bool is_version_1(const struct family *family)
{
    return family->writing.keyring != NULL && family->writing.keyring->policy->version == 1;
}

/* Whether it is born only with its owner, and deleted if it cannot be fed. */
static inline bool is_dependent(const struct family *family, const struct relative *relative)
{
    return relative->is_bridge || (relative->role == POLICY_WITNESS && !is_version_1(family));
}

/* How the relative would be fed if it were born now. A life is new at each call. */
struct feed birth_feed(const struct family *family, const struct relative *relative);

/* Takes a reply to GETRANGE, or the error that a key of another type gives. */
struct head head_of(const redisReply *reply);

#endif
