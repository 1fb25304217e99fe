/*
 * On a live server a key and its witness are neither written nor read at one instant, so either may
 * be ahead of the other. A key that looks wrong is therefore read again a second later, with its
 * companions, and is judged on the two counts that lie closest together. Counts only grow, so a
 * companion that lags by less than that second cannot cause a finding.
 */
#include "audit/checks.h"
#include "audit/compare.h"
#include "common/redis/pipeline.h"
#include "common/util/clock.h"
#include "common/util/number.h"
#include "hardened/policy/bridge.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum {
    LAG_SECONDS = 1,
    COMPANION_RULES = 1U << RULE_MISSING_COMPANION | 1U << RULE_EXCEEDS_EVENTS |
                      1U << RULE_WITNESS | 1U << RULE_BRIDGE | 1U << RULE_SHORT_ARCHIVE
};

struct count_range {
    enum presence presence;
    uint64_t low, high; /* over every look; an absent key reads 0 */
    uint64_t digest;    /* of its registers */
    unsigned mark, seal;
};

struct check {
    struct audited *key;
    struct inspection as_scanned;
    struct count_range ranges[COMPANIONS_END]; /* the key's own is at POLICY_COUNTER */
    bool bridge_is_sealed;                     /* to this key, at any look */
    bool bridge_is_plain;
};

struct fetch {
    struct request request;
    struct count_range *range;
    size_t role;
    bool by_get;
    char name[];
};

struct checker {
    struct audit *audit;
    struct endpoint endpoint;
    ARRAY(struct check) checks; /* by database */
    struct pipeline pipeline;
    size_t unread;
    char refusal[128]; /* the first */
};

/* No valid value is longer, and the start of a longer one may be valid: ask for one byte more. */
static void write_fetch(struct client *client, const struct request *request)
{
    if (((const struct fetch *)request)->by_get)
        client_queue(client, "GET %b", request->key.data, request->key.size);
    else
        client_queue(client, "GETRANGE %b 0 %u", request->key.data, request->key.size,
                     (unsigned)HLG_VALUE_MAX);
}

static enum presence read_value(const struct fetch *fetch, const redisReply *value,
                                hlg_sketch *scratch, uint64_t *number)
{
    if (value->len == 0)
        return PRESENCE_ABSENT;
    if (fetch->role == POLICY_EVENTS)
        return parse_decimal(value->str, INT64_MAX, number) == value->str + value->len
                   ? PRESENCE_FOUND
                   : PRESENCE_UNUSABLE;
    if (hlg_sketch_decode(scratch, value->str, value->len) != HLG_OK ||
        hlg_sketch_count(scratch, number) != HLG_OK)
        return PRESENCE_UNUSABLE;
    fetch->range->digest = XXH3_64bits(hlg_sketch_registers(scratch), HLG_REDIS_REGISTERS);
    fetch->range->mark = mark_read(value->str, value->len);
    fetch->range->seal = bridge_seal(value->str, value->len);
    return PRESENCE_FOUND;
}

static bool take_fetch(void *context, struct client *client, struct request *request,
                       const redisReply *reply)
{
    struct checker *checker = context;
    struct fetch *fetch = (struct fetch *)request;
    struct count_range *range = fetch->range;
    uint64_t number = 0;

    if (!fetch->by_get && may_need_get(reply)) {
        fetch->by_get = true;
        return false;
    }
    if (is_reply(reply, REDIS_REPLY_STRING) || is_reply(reply, REDIS_REPLY_NIL))
        range->presence = read_value(fetch, reply, checker->audit->scratch, &number);
    else if (is_error_reply(reply, "WRONGTYPE"))
        range->presence = PRESENCE_UNUSABLE;
    else if (!is_reply(reply, REDIS_REPLY_ERROR))
        client_refuse(client, reply, "GETRANGE");
    else if (checker->unread++ == 0)
        snprintf(checker->refusal, sizeof checker->refusal, "%s", reply->str);
    if (range->presence != PRESENCE_FOUND)
        number = 0;
    range->low = smaller(range->low, number);
    range->high = number > range->high ? number : range->high;
    return true;
}

static struct request *new_fetch(const struct policy_match *match, size_t role,
                                 struct count_range *range)
{
    const size_t capacity = match->key.size + POLICY_GROWTH_MAX + BRIDGE_GROWTH_MAX;
    struct fetch *fetch = malloc(sizeof *fetch + capacity);

    if (fetch == NULL)
        return NULL;
    *fetch = (struct fetch){.range = range, .role = role};
    fetch->request.size = role == COMPANION_BRIDGE
                              ? bridge_name(match->key, fetch->name, capacity)
                              : policy_name(match, (enum policy_kind)role, fetch->name, capacity);
    fetch->request.key = (hlg_bytes){fetch->name, fetch->request.size};
    return &fetch->request;
}

