#include "attack/models/simulate.h"
#include "audit/audit.h"
#include "audit/compare.h"
#include "common/redis/private_server.h"
#include "tests/support/check.h"

static const char policy_text[] =
    "{\"hllguard_policy\": 1, \"counters\": [{\"keys\": \"day:<d>\", \"events\": \"hits:<d>\","
    " \"witness\": {\"key\": \"witness:<d>\"}}]}";

static struct server server;
static const char *meanwhile; /* a script for the pause between the audit's two looks */

static void run_script(const char *script)
{
    struct client client;
    char whole[512];

    snprintf(whole, sizeof whole,
             "local function add(key, first, last) for i = first, last do "
             "redis.call('PFADD', key, key .. i) end end %s return 1",
             script);
    client_open(&client, &server.endpoint);
    client_queue(&client, "EVAL %s 0", whole);
    assert_non_null(client_expect(&client, REDIS_REPLY_INTEGER, "EVAL"));
    client_close(&client);
}

void __wrap_sleep_until(double deadline);
void __wrap_sleep_until(double deadline)
{
    (void)deadline;
    run_script(present((void *)meanwhile));
    meanwhile = NULL;
}

/* day:1 has 500 elements, and its witness and events key have had only the first 100. */
static struct audit audit_while(const char *script)
{
    const char *binary = getenv("REDIS_SERVER");
    struct policy policy;
    struct problem problem;
    struct audit audit = {.false_alarm_rate = DEFAULT_FALSE_ALARM_RATE,
                          .events = NO_EVENTS,
                          .policy = &policy,
                          .scan = {.pattern = "day:*"}};

    assert_true(
        policy_from_text(&policy, policy_text, strlen(policy_text), "policy.json", &problem));
    assert_true(server_start(&server, binary != NULL ? binary : "redis-server", -1));
    run_script("add('day:1', 1, 500) add('witness:1', 1, 100) redis.call('SET', 'hits:1', 100)");
    meanwhile = script;
    audit_server(&audit, &server.endpoint, true);
    assert_null(meanwhile);
    server_stop(&server);
    policy_free(&policy);
    return audit;
}

static unsigned fired_while(const char *script)
{
    struct audit audit = audit_while(script);
    const unsigned fired = audit.keys.items[0].fired;

    assert_int_equal(audit.found[POLICY_WITNESS], 1);
    audit_free(&audit);
    return fired;
}

TEST(companions_that_only_lag_are_no_finding)
{
    assert_int_equal(fired_while(""), 1U << RULE_WITNESS | 1U << RULE_EXCEEDS_EVENTS);
    assert_int_equal(fired_while("add('witness:1', 1, 500)"), 1U << RULE_EXCEEDS_EVENTS);
    assert_int_equal(fired_while("add('day:1', 1, 900) add('witness:1', 1, 600) "
                                 "redis.call('SET', 'hits:1', 600)"),
                     0);
}

TEST(traffic_between_the_looks_does_not_hide_a_wider_gap)
{
    assert_int_equal(fired_while("add('day:1', 1, 700) add('witness:1', 1, 300) "
                                 "redis.call('SET', 'hits:1', 700)"),
                     1U << RULE_WITNESS);
}

TEST(a_key_that_goes_is_counted_and_one_that_is_overwritten_is_no_pass)
{
    struct audit audit = audit_while("redis.call('DEL', 'day:1')");

    assert_int_equal(audit.result, AUDIT_NO_EVIDENCE);
    assert_int_equal(audit.scan.vanished, 1);
    assert_int_equal(audit.found[POLICY_WITNESS], 0);
    audit_free(&audit);
    audit = audit_while("redis.call('SET', 'day:1', 'hello')");
    assert_int_equal(audit.result, AUDIT_INCOMPLETE);
    audit_free(&audit);
}

static void inspect_honest(struct inspection *inspection, hlg_sketch *sketch, uint64_t count,
                           uint64_t *random)
{
    hlg_histogram histogram;

    hlg_sketch_clear(sketch);
    simulate_elements(sketch, count, random);
    hlg_sketch_histogram(sketch, &histogram);
    inspect_registers(inspection, hlg_sketch_registers(sketch), &histogram, NO_EVENTS);
}

/*
 * A run is 50 honest keys and their companions, with counts spread evenly over the orders of
 * magnitude from 1 to 10^6. Every event is a new element, which is the worst case for
 * exceeds-events. RUNS=2000 gives the figures in docs/audit.md.
 */
TEST(the_false_alarm_rate_holds_for_a_whole_run)
{
    enum {
        KEYS = 50,
        PAIR_RULES = 1U << RULE_WITNESS | 1U << RULE_EXCEEDS_EVENTS | 1U << RULE_BRIDGE |
                     1U << RULE_SHORT_ARCHIVE
    };
    static const double rates[] = {0.5, 0.1, 0.01, 0.001};
    const char *asked = getenv("RUNS");
    const unsigned runs = asked != NULL ? (unsigned)strtoul(asked, NULL, 10) : 100;
    unsigned alarms[LENGTH(rates)] = {0}, pair_alarms[LENGTH(rates)] = {0};
    hlg_sketch *sketch = new_sketch(HLG_REDIS_PRECISION);
    uint64_t random = 1;

    for (unsigned run = 0; run < runs; run++) {
        unsigned fired[LENGTH(rates)] = {0};

        for (unsigned i = 0; i < KEYS; i++) {
            const uint64_t count =
                (uint64_t)pow(1e6, (double)(random_next(&random) >> 11) * 0x1p-53);
            struct inspection key, witness, bridge, archive;

            inspect_honest(&key, sketch, count, &random);
            inspect_honest(&witness, sketch, count, &random);
            inspect_honest(&bridge, sketch, count, &random);
            inspect_honest(&archive, sketch, count, &random);
            inspect_companion(&key, COMPANION_BRIDGE, key.count, bridge.count);
            inspect_companion(&key, POLICY_ARCHIVE, key.count, archive.count);
            inspect_companion(&key, POLICY_WITNESS, key.count, witness.count);
            inspect_companion(&key, POLICY_EVENTS, key.count, count);
            for (size_t rate = 0; rate < LENGTH(rates); rate++)
                fired[rate] |= rules_fired(&key, rates[rate] / (4 * KEYS)) |
                               rules_fired(&witness, rates[rate] / (4 * KEYS)) |
                               rules_fired(&bridge, rates[rate] / (4 * KEYS)) |
                               rules_fired(&archive, rates[rate] / (4 * KEYS));
        }
        for (size_t rate = 0; rate < LENGTH(rates); rate++) {
            alarms[rate] += fired[rate] != 0;
            pair_alarms[rate] += (fired[rate] & PAIR_RULES) != 0;
        }
    }
    for (size_t rate = 0; rate < LENGTH(rates); rate++) {
        const double allowed = rates[rate] * runs;

        print_message("# at %g, %u of %u runs had an alarm; %u from a companion\n", rates[rate],
                      alarms[rate], runs, pair_alarms[rate]);
        assert_between(alarms[rate], 0, allowed + 2 * sqrt(allowed) + 1);
    }
    assert_between(pair_alarms[0], 0.01 * runs, runs); /* or those rules can never fire */
    hlg_sketch_free(sketch);
}

TEST_MAIN(CASE(companions_that_only_lag_are_no_finding),
          CASE(traffic_between_the_looks_does_not_hide_a_wider_gap),
          CASE(a_key_that_goes_is_counted_and_one_that_is_overwritten_is_no_pass),
          CASE(the_false_alarm_rate_holds_for_a_whole_run))
