#include "audit/audit.h"
#include "audit/checks.h"
#include "common/util/clock.h"
#include "common/util/number.h"
#include "hardened/policy/bridge.h"

#include <sodium.h>
#include <string.h>

/* Keys come node by node, so the last one is tried first. */
static bool find_node(struct audit *audit, const struct endpoint *endpoint, unsigned *index)
{
    for (*index = (unsigned)audit->nodes.count; (*index)-- > 0;) {
        const struct endpoint *known = &audit->nodes.items[*index].endpoint;

        if (known->port == endpoint->port && strcmp(known->host, endpoint->host) == 0 &&
            strcmp(known->path, endpoint->path) == 0)
            return true;
    }
    *index = (unsigned)audit->nodes.count;
    return array_push(&audit->nodes, (struct audited_node){*endpoint});
}

static void inspect_key(struct audit *audit, const struct scanned_key *key,
                        struct inspection *inspection)
{
    const bool oversized = key->is_sketch && key->size > HLG_VALUE_MAX;
    hlg_bytes value = key->is_sketch ? key->value : (hlg_bytes){"", 0};

    if (oversized) /* its start could pass for a whole value, so only its format is read */
        value.size = MARK_OFFSET;
    inspect_value(inspection, value, audit->events, audit->scratch);
    inspection->standing.not_a_sketch = !key->is_sketch;
    if (oversized) {
        inspection->info = (hlg_value_info){inspection->info.format, HLG_VERDICT_INVALID,
                                            HLG_REASON_OVERSIZED, HLG_VALUE_MAX};
        inspection->count = UINT64_MAX;
    }
}

static bool take_key(void *context, const struct scanned_key *key, struct problem *problem)
{
    struct audit *audit = context;
    struct policy_match match = {is_bridge_name(key->name) ? POLICY_BRIDGE : POLICY_UNCOVERED};
    struct audited audited = {list_count(&audit->names), key->node->database,
                              .counter = (unsigned)audit->totals.count - 1};
    hlg_bytes bridged;

    if (audit->policy != NULL)
        policy_match(audit->policy, key->name.data, key->name.size, &match);
    if (!key->is_sketch && match.kind != POLICY_COUNTER)
        return true;
    if (audit->keys.count == AUDITED_MAX || audit->names.bytes.count > 1 << 30)
        return incomplete(problem, "there are more than 10,000,000 sketches, or 1 GiB of names; "
                                   "audit them in parts with --pattern");
    inspect_key(audit, key, &audited.inspection);
    audited.inspection.standing.kind = (uint8_t)match.kind;
    if (audit->policy != NULL && bridge_key(key->name, &bridged))
        policy_match(audit->policy, bridged.data, bridged.size, &match);
    if (match.counter != NULL)
        audited.counter = (unsigned)(match.counter - audit->policy->counters);
    return (find_node(audit, key->node, &audited.node) && list_append(&audit->names, key->name) &&
            array_push(&audit->keys, audited)) ||
           no_memory(problem);
}

static int by_name(const void *first, const void *second, void *names)
{
    const struct audited *a = first, *b = second;
    const hlg_bytes x = list_at(names, a->name), y = list_at(names, b->name);
    const int order = memcmp(x.data, y.data, smaller(x.size, y.size));

    if (a->database != b->database)
        return a->database < b->database ? -1 : 1;
    return order != 0 ? order : (x.size > y.size) - (x.size < y.size);
}

static void read_keys(struct audit *audit, const struct endpoint *endpoint)
{
    const size_t totals = (audit->policy != NULL ? audit->policy->count : 0) + 1;

    audit->totals.items = calloc(totals, sizeof *audit->totals.items);
    if (audit->totals.items == NULL ||
        hlg_sketch_new(&audit->scratch, HLG_REDIS_PRECISION) != HLG_OK) {
        scan_problem(&audit->scan, "out of memory");
        return;
    }
    audit->totals.count = totals;
    audit->scan.limit = HLG_VALUE_MAX;
    audit->scan.every_database = true;
    audit->scan.take = take_key;
    audit->scan.context = audit;
    scan_server(&audit->scan, endpoint);
    if (audit->keys.count > 0)
        qsort_r(audit->keys.items, audit->keys.count, sizeof *audit->keys.items, by_name,
                &audit->names);
    for (size_t i = 0; i < audit->keys.count; i++) {
        const struct audited *key = &audit->keys.items[i];
        const struct standing *standing = &key->inspection.standing;

        audit->sketches += !standing->not_a_sketch;
        audit->kinds[standing->kind] += !standing->not_a_sketch;
        audit->marked += is_keyed(key);
    }
}

