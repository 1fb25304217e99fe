/*
 * One call of the add script (hardened/scripts/add.lua), planned from the sketches' first bytes.
 *
 * Each sketch is offered only the feed that its mark asked for, so identifiers reach the server
 * only for a sketch that is plain. If a mark has changed since it was read, the script writes
 * nothing, and the call is planned again.
 */
#ifndef HARDENED_BACKFILL_PLAN_H
#define HARDENED_BACKFILL_PLAN_H

#include "hardened/backfill/family.h"

/* What is to be done with each picked relative. */
struct add_plan {
    enum action {
        ACTION_NONE, /* a bridge or witness that is absent, and stays so */
        ACTION_BIRTH,
        ACTION_FEED,
        ACTION_DROP, /* a bridge or witness that cannot be fed is deleted */
        /* These are left as they are. */
        ACTION_NO_SKETCH,
        ACTION_UNKNOWN_ENCODING,
        ACTION_FOREIGN,
        ACTION_AMBIGUOUS /* unmarked, and there is no policy to say what that means */
    } actions[FAMILY_MAX];
    unsigned marks[FAMILY_MAX];
    bool drops; /* otherwise the script answers STALE, and writes nothing, if a mark has changed */
};

static inline bool is_refusal(enum action action)
{
    return action >= ACTION_NO_SKETCH;
}

/* A script whose reply has the first bytes of each key, or an error in its place. */
#define LOOK_SCRIPT                                                                                \
    "local heads = {} for i, key in ipairs(KEYS) do "                                              \
    "heads[i] = redis.pcall('GETRANGE', key, 0, 255) end return heads"

/* Takes that reply. Returns false if it is anything else, after failing the client. */
bool plan_make(struct add_plan *plan, const struct family *family, struct client *client,
               const redisReply *heads);

/* Whether the relative is fed identifiers as they are. */
bool plan_is_plain(const struct add_plan *plan, const struct family *family, size_t index);

/* Queues the add script's call. No action of the plan may be a refusal. `elements` are as in a
 * backlog. Its reply is the script's report. */
void plan_queue_add(const struct add_plan *plan, const struct family *family, struct client *client,
                    const char *command, const char *script, const char *elements, size_t count);

#endif
