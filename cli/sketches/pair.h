/* The two sides of compare and intersect: A B, or the unions in A... vs B... */
#ifndef CLI_SKETCHES_PAIR_H
#define CLI_SKETCHES_PAIR_H

#include "cli/sketches/union.h"

// clang-format off
#define PAIR_OPTIONS(into) \
    UNION_OPTIONS(into), \
    TEXT("key", 'K', (into).key.file, "FILE", "authenticate keyed sketch files with this key"), \
    TEXTS("scope", (into).key.scopes, "S", "their scope; if they have two, A's and then B's")
// clang-format on

enum pair_purpose {
    PAIR_TO_COMPARE,  /* under a policy, keys with no vs stand against their witnesses */
    PAIR_TO_INTERSECT /* both sides must have one hash */
};

struct sketch_pair {
    struct sketch_union sides[2];
    bool by_witness; /* the second side is the witnesses of the first */
};

/* Fills a zeroed pair from a command's operands. */
int load_pair(const struct union_options *options, enum pair_purpose purpose, char *const *words,
              int count, struct sketch_pair *pair);
void pair_free(struct sketch_pair *pair);

#endif
