/*
 * A policy's masters, and the one rule that every writer follows: a key is always fed as its mark
 * says, and `key_file` only decides how new keys begin.
 *
 * A keyring keeps recent scopes in guarded memory, since deriving one costs as much as a hundred
 * tokens. So only one thread may call it at a time, though any number may use a feed.
 */
#ifndef HARDENED_POLICY_KEYRING_H
#define HARDENED_POLICY_KEYRING_H

#include "hardened/policy/mark.h"
#include "hardened/policy/master.h"
#include "hardened/policy/policy.h"

/* Every life's tokens are under the scope of this name, and differ by the mark before them. */
#define LIFE_SCOPE "<life>"

enum {
    MASTERS_MAX = COLOURS + 1, /* a key of each colour, and plain */
    FEED_CALLS = 32,           /* a feed's scope lasts for so many more calls to its keyring */
    TOKEN_MAX = MARK_SIZE + HLG_TOKEN_LENGTH + 1
};

struct keyring {
    const struct policy *policy;
    size_t count;
    struct master masters[MASTERS_MAX]; /* each once; the first is `key_file` */
    const struct master *bridging;      /* new bridges are under it; NULL if none are made */
    struct scope_cache *cache;
};

/* Reads every master that the policy lists. `key_file`, unless NULL, replaces the policy's. Both
 * must outlive the keyring, which must not be moved. After a failure it need not be closed. */
bool keyring_open(struct keyring *keyring, const struct policy *policy, const char *key_file,
                  enum master_source source, struct problem *problem);

/* Wipes every secret. A zeroed keyring may be closed. */
void keyring_close(struct keyring *keyring);

/* How one sketch is fed. */
struct feed {
    enum feed_kind {
        FEED_NONE, /* it cannot be: its mark is foreign, or there is to be no such sketch */
        FEED_PLAIN,
        FEED_SCOPE,
        FEED_LIFE
    } kind;
    unsigned mark;
    const struct master *master; /* NULL unless it is keyed */
    const hlg_scope *scope;      /* the same. To use it after FEED_CALLS, ask again by its mark */
};

/*
 * Each is about the sketch that has `role` beside the matched key, as for policy_name.
 *
 * keyring_birth is for a sketch that is new: stamp it with the feed's mark. keyring_feed is for one
 * that is filled, and takes MARK_NONE for plain. A writer that takes a version 1 policy's unmarked
 * keys for tokens feeds them as keyring_birth says, and does not stamp them.
 */
struct feed keyring_birth(struct keyring *keyring, const struct policy_match *match,
                          enum policy_kind role);
struct feed keyring_feed(struct keyring *keyring, const struct policy_match *match,
                         enum policy_kind role, unsigned mark);

/* What to tell the user after "KEY is marked MARK", when its mark is foreign. */
#define FOREIGN_CURE                                                                               \
    "which is of another master key, scope or canonical form, so an add could count someone "      \
    "twice. List the key file that made it in \"previous\", restore its name or its counter, or "  \
    "delete it"

/* Tells whether such a sketch can have a bridge. If so, a birth deletes the old one, and every add
 * either feeds the bridge or deletes it. With one master, a writer need not read the bridge, and
 * deletes it only when the sketch changes. */
bool keyring_may_bridge(const struct keyring *keyring, const struct policy_match *match,
                        enum policy_kind role);

/* The same two for the sketch's bridge, whose mark is given unsealed. */
struct feed keyring_bridge_birth(struct keyring *keyring, const struct policy_match *match,
                                 enum policy_kind role);
struct feed keyring_bridge_feed(struct keyring *keyring, const struct policy_match *match,
                                enum policy_kind role, unsigned mark);

/* Returns what PFADD gets for an element: the element itself if the feed is plain, and otherwise
 * bytes in `token`. An element that does not parse in the canonical form is taken as it stands, and
 * counted in `unparsed`. The data is NULL only if memory ran out. */
hlg_bytes feed_element(const struct feed *feed, hlg_bytes element, char token[TOKEN_MAX],
                       size_t *unparsed);

#endif
