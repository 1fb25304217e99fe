#include "hardened/policy/index.h"

#include <stdlib.h>

enum {
    BUCKET_BITS = 14,
    BUCKETS = 1 << BUCKET_BITS,
    PATTERNS_MAX = POLICY_ROLES * POLICY_COUNTERS_MAX
};

/* A pattern's number is role * POLICY_COUNTERS_MAX + counter. The lists hold it plus 1. */
struct name_index {
    struct candidates unfiled; /* they have no literal of three bytes */
    bool has_unfiled;
    uint16_t first[BUCKETS], next[PATTERNS_MAX];
};

/* Of the last three bytes that were shifted into `recent`. */
static size_t bucket_of(uint32_t recent)
{
    return (recent << 8) * UINT32_C(2654435761) >> (32 - BUCKET_BITS);
}

static void add_candidate(struct candidates *candidates, size_t number)
{
    candidates->bits[number / POLICY_COUNTERS_MAX][number % POLICY_COUNTERS_MAX / 64] |=
        UINT64_C(1) << number % 64;
}

/* Returns the number of buckets that the pattern could be filed under. */
static size_t list_buckets(const struct policy *policy, size_t number, size_t buckets[PATTERN_MAX])
{
    size_t count = 0;

    if (number % POLICY_COUNTERS_MAX >= policy->count)
        return 0;

    const struct pattern *pattern =
        &policy->counters[number % POLICY_COUNTERS_MAX].roles[number / POLICY_COUNTERS_MAX].name;
    for (size_t i = 0; i <= pattern->count; i++) {
        const uint8_t *literal = pattern->literals[i].data;
        uint32_t recent = 0;

        for (size_t j = 0; j < pattern->literals[i].size; j++) {
            recent = recent << 8 | literal[j];
            if (j >= 2)
                buckets[count++] = bucket_of(recent);
        }
    }
    return count;
}

struct name_index *index_build(const struct policy *policy)
{
    uint32_t *uses = calloc(BUCKETS, sizeof *uses);
    struct name_index *index = uses != NULL ? calloc(1, sizeof *index) : NULL;
    size_t buckets[PATTERN_MAX];

    for (size_t number = 0; index != NULL && number < PATTERNS_MAX; number++)
        for (size_t i = list_buckets(policy, number, buckets); i > 0; i--)
            uses[buckets[i - 1]]++;
    for (size_t number = 0; index != NULL && number < PATTERNS_MAX; number++) {
        const size_t counter = number % POLICY_COUNTERS_MAX;
        const size_t count = list_buckets(policy, number, buckets);
        size_t rarest = 0;

        for (size_t i = 1; i < count; i++)
            if (uses[buckets[i]] < uses[buckets[rarest]])
                rarest = i;
        if (count > 0) {
            index->next[number] = index->first[buckets[rarest]];
            index->first[buckets[rarest]] = (uint16_t)(number + 1);
        } else if (counter < policy->count &&
                   policy->counters[counter].roles[number / POLICY_COUNTERS_MAX].name.text !=
                       NULL) {
            add_candidate(&index->unfiled, number);
            index->has_unfiled = true;
        }
    }
    free(uses);
    return index;
}

bool index_find(const struct name_index *index, hlg_bytes name, struct candidates *candidates)
{
    const uint8_t *bytes = name.data;
    bool found = index->has_unfiled;
    uint32_t recent = 0;

    *candidates = index->unfiled;
    for (size_t i = 0; i < name.size; i++) {
        recent = recent << 8 | bytes[i];
        for (size_t entry = index->first[bucket_of(recent)]; entry != 0;
             entry = index->next[entry - 1]) {
            add_candidate(candidates, entry - 1);
            found = true;
        }
    }
    return found;
}