/* --rate counts these reads too. It pauses only between keys, and at most ten times a second. */
static void pace(struct checker *checker, size_t reads)
{
    struct scan *scan = &checker->audit->scan;
    const double now = monotonic_seconds();

    scan->due = (scan->due > now ? scan->due : now) + (double)reads / (double)scan->rate;
    if (scan->due > now + 0.1 && pipeline_drain(&checker->pipeline))
        sleep_until(scan->due);
}

/* A write that bypasses the module misses the bridge, so a doubtful writer's are not compared. */
static bool is_sought(const struct audit *audit, const struct audited *key, size_t role)
{
    const struct policy *policy = audit->policy;
    const struct policy_role *roles = policy->counters[key->counter].roles;

    if (role != COMPANION_BRIDGE)
        return roles[role].name.text != NULL;
    return policy->version > 1 && roles[POLICY_COUNTER].has_scope &&
           (policy->previous[0] != NULL || policy->next != NULL) &&
           key->inspection.standing.writer == WRITER_NOT_IN_DOUBT;
}

static void request_companions(struct checker *checker, struct check *check)
{
    const struct audit *audit = checker->audit;
    const struct policy_match match = match_of(audit, check->key);
    size_t reads = 0;

    for (size_t role = 0; role < COMPANIONS_END; role++) {
        struct count_range *range = &check->ranges[role];

        if (!is_sought(audit, check->key, role))
            continue;
        range->presence = PRESENCE_UNREAD;
        if (checker->pipeline.problem.cause == CAUSE_NONE)
            reads += pipeline_submit(&checker->pipeline, new_fetch(&match, role, range));
    }
    if (audit->scan.rate > 0)
        pace(checker, reads);
}

/* Reads the checks from `first` on that share its database. Returns the index after them. */
static size_t read_database(struct checker *checker, size_t first)
{
    struct check *checks = checker->checks.items;
    struct pipeline *pipeline = &checker->pipeline;
    size_t next = first;

    checker->endpoint.database = checks[first].key->database;
    *pipeline = (struct pipeline){
        .write = write_fetch, .take = take_fetch, .context = checker, .command = "GETRANGE"};
    pipeline_open(pipeline, &checker->endpoint);
    while (next < checker->checks.count && checks[next].key->database == checker->endpoint.database)
        request_companions(checker, &checks[next++]);
    if (!pipeline_drain(pipeline))
        scan_problem(&checker->audit->scan, "not every companion was read: %s",
                     pipeline->problem.text);
    pipeline_close(pipeline);
    return next;
}

static uint64_t nearest(const struct count_range *range, uint64_t target)
{
    return target < range->low ? range->low : smaller(target, range->high);
}

static struct keyring *keyring_for(const struct audit *audit, unsigned mark)
{
    return mark != MARK_NONE && audit->marks != MARKS_IGNORE ? audit->get_keyring() : NULL;
}

/* The bridge of an earlier value of the key unseals to a mark that nobody knows. */
static void unseal_bridge(const struct audit *audit, struct check *check)
{
    const unsigned mark = check->ranges[COMPANION_BRIDGE].mark ^ check->ranges[POLICY_COUNTER].seal;
    const struct policy_match match = match_of(audit, check->key);
    struct keyring *keyring = keyring_for(audit, mark);

    check->bridge_is_plain |= mark == MARK_NONE;
    check->bridge_is_sealed |=
        mark == MARK_NONE ||
        (keyring != NULL &&
         keyring_bridge_feed(keyring, &match, POLICY_COUNTER, mark).kind != FEED_NONE);
}

/* Version 2 gives a sketch a life, or the mark of a shared scope with its top bit clear. Half of
 * version 1's shared scopes have such a mark too, and cannot be told apart. */
static bool has_version_2_mark(const struct audit *audit, const struct check *check,
                               enum policy_kind role)
{
    const unsigned mark = check->ranges[role].mark;
    const struct policy_match match = match_of(audit, check->key);
    const bool has_scope = match.counter->roles[role].has_scope;
    struct keyring *keyring = keyring_for(audit, mark);

    return mark != MARK_NONE && has_scope == ((mark & MARK_TOP_BIT) == 0) &&
           (keyring == NULL ||
            keyring_feed(keyring, &match, role, mark).kind == (has_scope ? FEED_SCOPE : FEED_LIFE));
}

