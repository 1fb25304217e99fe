/* The members of a union. Sketches with different marks hash one person differently, so a union
 * reads each member, or else its bridge, under a mark that they all have. */
#ifndef HARDENED_MODULE_MEMBERS_H
#define HARDENED_MODULE_MEMBERS_H

#include "hardened/module/stored.h"

struct members {
    struct context *context;
    struct string **keys; /* a merge's destination is the first */
    size_t count;
    int mode;

    /* members_read sets the rest. */
    struct member *members;
    struct string **bridges; /* each name, or NULL */
    struct string **parts;
    unsigned mark;
    size_t clash[2];
};

enum union_state {
    UNION_AGREES,    /* every key has `mark` */
    UNION_BRIDGED,   /* some have it only as their bridge's */
    UNION_CLASHES,   /* the two keys of `clash` are in the way */
    UNION_UNREADABLE /* the first key of `clash` is not a sketch that we know */
};

/* Looks at the keys, and at their bridges if it must or is told to. */
enum union_state members_read(struct members *members, bool with_bridges);

/* Lists in `parts` the keys and bridges to read under `mark`. Returns their number, which is 0 if
 * any filled member lacks that mark. */
size_t members_select(struct members *members, unsigned mark);

/* Replies with an error for the last two states, and returns false. Otherwise it returns true. */
bool members_accept(struct members *members, enum union_state state, bool is_merge);

#endif
