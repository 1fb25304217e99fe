#include "hardened/survey/census.h"

#include "hardened/policy/bridge.h"

#include <string.h>

enum {
    KEY_OVERHEAD = 100 /* bytes, roughly, for a server's entry, name and expiry */
};

static void count_under(struct keys_under *under, const struct scanned_key *key)
{
    const struct period period = period_in(key->name);

    under->count++;
    under->lasting += key->ttl < 0;
    under->undated += period.end == 0;
    under->endless += key->ttl < 0 && period.end == 0;
    under->ttl = key->ttl > under->ttl ? key->ttl : under->ttl;
    under->latest = period.end > under->latest ? period.end : under->latest;
}

/* An archive needs its master key and bridges as a key does, and usually for longer. */
static void count_key(struct census *census, struct counter_census *counter,
                      const struct policy_match *match, const struct scanned_key *key)
{
    const enum policy_kind role = policy_own_role(match);
    const struct head head = head_read(key->value.data, key->value.size);
    struct feed feed = {head.state == HEAD_FILLED && head.mark == MARK_NONE ? FEED_PLAIN
                                                                            : FEED_NONE};

    if (head_is_new(head))
        return;
    if (head.mark != MARK_NONE && census->keyring == NULL) {
        counter->keys[STANDING_UNKNOWN]++;
        census->unknown++;
        return;
    }
    if (head.mark != MARK_NONE)
        feed = keyring_feed(census->keyring, match, role, head.mark);
    if (feed.kind == FEED_NONE) {
        counter->keys[STANDING_FOREIGN]++;
        return;
    }

    const size_t master =
        feed.kind == FEED_PLAIN ? UNDER_PLAIN : (size_t)(feed.master - census->keyring->masters);

    counter->keys[master == UNDER_PLAIN ? STANDING_PLAIN
                  : master == 0         ? STANDING_CURRENT
                                        : STANDING_PREVIOUS] += role == POLICY_COUNTER;
    count_under(&counter->under[master], key);
    if (feed.kind == FEED_LIFE && match->kind == POLICY_COUNTER && match->counter->has_twins)
        count_under(&counter->lives, key);
}

static bool take(void *context, const struct scanned_key *key, struct problem *problem)
{
    struct census *census = context;
    struct policy_match match;
    hlg_bytes owner;

    const enum policy_kind kind =
        policy_match(census->policy, key->name.data, key->name.size, &match);
    if (kind == POLICY_COUNTER)
        census->counters[match.counter - census->policy->counters].others += !key->is_sketch;
    if (!key->is_sketch)
        return true;
    if (kind == POLICY_BRIDGE && bridge_key(key->name, &owner))
        policy_match(census->policy, owner.data, owner.size, &match);
    census->sketches[kind]++;
    if (kind == POLICY_UNCOVERED)
        groups_add(&census->uncovered, key->name);
    if (match.counter != NULL) {
        struct counter_census *counter =
            &census->counters[match.counter - census->policy->counters];
        const bool is_key = kind == POLICY_COUNTER || kind == POLICY_NEAR_MISS;

        *(is_key ? &counter->key_bytes : &counter->companion_bytes) += key->size + KEY_OVERHEAD;
        if (is_key || (kind == POLICY_ARCHIVE && census->policy->version > 1))
            count_key(census, counter, &match, key);
        if (kind == POLICY_BRIDGE)
            counter->bridges++;
        else if (kind != POLICY_BLOCKED)
            counter->sketches[kind == POLICY_NEAR_MISS ? POLICY_COUNTER : kind]++;
    }
    return !is_stray(kind) || list_count(&census->strays) == STRAYS_LISTED ||
           list_append(&census->strays, key->name) || no_memory(problem);
}

/* A companion grows at most as large as its key. A key and its archive each get a bridge. */
static uint64_t added_bytes(const struct policy *policy, const struct policy_counter *counter,
                            const struct counter_census *census)
{
    const struct policy_role *roles = counter->roles;
    const unsigned archives = roles[POLICY_ARCHIVE].name.text != NULL;
    const unsigned witnesses = roles[POLICY_WITNESS].name.text != NULL;
    const bool bridging =
        policy->version > 1 && policy->previous[0] != NULL &&
        (policy->key_file == NULL || strcmp(policy->key_file, policy->previous[0]) != 0);
    const uint64_t total =
        census->key_bytes *
        (archives + witnesses + (bridging ? archives + roles[POLICY_COUNTER].has_scope : 0));

    return total > census->companion_bytes ? total - census->companion_bytes : 0;
}

