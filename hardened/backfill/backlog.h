/*
 * Elements that wait to be sent, gathered by key. A log's rows come in any order, and a command
 * with many elements costs a server far less than a command for each.
 */
#ifndef HARDENED_BACKFILL_BACKLOG_H
#define HARDENED_BACKFILL_BACKLOG_H

#include "common/util/array.h"
#include "hardened/policy/policy.h"

enum {
    BACKLOG_KEYS = 1 << 16,
    BACKLOG_SLOTS = 2 * BACKLOG_KEYS,
    BACKLOG_BYTES = 32 << 20
};

struct waiting_key {
    byte_array elements; /* each after its size; one array, since there may be very many keys */
    size_t count;
    const struct policy_counter *counter; /* the caller's to set, as is `kind` */
    enum policy_kind kind;
    size_t slot, name_size;
    char name[];
};

struct backlog {
    uint8_t secret[16]; /* outsiders choose the names, so their hash is keyed */
    size_t count, bytes;
    struct waiting_key *keys[BACKLOG_KEYS], *slots[BACKLOG_SLOTS];
};

/* Takes a zeroed backlog. */
void backlog_open(struct backlog *backlog);

/* Finds the key, or adds it with no counter. Returns NULL if memory ran out. */
struct waiting_key *backlog_key(struct backlog *backlog, hlg_bytes name);
bool backlog_add(struct backlog *backlog, struct waiting_key *key, hlg_bytes element);
/* Gives the element at `*offset`, which starts at 0, and moves that on to the next. */
hlg_bytes backlog_next(const struct waiting_key *key, size_t *offset);

/* A full backlog must be cleared before it is given another key. */
static inline bool backlog_is_full(const struct backlog *backlog)
{
    return backlog->count == BACKLOG_KEYS || backlog->bytes >= BACKLOG_BYTES;
}

/* Frees all that it holds. */
void backlog_clear(struct backlog *backlog);

#endif
