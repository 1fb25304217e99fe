/* What a key holds now, and the marking of a new one. Only the server changes a value. */
#ifndef HARDENED_MODULE_STORED_H
#define HARDENED_MODULE_STORED_H

#include "hardened/module/filter.h"

struct stored {
    enum {
        STORED_NOTHING,
        STORED_SKETCH,
        STORED_OTHER /* the server will refuse it with an error of its own */
    } kind;
    unsigned mark;
    const uint8_t *dense; /* the registers, or NULL; good until a key is opened or a call is made */
    long long milliseconds_left; /* or negative, if it never expires */
    bool is_empty;               /* as a command makes it that has nothing to put in it */
};

/* `mode` is OPEN_WRITE in a command that writes, so that expiry and statistics are as usual. */
struct stored stored_look(struct context *context, struct string *key, int mode);

/* Returns false only if adding the token is certain to change nothing. */
bool stored_could_change(const struct stored *stored, const char *token);

/* Runs a native command that makes the key, and then marks it. It is otherwise like call_native. */
struct reply *stored_create(struct context *context, enum authority authority, const char *command,
                            struct string *key, struct string **words, size_t count, unsigned mark);

/* After a failure it has replied with the error. */
bool stored_mark(struct context *context, struct string *key, unsigned mark);

#endif
