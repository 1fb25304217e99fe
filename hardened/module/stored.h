/* What a key holds now, and the marking of a new one. Only the server changes a value. */
#ifndef HARDENED_MODULE_STORED_H
#define HARDENED_MODULE_STORED_H

#include "hardened/module/calls.h"
#include "hardened/module/report.h"
#include "hardened/policy/bridge.h"

struct stored {
    struct head head;
    uint8_t start[HEAD_SIZE];    /* a copy of the value's first bytes */
    size_t size;                 /* of that copy */
    hlg_bytes value;             /* all of it; good until a key is opened or a call is made */
    long long milliseconds_left; /* or negative, if it never expires */
};

/* `mode` is OPEN_WRITE in a command that writes, so that expiry and statistics are as usual. */
void stored_look(struct context *context, struct string *key, int mode, struct stored *stored);

static inline unsigned stored_seal(const struct stored *stored)
{
    return bridge_seal(stored->start, stored->size);
}

/* Returns false only if adding the element is certain to change nothing. */
bool stored_could_change(const struct stored *stored, hlg_bytes element);

/* Tells whether the whole value is a filled sketch that the server can read. */
bool stored_is_sound(const struct stored *stored);

/* Tells whether a key that is to live for `seconds` after each write needs an EXPIRE now. */
bool stored_needs_renewal(const struct stored *stored, long seconds);

/* Replies with an error for a key that is not a sketch that we know. Returns false. */
bool refuse_unreadable(struct context *context, enum statistic statistic, struct string *key);

/*
 * A write that gives a key its mark stands between birth_begin and birth_end, which stamps it. The
 * write raises a keyspace event, from which another module may add to the key. That add must see
 * the coming mark, and cannot feed the companions that are still to be made.
 */
struct birth {
    struct string *key;
    unsigned mark, old_mark;
    bool was_disturbed; /* by such an add */
    struct birth *outer;
};

void birth_begin(struct birth *birth, struct string *key, const struct stored *before,
                 unsigned mark);
void birth_end(struct context *context, struct birth *birth, bool written);

#endif
