/*
 * Elements that wait to be sent, gathered by key. A log's rows come in any order, and a command
 * with many elements costs a server far less than a command for each.
 */
#ifndef HARDENED_BACKFILL_BACKLOG_H
#define HARDENED_BACKFILL_BACKLOG_H

#include "common/util/array.h"
#include "hardened/policy/policy.h"

#include <time.h>

enum {
    BACKLOG_KEYS = 1 << 16,
    BACKLOG_SLOTS = 2 * BACKLOG_KEYS,
    BACKLOG_BYTES = 32 << 20,
    DELIVERY_ELEMENTS = 256, /* few enough not to hold up the server's other clients */
    DELIVERY_BYTES = 1 << 18
};

/* Rows are in the order of their times, if the template has one, and then of the input. */
struct row_order {
    time_t time;
    uint64_t number;
};

static inline bool comes_before(struct row_order first, struct row_order second)
{
    return first.time != second.time ? first.time < second.time : first.number < second.number;
}

struct waiting_key {
    byte_array elements; /* each after its size; one array, since there may be very many keys */
    size_t count, room;  /* it is sent when these are equal */
    struct row_order first, last; /* of those elements' rows */
    /* The caller sets these: the first two under a policy, and otherwise the third. */
    const struct policy_counter *counter;
    enum policy_kind kind;
    const hlg_scope *scope;
    size_t slot, name_size;
    char name[];
};

struct backlog {
    uint8_t secret[16]; /* random, since outsiders choose the names that are hashed */
    size_t count, bytes;
    struct waiting_key *keys[BACKLOG_KEYS], *slots[BACKLOG_SLOTS];
};

/* Finds the key, or adds it with no counter. Returns NULL if memory ran out. */
struct waiting_key *backlog_key(struct backlog *backlog, hlg_bytes name);
bool backlog_add(struct backlog *backlog, struct waiting_key *key, hlg_bytes element,
                 struct row_order row);
/* Returns the element at `*at`, in a key's `elements` or a copy of them, and moves on. */
hlg_bytes backlog_next(const char **at);

/* A full backlog must be cleared before it is given another key. */
static inline bool backlog_is_full(const struct backlog *backlog)
{
    return backlog->count == BACKLOG_KEYS || backlog->bytes >= BACKLOG_BYTES;
}

/* Frees all that it holds. */
void backlog_clear(struct backlog *backlog);

#endif