/* A plain sketch counts every spelling of an identifier, and a keyed one counts it once. */
static bool spellings_explain_gap(const struct audit *audit, const struct check *check,
                                  uint64_t count, uint64_t bridge)
{
    return audit->policy->counters[check->key->counter].canon != HLG_CANON_NONE &&
           check->bridge_is_plain == is_keyed(check->key) &&
           check->bridge_is_plain == (bridge > count);
}

static enum presence presence_of(const struct audit *audit, struct check *check, size_t role)
{
    const struct count_range *key = &check->ranges[POLICY_COUNTER], *other = &check->ranges[role];

    if (other->presence != PRESENCE_NOT_SOUGHT && key->presence != PRESENCE_FOUND)
        return PRESENCE_UNREAD;
    if (other->presence != PRESENCE_FOUND)
        return other->presence;
    if (role == POLICY_WITNESS && key->digest == other->digest &&
        key->high >= MIN_COUNT_TO_DETECT_COPY)
        return PRESENCE_COPY;
    if (role != COMPANION_BRIDGE)
        return PRESENCE_FOUND;
    unseal_bridge(audit, check);
    return check->bridge_is_sealed ? PRESENCE_FOUND : PRESENCE_ABSENT;
}

static void judge(const struct audit *audit, struct check *check)
{
    const struct count_range *key = &check->ranges[POLICY_COUNTER];
    struct inspection *inspection = &check->key->inspection;

    *inspection = check->as_scanned;
    if (key->presence == PRESENCE_ABSENT) /* it has gone since the scan */
        return;
    inspection->standing.witness_is_whole = audit->policy->version > 1 &&
                                            inspection->standing.writer == WRITER_NOT_IN_DOUBT &&
                                            has_version_2_mark(audit, check, POLICY_WITNESS) &&
                                            has_version_2_mark(audit, check, POLICY_COUNTER);
    for (size_t role = POLICY_ARCHIVE; role < COMPANIONS_END; role++) {
        const struct count_range *other = &check->ranges[role];
        const uint64_t count = nearest(key, other->low);

        inspection->standing.presence[role] = (uint8_t)presence_of(audit, check, role);
        if (inspection->standing.presence[role] != PRESENCE_FOUND)
            continue;
        if (role == POLICY_EVENTS)
            inspect_companion(inspection, role, key->low, other->high);
        else if (role == COMPANION_BRIDGE && spellings_explain_gap(audit, check, count, other->low))
            inspect_companion(inspection, role, other->low, other->low);
        else
            inspect_companion(inspection, role, count, nearest(other, count));
    }
}

/* Reads and judges every check, and keeps those whose key looks wrong. */
static void read_and_judge(struct checker *checker)
{
    size_t kept = 0;

    for (size_t next = 0; next < checker->checks.count;)
        next = read_database(checker, next);
    for (size_t i = 0; i < checker->checks.count; i++) {
        struct check *check = &checker->checks.items[i];

        judge(checker->audit, check);
        if (check->ranges[POLICY_COUNTER].presence == PRESENCE_ABSENT)
            checker->audit->scan.vanished++;
        else if (check->ranges[POLICY_COUNTER].presence == PRESENCE_UNUSABLE)
            scan_problem(
                &checker->audit->scan,
                "a key was overwritten during the audit, and has no count now; run it again");
        else if (audit_rules_fired(checker->audit, check->key) & COMPANION_RULES)
            checker->checks.items[kept++] = *check;
    }
    checker->checks.count = kept;
}

/* A key that has no count has a finding already. */
static bool needs_check(const struct audit *audit, const struct audited *key)
{
    if (key->inspection.standing.kind == POLICY_COUNTER)
        for (size_t role = POLICY_ARCHIVE; role < COMPANIONS_END; role++)
            if (is_sought(audit, key, role))
                return key->inspection.count != UINT64_MAX;
    return false;
}

void check_companions(struct audit *audit, const struct endpoint *endpoint, bool live)
{
    struct checker checker = {audit, *endpoint};

    for (size_t i = 0; i < audit->keys.count; i++) {
        struct check check = {&audit->keys.items[i], audit->keys.items[i].inspection};

        for (size_t role = 0; role < COMPANIONS_END; role++)
            check.ranges[role].low = UINT64_MAX;
        if (needs_check(audit, check.key) && !array_push(&checker.checks, check)) {
            scan_problem(&audit->scan, "out of memory");
            break;
        }
    }
    read_and_judge(&checker);
    if (live && checker.checks.count > 0) {
        sleep_until(monotonic_seconds() + LAG_SECONDS);
        read_and_judge(&checker);
    }
    if (checker.unread > 0)
        scan_problem(&audit->scan, "%zu reads of keys and their companions were refused (%s)",
                     checker.unread, checker.refusal);
    array_free(&checker.checks);
    sodium_memzero(&checker.endpoint, sizeof checker.endpoint);
}
