/*
 * The refusal of unsafe policies. Outsiders choose the values in key names, so each rule is decided
 * over all possible names. Together the rules give this: two keys have one scope, or one companion,
 * only where the policy says so by leaving a placeholder out or by repeating a hidden scope.
 */
#include "hardened/policy/check.h"

#include "common/util/hash_tag.h"
#include "hardened/policy/bridge.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS_MAX = 10000000 /* of all searches for a name that two patterns can give */
};

static const char *const name_fields[POLICY_ROLES] = {"keys", "archive.key", "witness.key",
                                                      "events"};
static const char *const scope_fields[POLICY_ROLES] = {"scope", "archive.scope", "witness.scope"};

bool policy_refuse(struct problem *problem, const char *format, ...)
{
    char text[sizeof problem->text], *error = problem->text;
    size_t size = 0;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *at = text; *at != '\0' && size + sizeof "\\xNN" <= sizeof text; at++) {
        if (*at >= ' ' && *at <= '~')
            error[size++] = *at;
        else
            size += (size_t)snprintf(error + size, sizeof "\\xNN", "\\x%02x", (uint8_t)*at);
    }
    error[size] = '\0';
    problem->cause = CAUSE_INPUT;
    return false;
}

/* Finds a placeholder that `first` has and `second` lacks. A missing pattern lacks nothing. */
static const struct placeholder *only_in(const struct pattern *first, const struct pattern *second)
{
    for (size_t i = 0; i < first->count && second->text != NULL; i++)
        if ((second->uses >> first->placeholders[i].value & 1) == 0)
            return &first->placeholders[i];
    return NULL;
}

static bool check_counter(const struct policy_counter *counter, size_t index,
                          struct problem *problem)
{
    const struct policy_role *own = &counter->roles[POLICY_COUNTER];
    const struct policy_role *archive = &counter->roles[POLICY_ARCHIVE];
    const struct policy_role *witness = &counter->roles[POLICY_WITNESS];
    const struct {
        const struct placeholder *found;
        const char *field, *cure;
    } rules[] = {
        {only_in(&archive->scope, &archive->name), "archive.scope",
         "is not in the archive's key, which would get tokens of several scopes and count people "
         "twice; remove it from the scope, or add it to the key"},
        {only_in(&own->name, &witness->name), "witness.key",
         "is missing, so several keys would have one witness, which could check none; add it"},
        {only_in(&witness->scope, &own->scope), "witness.scope",
         "is not in the counter's scope, so a union of keys could not be checked against a union "
         "of witnesses; give the witness a \"scope\" without it"},
    };

    if (counter->fresh && counter->shares_scope)
        return policy_refuse(problem,
                             "counters[%zu].scope: fresh keys never merge, so they cannot "
                             "share a scope; remove \"scope\", and use an archive for unions",
                             index);
    if (counter->fresh && witness->name.text != NULL)
        return policy_refuse(problem,
                             "counters[%zu].witness: it would outlive each emptying of a "
                             "fresh key, and then disagree with it; remove the witness",
                             index);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].found != NULL)
            return policy_refuse(problem, "counters[%zu].%s: <%.*s> %s", index, rules[i].field,
                                 (int)rules[i].found->name.size,
                                 (const char *)rules[i].found->name.data, rules[i].cure);
    return true;
}

/* One role of one counter. */
struct place {
    size_t index;
    enum policy_kind role;
    const struct pattern *name, *scope;
    bool has_scope;
};

static struct place place_at(const struct policy *policy, size_t number)
{
    const size_t index = number / POLICY_ROLES;
    const enum policy_kind role = (enum policy_kind)(number % POLICY_ROLES);
    const struct policy_role *patterns = &policy->counters[index].roles[role];

    /* Version 2 begins no key under its own name. */
    const bool scoped = patterns->has_scope || (policy->version == 1 && role != POLICY_EVENTS);

    return (struct place){index, role, &patterns->name, scoped ? &patterns->scope : NULL,
                          patterns->has_scope};
}

static bool has_own_prefix(struct place place)
{
    return strncmp(place.name->text, OWN_PREFIX, strlen(OWN_PREFIX)) == 0;
}

static bool check_names(struct place earlier, struct place later, struct overlap_search *search,
                        struct problem *problem)
{
    if (earlier.role == POLICY_COUNTER && later.role == POLICY_COUNTER)
        return !pattern_covers(earlier.name, later.name) ||
               policy_refuse(problem,
                             "counters[%zu].keys: counters[%zu] matches all of these keys "
                             "first; move this counter above it, or remove one of them",
                             later.index, earlier.index);
    if (earlier.role == POLICY_EVENTS && later.role == POLICY_EVENTS)
        return true;

    const struct place companion = later.role != POLICY_COUNTER ? later : earlier;
    const struct place other = later.role != POLICY_COUNTER ? earlier : later;
    /* The application also reads and deletes its near misses, so none may be a hidden sketch. */
    const bool loose = other.role == POLICY_COUNTER && companion.role != POLICY_EVENTS;
    /* Otherwise a counter that starts with a placeholder would leave no name for a companion. */
    const bool yields = loose && !has_own_prefix(other);

    if (yields && has_own_prefix(companion))
        return true;
    return !pattern_overlap(search, other.name, loose, companion.name) ||
           policy_refuse(
               problem,
               "counters[%zu].%s: counters[%zu].%s can lead to the same key%s; "
               "give each a first or last word of its own%s. Both can give \"%s\"",
               companion.index, name_fields[companion.role], other.index, name_fields[other.role],
               loose ? ", since an outsider's value may be empty or hold a ':'" : "",
               yields ? ", or start the companion's with \"" OWN_PREFIX "\"" : "", search->example);
}

