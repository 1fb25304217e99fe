/* What a policy says of one key. */
#include "hardened/policy/policy.h"

#include "hardened/policy/bridge.h"
#include "hardened/policy/index.h"

#include <string.h>

const char *policy_kind_name(enum policy_kind kind)
{
    static const char *const names[] = {
        [POLICY_COUNTER] = "counter",     [POLICY_ARCHIVE] = "archive",
        [POLICY_WITNESS] = "witness",     [POLICY_EVENTS] = "events",
        [POLICY_NEAR_MISS] = "near-miss", [POLICY_BLOCKED] = "blocked",
        [POLICY_BRIDGE] = "bridge",       [POLICY_UNCOVERED] = "uncovered",
    };

    return names[kind];
}

/* Finds the first counter whose key in `role` matches. */
static bool find_counter(const struct policy *policy, const struct candidates *candidates,
                         enum policy_kind role, bool loosely, struct policy_match *match)
{
    for (size_t word = 0; word * 64 < policy->count; word++) {
        for (uint64_t bits = candidates->bits[role][word]; bits != 0; bits &= bits - 1) {
            const struct policy_counter *counter =
                &policy->counters[word * 64 + (size_t)__builtin_ctzll(bits)];
            const struct pattern *name = &counter->roles[role].name;

            if (loosely ? pattern_match_loosely(name, match->key)
                        : pattern_match(name, match->key, match->values)) {
                match->counter = counter;
                match->known = loosely ? 0 : name->uses;
                return true;
            }
        }
    }
    return false;
}

static bool is_a_scope(const struct policy *policy, hlg_bytes name)
{
    hlg_bytes values[PLACEHOLDERS_MAX];

    for (size_t i = 0; i < policy->count; i++) {
        for (size_t role = 0; role < POLICY_ROLES; role++) {
            const struct pattern *scope = &policy->counters[i].roles[role].scope;

            if (scope->text != NULL && pattern_match(scope, name, values))
                return true;
        }
    }
    return false;
}

static enum policy_kind classify(const struct policy *policy, struct policy_match *match)
{
    struct candidates candidates;

    if (is_bridge_name(match->key))
        return POLICY_BRIDGE;
    if (!index_find(policy->index, match->key, &candidates))
        return POLICY_UNCOVERED;
    for (enum policy_kind role = POLICY_ARCHIVE; role <= POLICY_WITNESS; role++)
        if (find_counter(policy, &candidates, role, false, match))
            return role;
    if (find_counter(policy, &candidates, POLICY_COUNTER, false, match))
        return POLICY_COUNTER;
    /* Events come after near misses: a name that could be either must not be left unkeyed. */
    if (find_counter(policy, &candidates, POLICY_COUNTER, true, match))
        return policy->version == 1 && (match->key.size == 0 || is_a_scope(policy, match->key))
                   ? POLICY_BLOCKED
                   : POLICY_NEAR_MISS;
    return find_counter(policy, &candidates, POLICY_EVENTS, false, match) ? POLICY_EVENTS
                                                                          : POLICY_UNCOVERED;
}

enum policy_kind policy_match(const struct policy *policy, const void *key, size_t size,
                              struct policy_match *match)
{
    match->counter = NULL;
    match->key = (hlg_bytes){size > 0 ? key : "", size};
    match->known = 0;
    return match->kind = classify(policy, match);
}

static size_t expand(const struct policy_match *match, enum policy_kind role, bool scope,
                     void *bytes, size_t capacity)
{
    if (match->kind == POLICY_NEAR_MISS && role == POLICY_COUNTER) {
        if (match->key.size <= capacity)
            memcpy(bytes, match->key.data, match->key.size);
        return match->key.size;
    }
    if (match->kind >= POLICY_ROLES || role >= POLICY_ROLES)
        return 0;

    const struct policy_role *patterns = &match->counter->roles[role];
    const struct pattern *pattern = scope ? &patterns->scope : &patterns->name;
    if (pattern->text == NULL || (pattern->uses & ~match->known) != 0)
        return 0;
    return pattern_expand(pattern, match->values, bytes, capacity);
}

size_t policy_name(const struct policy_match *match, enum policy_kind role, void *name,
                   size_t capacity)
{
    return expand(match, role, false, name, capacity);
}

size_t policy_scope(const struct policy_match *match, enum policy_kind role, void *scope,
                    size_t capacity)
{
    return expand(match, role, true, scope, capacity);
}
