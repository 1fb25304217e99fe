/*
 * Under a policy that is accepted, no key reaches another's scope or companion. An input is a
 * policy, a form feed, and lines. Each line is tried as a key, and as a placeholder's value.
 *
 * No MSan: Jansson is not built for it.
 */
#include "hardened/policy/policy.h"
#include "fuzz/fuzz.h"
#include "hardened/policy/bridge.h"

enum {
    LINES = 4,
    LINE_SIZE_MAX = 24,
    COUNTERS_TRIED = 4,
    NAME_ROOM = PLACEHOLDERS_MAX * LINE_SIZE_MAX + 2 * POLICY_GROWTH_MAX,
    SKETCHES_MAX = LINES * (1 + COUNTERS_TRIED) * POLICY_ROLES
};

struct name {
    size_t size;
    char bytes[NAME_ROOM];
};

/* A sketch that some add writes to. */
static struct sketch {
    struct name key, name, scope; /* the key that the add named, and the sketch's own */
    const struct policy_counter *counter;
    enum policy_kind kind; /* a role, or a near miss */
    bool has_scope;        /* otherwise it has lives */
} sketches[SKETCHES_MAX];
static size_t sketch_count;

static bool same(const struct name *first, const struct name *second)
{
    return first->size == second->size && memcmp(first->bytes, second->bytes, first->size) == 0;
}

static void check_pair(const struct sketch *first, const struct sketch *second)
{
    if (same(&first->name, &second->name)) {
        REQUIRE(first->kind == second->kind && first->counter == second->counter);
        REQUIRE(same(&first->scope, &second->scope));
        REQUIRE(same(&first->key, &second->key) || first->kind == POLICY_ARCHIVE);
    } else if (first->has_scope && second->has_scope && same(&first->scope, &second->scope)) {
        REQUIRE(first->kind == second->kind && first->kind != POLICY_NEAR_MISS);
        REQUIRE(first->kind != POLICY_COUNTER || first->counter != second->counter ||
                first->counter->shares_scope);
        REQUIRE(first->counter == second->counter ||
                pattern_equal(&first->counter->roles[first->kind].scope,
                              &second->counter->roles[first->kind].scope));
    }
}

static void add_to(const struct policy *policy, const struct name *key)
{
    struct policy_match match, back;
    const enum policy_kind kind = policy_match(policy, key->bytes, key->size, &match);

    if (kind != POLICY_COUNTER && kind != POLICY_NEAR_MISS)
        return;
    for (enum policy_kind role = POLICY_COUNTER; role <= POLICY_WITNESS; role++) {
        struct sketch *sketch = &sketches[sketch_count];

        sketch->key = *key;
        sketch->counter = match.counter;
        sketch->kind = role == POLICY_COUNTER ? kind : role;
        sketch->has_scope = policy->version == 1 ||
                            (kind == POLICY_COUNTER && match.counter->roles[role].has_scope);
        sketch->name.size = policy_name(&match, role, sketch->name.bytes, NAME_ROOM);
        sketch->scope.size = policy_scope(&match, role, sketch->scope.bytes, NAME_ROOM);
        if (role != POLICY_COUNTER && sketch->name.size == 0)
            continue;
        REQUIRE(sketch->name.size <= key->size + POLICY_GROWTH_MAX);
        REQUIRE(sketch->scope.size > 0 || !sketch->has_scope);
        REQUIRE(sketch->scope.size <= key->size + POLICY_GROWTH_MAX);
        REQUIRE(role != POLICY_COUNTER || same(&sketch->name, key));
        if (is_bridge_name((hlg_bytes){sketch->name.bytes, sketch->name.size}))
            continue;
        /* So an add that names a companion is never taken for an add to a counter. */
        REQUIRE(policy_match(policy, sketch->name.bytes, sketch->name.size, &back) == sketch->kind);
        REQUIRE(back.counter == match.counter);
        for (size_t i = 0; i < sketch_count; i++)
            check_pair(&sketches[i], sketch);
        sketch_count++;
    }
}

static hlg_bytes take_until(struct input *input, char separator)
{
    const uint8_t *end = memchr(input->data, separator, input->size);
    const hlg_bytes taken = take_bytes(input, end != NULL ? (size_t)(end - input->data) : SIZE_MAX);

    take_bytes(input, 1);
    return taken;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const hlg_bytes text = take_until(&input, '\f');
    hlg_bytes lines[LINES], values[PLACEHOLDERS_MAX];
    struct problem problem = {0};
    struct policy policy;
    struct name key;

    if (!policy_from_text(&policy, text.data, text.size, "a/b", &problem)) {
        REQUIRE(*problem.text != '\0' && policy.count == 0);
        for (const char *at = problem.text; *at != '\0'; at++)
            REQUIRE(*at >= ' ' && *at <= '~');
        return 0;
    }
    REQUIRE(policy_suits_cluster(&policy, &problem) || *problem.text != '\0');
    for (size_t i = 0; i < LINES; i++) {
        lines[i] = take_until(&input, '\n');
        lines[i].size = lines[i].size < LINE_SIZE_MAX ? lines[i].size : LINE_SIZE_MAX;
    }
    sketch_count = 0;
    for (size_t first = 0; first < LINES; first++) {
        key.size = lines[first].size;
        memcpy(key.bytes, lines[first].data, key.size);
        add_to(&policy, &key);
        for (size_t i = 0; i < PLACEHOLDERS_MAX; i++)
            values[i] = lines[(first + i) % LINES];
        for (size_t i = 0; i < policy.count && i < COUNTERS_TRIED; i++) {
            key.size = pattern_expand(&policy.counters[i].roles[POLICY_COUNTER].name, values,
                                      key.bytes, NAME_ROOM);
            add_to(&policy, &key);
        }
    }
    policy_free(&policy);
    return 0;
}