static bool has_default_scope(struct place place)
{
    return pattern_equal(place.name, place.scope);
}

static bool check_scopes(struct place earlier, struct place later, struct overlap_search *search,
                         struct problem *problem)
{
    const bool both_given = earlier.has_scope && later.has_scope;

    if (earlier.scope == NULL || later.scope == NULL)
        return true;
    /* A name is only one key, whichever counter takes it. */
    if (has_default_scope(earlier) && has_default_scope(later))
        return true;
    /* Counters share a scope on purpose, for unions across them; so do archives, and witnesses. */
    if (earlier.role == later.role && (later.role != POLICY_COUNTER || both_given) &&
        pattern_equal(earlier.scope, later.scope))
        return true;
    return !pattern_overlap(search, earlier.scope, false, later.scope) ||
           policy_refuse(
               problem,
               "counters[%zu].%s: it can equal counters[%zu].%s%s, so what an "
               "outsider learns from one key would work on the other; start each scope "
               "with a word of its own%s. Both can be \"%s\"",
               later.index, scope_fields[later.role], earlier.index, scope_fields[earlier.role],
               has_default_scope(earlier) || has_default_scope(later)
                   ? " (a scope is by default its key's name)"
                   : "",
               earlier.role == later.role && both_given ? ", or write the two alike to share it"
                                                        : "",
               search->example);
}

static bool check_pairs(const struct policy *policy, struct overlap_search *search,
                        struct problem *problem)
{
    for (size_t i = 0; i < policy->count * POLICY_ROLES; i++) {
        const struct place later = place_at(policy, i);

        for (size_t j = 0; j < i && later.name->text != NULL; j++) {
            const struct place earlier = place_at(policy, j);

            if (earlier.name->text != NULL && !(check_names(earlier, later, search, problem) &&
                                                check_scopes(earlier, later, search, problem)))
                return false;
            if (search->steps > STEPS_MAX)
                return policy_refuse(problem,
                                     "counters: the patterns are too many and too alike to be "
                                     "checked; start or end each with a word of its own");
        }
    }
    return true;
}

bool policy_check(const struct policy *policy, struct problem *problem)
{
    struct overlap_search *search = calloc(1, sizeof *search);
    bool safe = search != NULL ? check_pairs(policy, search, problem) : no_memory(problem);

    free(search);
    for (size_t i = 0; safe && i < policy->count; i++)
        safe = check_counter(&policy->counters[i], i, problem);
    return safe;
}

/* Braces are a real hash tag unless they are empty, follow an earlier pair, or hold such a word. */
#define VARIABLE_WORDS                                                                             \
    "day|date|hour|minute|week|month|year|time|timestamp|epoch|today|period|site|host|tenant|id|"  \
    "[ymdh_.-]*yy[ymdh_.-]*"
#define TEMPLATE                                                                                   \
    "[$#][{][^<>{}]*[}]|[{](([a-z0-9]*[_.])*(" VARIABLE_WORDS "))?[}]|[}][^{]*[{][a-z_]+[}]|"      \
    "%[ymhsjuvwg]|%[df]([^0-9a-f]|$)"

bool policy_lacks_templates(const struct policy *policy, struct problem *problem)
{
    regex_t template;
    size_t i = 0;

    if (regcomp(&template, TEMPLATE, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return no_memory(problem);
    while (i < policy->count &&
           regexec(&template, policy->counters[i].roles[POLICY_COUNTER].name.text, 0, NULL, 0) != 0)
        i++;
    regfree(&template);
    return i == policy->count ||
           policy_refuse(problem,
                         "counters[%zu].keys: \"%s\" would match only that very text; write each "
                         "part that varies as <name>, as in visitors:<day>, and a hash tag as "
                         "{<name>}",
                         i, policy->counters[i].roles[POLICY_COUNTER].name.text);
}

/* Each value is 0xff, which no literal holds, and its own index. So one name stands for all. */
static hlg_bytes sample_name(const struct pattern *pattern, char name[PATTERN_MAX])
{
    uint8_t bytes[PLACEHOLDERS_MAX][2];
    hlg_bytes values[PLACEHOLDERS_MAX];

    for (size_t i = 0; i < PLACEHOLDERS_MAX; i++) {
        bytes[i][0] = 0xff;
        bytes[i][1] = (uint8_t)i;
        values[i] = (hlg_bytes){bytes[i], 2};
    }
    return (hlg_bytes){name, pattern_expand(pattern, values, name, PATTERN_MAX)};
}

bool policy_suits_cluster(const struct policy *policy, struct problem *problem)
{
    char key[PATTERN_MAX], companion[PATTERN_MAX];

    for (size_t i = 0; i < policy->count; i++) {
        const struct policy_role *roles = policy->counters[i].roles;

        for (enum policy_kind role = POLICY_ARCHIVE; role <= POLICY_WITNESS; role++)
            if (roles[role].name.text != NULL &&
                !same_hash_tag(sample_name(&roles[POLICY_COUNTER].name, key),
                               sample_name(&roles[role].name, companion)))
                return policy_refuse(
                    problem,
                    "counters[%zu].%s: on a cluster it needs its key's hash "
                    "tag; put the same {tag} in both or, if \"keys\" has no braces, "
                    "write \"%s:{%s}\"",
                    i, name_fields[role], policy_kind_name(role), roles[POLICY_COUNTER].name.text);
    }
    return true;
}
