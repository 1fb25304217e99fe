#include "hardened/survey/survey.h"

#include <string.h>

bool survey_finds_refusal(const struct survey *survey)
{
    const struct census *census = &survey->census;
    bool refuses = survey->rehearsal.refused > 0 ||
                   (census->scan.is_cluster && survey->cluster_problem.cause != CAUSE_NONE);

    for (size_t i = 0; i < census->policy->count; i++)
        refuses |= census->counters[i].keys[STANDING_FOREIGN] > 0 ||
                   census->counters[i].mixes_masters || census->counters[i].mixes_lives;
    return refuses;
}

bool survey_finds_miss(const struct survey *survey)
{
    bool misses = false;

    for (size_t i = 0; i < survey->census.policy->count; i++)
        misses |= census_misses(&survey->census, i);
    return misses;
}

uint64_t survey_strays(const struct survey *survey)
{
    uint64_t strays = 0;

    for (enum policy_kind kind = 0; kind <= POLICY_UNCOVERED; kind++)
        strays += is_stray(kind) ? survey->census.sketches[kind] : 0;
    for (size_t i = 0; i < list_count(&survey->named); i++) {
        const hlg_bytes key = list_at(&survey->named, i);
        struct policy_match match;

        strays += is_stray(policy_match(survey->census.policy, key.data, key.size, &match));
    }
    return strays;
}

static bool treat_role(const struct census *census, const struct policy_match *match,
                       enum policy_kind role, struct treated_role *treated)
{
    const size_t room = match->key.size + POLICY_GROWTH_MAX;

    treated->name.count = treated->scope.count = 0;
    treated->key_id[0] = '\0';
    if (!array_reserve(&treated->name, room) || !array_reserve(&treated->scope, room))
        return false;
    treated->name.count = policy_name(match, role, treated->name.items, room);
    if (treated->name.count == 0 || role == POLICY_EVENTS ||
        (census->policy->version > 1 &&
         (match->kind == POLICY_NEAR_MISS || !match->counter->roles[role].has_scope)))
        return true;
    treated->scope.count = policy_scope(match, role, treated->scope.items, room);
    if (census->keyring != NULL && !(role == POLICY_COUNTER && match->counter->fresh)) {
        const struct feed feed = keyring_birth(census->keyring, match, role);

        if (feed.scope != NULL)
            memcpy(treated->key_id, hlg_scope_key_id(feed.scope), sizeof treated->key_id);
    }
    return true;
}

bool survey_treat(const struct survey *survey, hlg_bytes key, struct treatment *treatment)
{
    policy_match(survey->census.policy, key.data, key.size, &treatment->match);
    for (enum policy_kind role = POLICY_COUNTER; role < POLICY_ROLES; role++)
        if (!treat_role(&survey->census, &treatment->match, role, &treatment->roles[role]))
            return false;
    return true;
}

void treatment_free(struct treatment *treatment)
{
    for (size_t role = 0; role < POLICY_ROLES; role++) {
        array_free(&treatment->roles[role].name);
        array_free(&treatment->roles[role].scope);
    }
}
