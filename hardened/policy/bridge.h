/*
 * Bridges, and the unions that read them. Nothing here needs a policy or a master key.
 *
 * A bridge is a second sketch of a key's elements, under the master that older keys have, so that a
 * union can span a change of masters. It is made only at its key's birth, and so is whole or
 * absent. Its bytes 5 to 7 hold its mark XOR a seal, which is a checksum of the start of the key's
 * body. Once RENAME, SET or RESTORE replaces the key, the bridge has a mark that nothing else has.
 * The seal covers 320 dense registers or at least 80 sparse ones, so only a near copy can pass.
 */
#ifndef HARDENED_POLICY_BRIDGE_H
#define HARDENED_POLICY_BRIDGE_H

#include "hardened/policy/mark.h"

#define OWN_PREFIX "hllguard:" /* a companion that is named so comes before any counter */
#define BRIDGE_PREFIX OWN_PREFIX "bridge"

enum {
    BRIDGE_GROWTH_MAX = sizeof BRIDGE_PREFIX + 2 /* the most by which a bridge's name is longer */
};

/* Writes the name of a key's bridge, with no NUL, if it fits. Returns its size. On a cluster the
 * key has no bridge unless same_hash_tag says that the two names agree; a stray brace can part
 * them. */
size_t bridge_name(hlg_bytes key, void *name, size_t capacity);

bool is_bridge_name(hlg_bytes name);

/* Finds the key's name inside its bridge's. Returns false if no key has such a bridge. */
bool bridge_key(hlg_bytes name, hlg_bytes *key);

/* Takes the key's value, or its first HEAD_SIZE bytes. After a write to the key that changes the
 * seal, store the bridge's mark XOR the new seal. */
unsigned bridge_seal(const void *value, size_t size);

/* What one key offers to a union. */
struct member {
    bool filled; /* otherwise the union leaves it out */
    bool bridged;
    unsigned mark, bridge_mark;
};

/* Takes the values of a key and of its bridge, as head_read does. The caller deals with a key that
 * is not a sketch. If the keys' own marks agree, their bridges need not be read. */
struct member member_read(const void *value, size_t size, const void *bridge, size_t bridge_size);

enum member_part {
    PART_NOTHING, /* the key is absent or empty */
    PART_KEY,
    PART_BRIDGE,
    PART_LACKING /* neither has the mark */
};

/* Tells what a union under `mark` reads for this member. */
enum member_part member_part(struct member member, unsigned mark);

/*
 * Finds a mark that no member lacks, and that is some member's own. Without that second condition,
 * keys of different scopes would be united through their plain bridges, with no protection.
 *
 * Put a merge's destination first, since the first filled member's own mark is preferred. The mark
 * is MARK_NONE if no member is filled. If there is no such mark, `clash` gets the indexes of two
 * members whose own marks differ.
 */
bool union_mark(const struct member *members, size_t count, unsigned *mark, size_t clash[2]);

/* What to tell the user after naming those two. */
#define UNION_CURE                                                                                 \
    "so their union would count people twice. Begin the keys under one \"scope\" and, after a "    \
    "change of master key, keep the old one first in \"previous\" for a whole \"window\""

#endif