static size_t index_of(const struct census *census, const char *master)
{
    size_t index = 0;

    if (master_is_plain(master))
        return UNDER_PLAIN;
    while (census->keyring != NULL && index < census->keyring->count &&
           strcmp(census->keyring->masters[index].path, master) != 0)
        index++;
    return index;
}

/* Names tell this if they hold a period. `latest` ends the counter's latest one. */
static bool unions_reach(const struct keys_under *under, long window, long long latest)
{
    return under->count > 0 &&
           (under->undated > 0 || window == 0 || under->latest + window > latest);
}

/* Plain keys need `previous` only while unions reach them. Keyed ones also need it to be fed and
 * audited. */
static void judge_older_keys(struct census *census, const struct policy_counter *counter,
                             struct counter_census *found)
{
    const struct policy *policy = census->policy;
    const size_t current = master_is_plain(policy->key_file) ? UNDER_PLAIN : 0;
    const bool bridging = policy->version > 1 && policy->previous[0] != NULL;
    const size_t bridged = bridging ? index_of(census, policy->previous[0]) : current;
    const bool is_united = counter->has_twins || (policy->version > 1 &&
                                                  counter->roles[POLICY_ARCHIVE].name.text != NULL);
    long long latest = 0;

    for (size_t i = 0; i <= UNDER_PLAIN; i++)
        latest = found->under[i].latest > latest ? found->under[i].latest : latest;
    found->mixes_lives = unions_reach(&found->lives, counter->window, latest);
    for (size_t i = 0; i <= UNDER_PLAIN; i++) {
        const struct keys_under *under = &found->under[i];
        const bool in_reach = is_united && unions_reach(under, counter->window, latest);
        long long needed = in_reach ? counter->window : 0;

        if (i == current || under->count == 0)
            continue;
        if (under->lasting == 0 && (i != UNDER_PLAIN || under->ttl < needed))
            needed = under->ttl;
        else if (i != UNDER_PLAIN || (is_united && under->endless > 0))
            needed = NEVER;
        if (found->previous_for != NEVER && (needed == NEVER || needed > found->previous_for))
            found->previous_for = needed;
        census->has_older_keys |= in_reach;
        /* Keys under a third master can only be read through bridges of their own, and so can keys
         * that are under the current one already. */
        if (in_reach && i != bridged)
            found->mixes_masters |=
                i == UNDER_PLAIN || bridged != UNDER_PLAIN || found->bridges == 0;
        else if (in_reach)
            found->mixes_masters |= found->under[current].count > 0 && found->bridges == 0;
    }
}

void census_take(struct census *census, const struct endpoint *endpoint)
{
    const struct policy *policy = census->policy;
    struct scan *scan = &census->scan;
    uint64_t sketches = 0;

    scan->every_database = scan->with_ttl = scan->constant_memory = true;
    scan->take = take;
    scan->context = census;
    scan_server(scan, endpoint);
    groups_finish(&census->uncovered);
    for (size_t i = 0; i < policy->count; i++) {
        census->counters[i].added_bytes =
            added_bytes(policy, &policy->counters[i], &census->counters[i]);
        judge_older_keys(census, &policy->counters[i], &census->counters[i]);
    }
    for (size_t kind = 0; kind <= POLICY_UNCOVERED; kind++)
        sketches += census->sketches[kind];
    if (census->unknown > 0)
        scan_problem(
            scan, "some keys are marked, and only the policy's key files can tell whose they are");
    if (sketches == 0 && scan->problem_count == 0)
        scan_problem(scan, "no sketch matches %.200s; check the pattern, and the database",
                     scan->pattern);
}

bool census_misses(const struct census *census, size_t counter)
{
    return census->counters[counter].sketches[POLICY_COUNTER] == 0 &&
           census->sketches[POLICY_UNCOVERED] > 0;
}

void census_free(struct census *census)
{
    list_free(&census->strays);
}
