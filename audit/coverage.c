#include "audit/coverage.h"

#include "common/util/number.h"

#include <string.h>

enum {
    HEAD_SIZE = 16 /* no more of a value is needed to know it for a sketch */
};

static bool add_key(struct coverage *coverage, hlg_bytes name, bool stored)
{
    struct policy_match match;
    const enum policy_kind kind = policy_match(coverage->policy, name.data, name.size, &match);

    coverage->strays += kind >= POLICY_NEAR_MISS;
    coverage->stored[kind] += stored;
    if (stored && kind <= POLICY_WITNESS)
        coverage->by_counter[match.counter - coverage->policy->counters][kind]++;
    return list_append(&coverage->names, name) &&
           array_push(&coverage->keys,
                      (struct covered_key){list_count(&coverage->names) - 1, kind, stored});
}

bool coverage_add_name(struct coverage *coverage, hlg_bytes name)
{
    return add_key(coverage, name, false);
}

static const char *visit(void *context, const struct endpoint *node, hlg_bytes key, hlg_bytes value,
                         bool oversized)
{
    (void)node;
    (void)value;
    (void)oversized;
    return add_key(context, key, true) ? NULL : "out of memory";
}

static int by_name(const void *first_key, const void *second_key, void *names)
{
    const hlg_bytes first = list_at(names, ((const struct covered_key *)first_key)->name);
    const hlg_bytes second = list_at(names, ((const struct covered_key *)second_key)->name);
    const int order = memcmp(first.data, second.data, smaller(first.size, second.size));

    return order != 0 ? order : (first.size > second.size) - (first.size < second.size);
}

void coverage_scan(struct coverage *coverage, const struct endpoint *endpoint)
{
    const size_t named = coverage->keys.count;
    struct scan *scan = &coverage->scan;

    coverage->scanned = true;
    scan->magic = "HYLL";
    scan->limit = HEAD_SIZE;
    scan->keys_max = UINT32_MAX;
    scan->visit = visit;
    scan->context = coverage;
    scan_server(scan, endpoint);
    if (coverage->keys.count > named)
        qsort_r(coverage->keys.items + named, coverage->keys.count - named,
                sizeof *coverage->keys.items, by_name, &coverage->names);
    else if (scan->problem_count == 0)
        scan_problem(scan, "no sketch matches %.200s; check the pattern, and the database",
                     scan->pattern);
}

static bool describe_role(const struct coverage *coverage, const struct policy_match *match,
                          enum policy_kind role, struct treated_role *treated)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) char memory[HLG_SCOPE_SIZE];
    const size_t room = match->key.size + POLICY_GROWTH_MAX;
    hlg_scope *scope;

    treated->name.count = treated->scope.count = 0;
    treated->key_id[0] = '\0';
    if (!array_reserve(&treated->name, room) || !array_reserve(&treated->scope, room))
        return false;
    treated->name.count = policy_name(match, role, treated->name.items, room);
    treated->scope.count = policy_scope(match, role, treated->scope.items, room);
    /* A fresh key's scope has a part that only its value tells. */
    if (coverage->master == NULL || treated->scope.count == 0 ||
        (role == POLICY_COUNTER && match->counter->fresh))
        return true;
    if (hlg_scope_init(&scope, memory, sizeof memory, coverage->master, match->counter->canon,
                       treated->scope.items, treated->scope.count) != HLG_OK)
        return false;
    memcpy(treated->key_id, hlg_scope_key_id(scope), sizeof treated->key_id);
    hlg_scope_free(scope);
    return true;
}

bool coverage_describe(const struct coverage *coverage, const struct covered_key *key,
                       struct treatment *treatment)
{
    treatment->key = list_at(&coverage->names, key->name);
    policy_match(coverage->policy, treatment->key.data, treatment->key.size, &treatment->match);
    for (enum policy_kind role = POLICY_COUNTER; role < POLICY_ROLES; role++)
        if (!describe_role(coverage, &treatment->match, role, &treatment->roles[role]))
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

void coverage_free(struct coverage *coverage)
{
    list_free(&coverage->names);
    array_free(&coverage->keys);
}
