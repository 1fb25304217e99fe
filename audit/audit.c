#include "audit/audit.h"
#include "audit/companions.h"
#include "audit/marks.h"
#include "common/util/clock.h"
#include "common/util/number.h"

#include <stdlib.h>
#include <string.h>

static const char *take_value(void *context, const struct endpoint *node, hlg_bytes key,
                              hlg_bytes value, bool oversized)
{
    struct audit *audit = context;

    if (audit->keys.count == AUDITED_MAX || audit->names.bytes.count > 1 << 30)
        return "there are more than 10,000,000 sketches, or 1 GiB of names; audit them in parts "
               "with --pattern";
    if (!array_reserve(&audit->keys, 1) || !list_append(&audit->names, key) ||
        (audit->scratch == NULL && hlg_sketch_new(&audit->scratch, HLG_REDIS_PRECISION) != HLG_OK))
        return "out of memory";

    struct audited *audited = &audit->keys.items[audit->keys.count++];
    hlg_value_info *info = &audited->inspection.info;

    *audited = (struct audited){list_count(&audit->names) - 1, node->database};
    inspect_value(&audited->inspection, (hlg_bytes){value.data, oversized ? 5 : value.size},
                  audit->events, audit->scratch);
    if (oversized) {
        *info = (hlg_value_info){info->format, HLG_VERDICT_INVALID, HLG_REASON_OVERSIZED,
                                 HLG_VALUE_MAX};
        audited->inspection.count = UINT64_MAX;
    }
    return NULL;
}

static int by_name(const void *first, const void *second, void *names)
{
    const struct audited *a = first, *b = second;
    const hlg_bytes x = list_at(names, a->name), y = list_at(names, b->name);
    const int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);

    if (a->database != b->database)
        return a->database < b->database ? -1 : 1;
    return order != 0 ? order : (x.size > y.size) - (x.size < y.size);
}

static void begin(struct audit *audit)
{
    audit->scan.magic = "HYLL";
    audit->scan.limit = HLG_VALUE_MAX;
    audit->scan.keys_max = UINT32_MAX;
    audit->scan.visit = take_value;
    audit->scan.context = audit;
    audit->expired = UINT64_MAX;
    audit->started = monotonic_seconds();
}

/* SCAN may give a key twice. */
static void sort_keys(struct audit *audit)
{
    size_t kept = 0;

    if (audit->keys.count > 0)
        qsort_r(audit->keys.items, audit->keys.count, sizeof *audit->keys.items, by_name,
                &audit->names);
    for (size_t i = 0; i < audit->keys.count; i++)
        if (kept == 0 ||
            by_name(&audit->keys.items[kept - 1], &audit->keys.items[i], &audit->names) != 0)
            audit->keys.items[kept++] = audit->keys.items[i];
    audit->keys.count = kept;
}

static void apply_policy(struct audit *audit, const struct endpoint *endpoint, bool live)
{
    for (size_t i = 0; i < audit->keys.count; i++) {
        struct audited *key = &audit->keys.items[i];
        const hlg_bytes name = list_at(&audit->names, key->name);
        struct policy_match match;

        audit->kinds[policy_match(audit->policy, name.data, name.size, &match)]++;
        key->inspection.standing.kind = (uint8_t)match.kind;
    }
    check_marks(audit, endpoint, live);
    check_companions(audit, endpoint, live);
    if (audit->kinds[POLICY_COUNTER] == 0 && audit->scan.problem_count == 0)
        scan_problem(&audit->scan,
                     "of the sketches that match %.200s, none is a key of the policy's counters; "
                     "hllguard policy shows how each is treated",
                     audit->scan.pattern);
}

/* The rules are applied last, when it is known how many keys share the false-alarm rate. */
static void conclude(struct audit *audit, const struct endpoint *endpoint, bool live)
{
    sort_keys(audit);
    if (audit->policy != NULL && audit->keys.count > 0)
        apply_policy(audit, endpoint, live);
    for (size_t i = 0; i < audit->keys.count; i++) {
        struct audited *key = &audit->keys.items[i];

        key->fired = audit_rules_fired(audit, key);
        if (key->fired != 0 && audit->baseline != NULL)
            key->known = key->fired & baseline_rules(audit->baseline, key->database,
                                                     list_at(&audit->names, key->name));
        audit->flagged += key->fired != 0;
        audit->newly_flagged += key->fired != key->known;
        audit->marked += key->inspection.mark != MARK_NONE;
        for (size_t role = 0; role < POLICY_ROLES; role++)
            audit->found[role] += key->inspection.standing.presence[role] == PRESENCE_FOUND;
    }
    if (audit->keys.count == 0 && audit->scan.problem_count == 0)
        scan_problem(&audit->scan,
                     audit->scan.matched == 0
                         ? "no key matches %.200s; check the pattern, and the database"
                         : "of the keys that match %.200s, none is a sketch",
                     audit->scan.pattern);
    if (audit->scan.problem_count > 0)
        audit->result = AUDIT_INCOMPLETE;
    else if (audit->flagged > 0)
        audit->result = AUDIT_FINDINGS;
    audit->seconds = monotonic_seconds() - audit->started;
    audit->ended = time(NULL);
}

void audit_server(struct audit *audit, const struct endpoint *endpoint)
{
    begin(audit);
    scan_server(&audit->scan, endpoint);
    conclude(audit, endpoint, true);
}

void audit_snapshot(struct audit *audit, const struct endpoint *endpoint)
{
    struct endpoint database = *endpoint;
    struct client client;
    char expired[24];

    begin(audit);
    client_open(&client, endpoint);
    if (client_info(&client, "persistence", "rdb_last_load_keys_expired", expired, sizeof expired))
        parse_decimal(expired, INT64_MAX, &audit->expired);
    client_queue(&client, "INFO keyspace");

    const redisReply *keyspace = client_expect(&client, REDIS_REPLY_STRING, "INFO");
    if (keyspace == NULL)
        scan_problem(&audit->scan, "%s", client.error);
    for (const char *line = keyspace != NULL ? keyspace->str : ""; (line = strstr(line, "\ndb"));) {
        uint64_t number = 0;

        line += strlen("\ndb");
        parse_decimal(line, UINT32_MAX, &number);
        database.database = (unsigned)number;
        scan_server(&audit->scan, &database);
    }
    client_close(&client);
    audit->scan.nodes = 1;
    conclude(audit, endpoint, false);
}

void audit_free(struct audit *audit)
{
    list_free(&audit->names);
    array_free(&audit->keys);
    hlg_sketch_free(audit->scratch);
}
