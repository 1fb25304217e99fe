/* Feeding one sketch: a key, its archive, its witness or a bridge. */
#ifndef HARDENED_MODULE_SKETCH_H
#define HARDENED_MODULE_SKETCH_H

#include "hardened/module/stored.h"
#include "hardened/policy/keyring.h"

/* One PFADD. The caller's ACL decides for all of it, by a native PFADD to the caller's key before
 * any other write. The rest is written on the policy's authority, so that an application needs no
 * access to companions. */
struct add {
    struct context *context;
    struct string *key, **elements;
    size_t count;
    struct reply *reply; /* of that native PFADD, once it has run */
    bool has_failed;     /* the caller has been given an error, and nothing more is written */
};

/* Runs that PFADD with no elements, unless it has run. Returns false once the add has failed. */
bool add_may_write(struct add *add);

struct sketch {
    struct string *key;
    struct stored before; /* the last key that was looked at */
    struct feed feed;
    long expire; /* seconds to live after each add, or 0 to leave that as it is */

    /* sketch_feed sets these. */
    bool was_written, was_disturbed; /* the second as in struct birth */
    size_t unparsed;
};

/* Adds the elements as the feed says, stamps a new sketch with the feed's mark, and renews the
 * expiry. Returns false if the server would not take them. */
bool sketch_feed(struct add *add, struct sketch *sketch);

#endif
