/* The options that describe an outsider and its identifiers, and those that tune one attack. */
#ifndef CLI_OPTIONS_ATTACK_SETTINGS_H
#define CLI_OPTIONS_ATTACK_SETTINGS_H

#include "attack/attacks.h"
#include "cli/options/options.h"

#define DEFAULT_TRIES (UINT64_C(1) << 26)
#define DEFAULT_PROBES 1000000

// clang-format off
#define POOL_OPTIONS(shape, candidates) \
    TEXT("shape", 0, shape, "S", "what an identifier looks like; see the shapes below"), \
    TEXT("candidates", 0, candidates, "FILE", "or a list of the identifiers that may be sent")
// clang-format on

struct attack_settings {
    struct number registers, max_rank, threshold;
    const char *count, *prefix_length, *shard;
};

int parse_shape(const char *text, struct shape *shape);
void list_shapes(void);

/* Adds to `has` the bit of each capability that --outsider lists. */
int parse_capabilities(const char *text, unsigned *has);
void list_capabilities(void);

/* Puts the settings in the plan, and refuses one that the attack does not take. */
int parse_settings(const struct attack_settings *given, const struct attack *attack,
                   struct plan *plan);

#endif
