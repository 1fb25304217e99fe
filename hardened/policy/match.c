/* What a policy says of one key. */
#include "hardened/policy/policy.h"

#include "hardened/policy/bridge.h"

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

static bool match_role(const struct policy *policy, enum policy_kind role,
                       struct policy_match *match)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct pattern *name = &policy->counters[i].roles[role].name;

        if (name->text != NULL && pattern_match(name, match->key, match->values)) {
            match->kind = role;
            match->counter = &policy->counters[i];
            match->known = name->uses;
            return true;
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

static bool match_near_miss(const struct policy *policy, struct policy_match *match)
{
    for (size_t i = 0; i < policy->count; i++) {
        if (pattern_match_loosely(&policy->counters[i].roles[POLICY_COUNTER].name, match->key)) {
            const bool blocked =
                policy->version == 1 && (match->key.size == 0 || is_a_scope(policy, match->key));

            match->kind = blocked ? POLICY_BLOCKED : POLICY_NEAR_MISS;
            match->counter = &policy->counters[i];
            return true;
        }
    }
    return false;
}

enum policy_kind policy_match(const struct policy *policy, const void *key, size_t size,
                              struct policy_match *match)
{
    match->kind = POLICY_UNCOVERED;
    match->counter = NULL;
    match->key = (hlg_bytes){size > 0 ? key : "", size};
    match->known = 0;
    if (is_bridge_name(match->key))
        return match->kind = POLICY_BRIDGE;
    /* Events come after near misses: a name that could be either must not be left unkeyed. */
    if (!match_role(policy, POLICY_COUNTER, match) && !match_near_miss(policy, match))
        for (enum policy_kind role = POLICY_ARCHIVE; role < POLICY_ROLES; role++)
            if (match_role(policy, role, match))
                break;
    return match->kind;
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
