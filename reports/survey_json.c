#include "reports/survey.h"

#include <sodium.h>

static json_t *json_name(const byte_array *name)
{
    return name->count > 0 ? json_text(name->items, name->count) : json_null();
}

static json_t *json_pattern(const struct pattern *pattern)
{
    return pattern->text != NULL ? json_phrase(pattern->text) : json_null();
}

static json_t *json_hex(hlg_bytes bytes)
{
    char *hex = malloc(2 * bytes.size + 1);
    json_t *string =
        hex ? json_string(sodium_bin2hex(hex, 2 * bytes.size + 1, bytes.data, bytes.size)) : NULL;

    free(hex);
    return string;
}

static json_t *companion_json(const struct treated_role *role)
{
    if (role->name.count == 0)
        return json_null();
    return json_pack("{s:o, s:o, s:s?}", "key", json_name(&role->name), "scope",
                     json_name(&role->scope), "key_id", *role->key_id ? role->key_id : NULL);
}

static json_t *key_json(const struct survey *survey, hlg_bytes key, bool stored)
{
    struct treatment treatment = {0};
    const struct treated_role *roles = treatment.roles;
    json_t *json = NULL;

    if (survey_treat(survey, key, &treatment)) {
        const enum policy_kind kind = treatment.match.kind;
        const struct policy_counter *counter = treatment.match.counter;
        const struct treated_role *own = &roles[kind < POLICY_ROLES ? kind : POLICY_COUNTER];

        json = json_pack(
            "{s:o, s:o, s:b, s:s, s:o, s:o, s:s?, s:s?, s:o, s:o, s:o}", "key",
            json_text(key.data, key.size), "key_hex", json_hex(key), "stored", stored, "kind",
            policy_kind_name(kind), "counter",
            counter != NULL ? json_integer(counter - survey->census.policy->counters) : json_null(),
            "scope", json_name(&own->scope), "canon",
            counter != NULL ? hlg_canon_name(counter->canon) : NULL, "key_id",
            *own->key_id ? own->key_id : NULL, "archive", companion_json(&roles[POLICY_ARCHIVE]),
            "witness", companion_json(&roles[POLICY_WITNESS]), "events",
            json_name(&roles[POLICY_EVENTS].name));
    }
    treatment_free(&treatment);
    return json;
}

static json_t *json_seconds(long long seconds)
{
    return seconds > 0 ? json_integer(seconds) : json_null();
}

static json_t *scope_json(const struct policy *policy, const struct policy_role *role)
{
    return policy->version == 1 || role->has_scope ? json_pattern(&role->scope) : json_null();
}

static json_t *role_json(const struct policy *policy, const struct policy_role *role)
{
    if (role->name.text == NULL)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "key", json_pattern(&role->name), "scope",
                     scope_json(policy, role), "expire", json_seconds(role->expire));
}

static json_t *stored_json(const struct census *census, size_t index)
{
    const struct counter_census *found = &census->counters[index];
    const uint64_t *keys = found->keys;

    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "plain", json_count(keys[STANDING_PLAIN]),
        "current", json_count(keys[STANDING_CURRENT]), "previous",
        json_count(keys[STANDING_PREVIOUS]), "foreign", json_count(keys[STANDING_FOREIGN]),
        "unknown", json_count(keys[STANDING_UNKNOWN]), "added_bytes",
        json_count(found->added_bytes), "previous_needed_for",
        found->previous_for == NEVER ? json_null() : json_integer(found->previous_for),
        "unions_refused", found->mixes_masters || found->mixes_lives, "misses",
        census_misses(census, index));
}

static json_t *counter_json(const struct survey *survey, size_t index)
{
    const struct policy *policy = survey->census.policy;
    const struct policy_counter *counter = &policy->counters[index];
    const struct policy_role *roles = counter->roles;

    return json_pack("{s:o, s:o, s:s, s:o, s:b, s:b, s:o, s:o, s:o, s:o}", "keys",
                     json_pattern(&roles[POLICY_COUNTER].name), "scope",
                     scope_json(policy, &roles[POLICY_COUNTER]), "canon",
                     hlg_canon_name(counter->canon), "window", json_seconds(counter->window),
                     "fresh", counter->fresh, "shares_scope", counter->shares_scope, "archive",
                     role_json(policy, &roles[POLICY_ARCHIVE]), "witness",
                     role_json(policy, &roles[POLICY_WITNESS]), "events",
                     json_pattern(&roles[POLICY_EVENTS].name), "stored",
                     survey->has_server ? stored_json(&survey->census, index) : json_null());
}

static json_t *uncovered_json(const struct groups *groups)
{
    json_t *all = json_array();
    char pattern[PATTERN_MAX + 1];

    for (size_t i = 0; i < groups->count; i++) {
        group_pattern(&groups->items[i], 0, pattern);
        json_array_append_new(all, json_pack("{s:o, s:o}", "keys", json_phrase(pattern), "sketches",
                                             json_count(groups->items[i].names)));
    }
    return all;
}

static json_t *commands_json(const struct rehearsal *rehearsal)
{
    static const char *const names[] = {[MISHAP_STAYS_PLAIN] = "stays-plain",
                                        [MISHAP_RESERVED_NAME] = "reserved-name",
                                        [MISHAP_MOVED_VALUE] = "moved-value",
                                        [MISHAP_SCOPES_DIFFER] = "scopes-differ",
                                        [MISHAP_BRIDGE_LACKING] = "no-bridge"};
    json_t *incidents = json_array();

    for (const struct incident *one = rehearsal->incidents;
         one < rehearsal->incidents + rehearsal->count; one++)
        json_array_append_new(incidents,
                              json_pack("{s:s, s:s, s:b, s:o, s:o, s:o}", "command", one->command,
                                        "reason", names[one->mishap], "refused",
                                        one->mishap != MISHAP_STAYS_PLAIN, "count",
                                        json_count(one->count), "line", json_count(one->line),
                                        "key", json_text(one->key, one->key_size)));
    return json_pack("{s:o, s:o, s:o, s:o}", "read", json_count(rehearsal->commands), "refused",
                     json_count(rehearsal->refused), "script_adds",
                     json_count(rehearsal->script_adds), "incidents", incidents);
}

json_t *survey_json(const void *result)
{
    const struct survey *survey = result;
    const struct census *census = &survey->census;
    json_t *counters = json_array(), *problems = json_array(), *keys = json_array();
    json_t *sketches = survey->has_server ? json_object() : json_null();

    for (size_t i = 0; i < census->policy->count; i++)
        json_array_append_new(counters, counter_json(survey, i));
    for (size_t i = 0; i < smaller(census->scan.problem_count, SCAN_PROBLEMS_MAX); i++)
        json_array_append_new(problems, json_phrase(census->scan.problems[i]));
    for (enum policy_kind kind = 0; survey->has_server && kind <= POLICY_UNCOVERED; kind++)
        json_object_set_new(sketches, policy_kind_name(kind), json_count(census->sketches[kind]));
    for (size_t i = 0; i < list_count(&survey->named); i++)
        json_array_append_new(keys, key_json(survey, list_at(&survey->named, i), false));
    for (size_t i = 0; i < list_count(&census->strays); i++)
        json_array_append_new(keys, key_json(survey, list_at(&census->strays, i), true));
    return json_pack("{s:i, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "schema", 1, "counters", counters,
                     "suits_cluster", survey->cluster_problem.cause == CAUSE_NONE, "sketches",
                     sketches, "uncovered", uncovered_json(&census->uncovered), "commands",
                     survey->has_commands ? commands_json(&survey->rehearsal) : json_null(),
                     "problems", problems, "keys", keys);
}