/* `fired` has the key's rules by their outcomes. */
static void add_to_total(struct total *total, const struct audited *key,
                         const unsigned fired[OUTCOMES])
{
    total->keys++;
    total->without_findings += key->fired == 0;
    total->accepted += key->fired != 0 && key->fired == key->known;
    for (enum finding_outcome outcome = 0; outcome < OUTCOMES; outcome++) {
        const unsigned newly_fired = fired[outcome] & ~key->known;

        total->outcomes[outcome] += fired[outcome] != 0;
        total->new_outcomes[outcome] += newly_fired != 0;
        for (enum rule_id rule = 0; fired[outcome] >> rule != 0; rule++) {
            struct cause *cause = &total->causes[outcome][rule];

            if (newly_fired >> rule & 1 && cause->new_keys < EXAMPLES_MAX)
                cause->examples[cause->new_keys] = key;
            cause->keys += fired[outcome] >> rule & 1;
            cause->new_keys += newly_fired >> rule & 1;
        }
    }
}

static void judge(struct audit *audit, struct audited *key)
{
    unsigned fired[OUTCOMES] = {0};

    key->fired = audit_rules_fired(audit, key);
    for (enum rule_id rule = 0; rule < RULES; rule++)
        if (key->fired >> rule & 1)
            fired[finding_of(&key->inspection, rule).outcome] |= 1U << rule;
    key->tampered = fired[OUTCOME_TAMPERING];

    const unsigned decided = key->fired & ~fired[OUTCOME_UNCHECKED];

    if (decided != 0 && audit->baseline != NULL)
        key->known =
            decided & baseline_accepts(audit->baseline, key->database,
                                       list_at(&audit->names, key->name), &key->inspection);
    audit->flagged += decided != 0;
    audit->newly_flagged += decided != key->known;
    for (size_t i = 0; i < COMPANIONS_END; i++)
        audit->found[i] += key->inspection.standing.presence[i] == PRESENCE_FOUND;
    add_to_total(&audit->totals.items[key->counter], key, fired);
    add_to_total(&audit->all, key, fired);
}

/* An audit that found nothing to check has not passed. */
static void require_keys(struct audit *audit)
{
    struct scan *scan = &audit->scan;

    if (scan->problem_count > 0 ||
        (audit->sketches < audit->keys.count && audit->newly_flagged > 0))
        return;
    if (scan->matched == 0)
        scan_problem(scan, "no key matches %.200s; check the pattern, and the database",
                     scan->pattern);
    else if (audit->sketches == 0)
        scan_problem(scan, "of the keys that match %.200s, none is a sketch", scan->pattern);
    else if (audit->policy != NULL && audit->kinds[POLICY_COUNTER] == 0)
        scan_problem(scan,
                     "of the sketches that match %.200s, none is a key of the policy's counters; "
                     "hllguard policy shows how each is treated",
                     scan->pattern);
}

static uint64_t count_expired(const struct endpoint *endpoint)
{
    struct client client;
    char text[24];
    uint64_t expired = UINT64_MAX;

    client_open(&client, endpoint);
    if (client_info(&client, "persistence", "rdb_last_load_keys_expired", text, sizeof text))
        parse_decimal(text, INT64_MAX, &expired);
    client_close(&client);
    return expired;
}

/* The rules are applied last, when it is known how many keys share the false-alarm rate. */
void audit_server(struct audit *audit, const struct endpoint *endpoint, bool live)
{
    const double started = monotonic_seconds();

    audit->expired = live ? UINT64_MAX : count_expired(endpoint);
    read_keys(audit, endpoint);
    if (live && (audit->policy != NULL || audit->marked > 0))
        check_writers(audit);
    if (audit->policy != NULL) {
        check_marks(audit);
        check_companions(audit, endpoint, live);
    }
    for (size_t i = 0; i < audit->keys.count; i++)
        judge(audit, &audit->keys.items[i]);
    require_keys(audit);
    if (audit->scan.problem_count > 0 ||
        (audit->all.outcomes[OUTCOME_UNCHECKED] > 0 && audit->newly_flagged == 0))
        audit->result = AUDIT_INCOMPLETE;
    else if (audit->flagged > 0)
        audit->result = AUDIT_FINDINGS;
    audit->seconds = monotonic_seconds() - started;
    audit->ended = time(NULL);
}

void audit_free(struct audit *audit)
{
    if (audit->nodes.count > 0) /* they hold the password */
        sodium_memzero(audit->nodes.items, audit->nodes.count * sizeof *audit->nodes.items);
    array_free(&audit->nodes);
    array_free(&audit->totals);
    list_free(&audit->names);
    array_free(&audit->keys);
    hlg_sketch_free(audit->scratch);
}
