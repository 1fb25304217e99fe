/* Marked values that servers stored. The fixtures are never made again. */
#include "hardened/policy/bridge.h"
#include "hardened/policy/keyring.h"
#include "tests/support/check.h"

struct fixture {
    const char *policy, *key, *file;
    const char *bridged; /* for a bridge, the file of its key */
    enum feed_kind kind;
    const char *prefix; /* it was given this, followed by 1 to 200 */
};

static struct feed feed_of(struct keyring *keyring, const struct fixture *fixture, unsigned mark)
{
    struct policy_match match;
    size_t size;

    policy_match(keyring->policy, fixture->key, strlen(fixture->key), &match);
    if (fixture->bridged == NULL)
        return keyring_feed(keyring, &match, POLICY_COUNTER, mark);

    uint8_t *key = read_fixture("fixtures", fixture->bridged, &size);
    mark ^= bridge_seal(key, size);
    free(key);
    return keyring_bridge_feed(keyring, &match, POLICY_COUNTER, mark);
}

static void check_fixture(const struct fixture *fixture)
{
    hlg_sketch *stored = new_sketch(HLG_REDIS_PRECISION), *made = new_sketch(HLG_REDIS_PRECISION);
    size_t size, unparsed = 0;
    uint8_t *value = read_fixture("fixtures", fixture->file, &size);
    char text[64], token[TOKEN_MAX];
    struct problem problem;
    struct keyring keyring;
    struct policy policy;
    hlg_value_info info;

    snprintf(text, sizeof text, "tests/data/fixtures/%s-policy.json", fixture->policy);
    assert_true(policy_read(&policy, text, &problem));
    assert_true(keyring_open(&keyring, &policy, NULL, FROM_FILE, &problem));

    const struct feed feed = feed_of(&keyring, fixture, mark_inspect(value, size, &info));
    assert_int_equal(info.verdict, HLG_VERDICT_VALID);
    assert_int_equal(feed.kind, fixture->kind);
    for (int i = 1; i <= 200; i++) {
        const hlg_bytes element = {text, (size_t)sprintf(text, "%s%d", fixture->prefix, i)};
        const hlg_bytes fed = feed_element(&feed, element, token, &unparsed);

        hlg_sketch_add(made, fed.data, fed.size);
    }
    assert_ok(hlg_sketch_decode(stored, value, size));
    assert_true(hlg_sketch_equal(stored, made));
    keyring_close(&keyring);
    policy_free(&policy);
    hlg_sketch_free(stored);
    hlg_sketch_free(made);
    free(value);
}

TEST(stored_values_go_on_being_fed_as_they_were)
{
    static const struct fixture fixtures[] = {
        {"v1", "visitors:shop:2026-12-25", "v1-marked.hll", NULL, FEED_SCOPE, "192.0.2."},
        {"v2", "visitors:shop:2026-12-25", "v1-marked.hll", NULL, FEED_SCOPE, "192.0.2."},
        {"v1", "ports:gateway", "v1-marked-fresh.hll", NULL, FEED_SCOPE, ""},
        {"v2", "visitors:any:name", "v2-life.hll", NULL, FEED_LIFE, "192.0.2."},
        {"v2", "tags:rain:1:accounts", "v2-scope.hll", NULL, FEED_SCOPE, ""},
        {"v2", "tags:rain:1:accounts", "v2-bridge.hll", "v2-scope.hll", FEED_SCOPE, ""},
    };

    for (size_t i = 0; i < LENGTH(fixtures); i++)
        check_fixture(&fixtures[i]);
}

TEST(a_scopes_mark_is_never_zero)
{
    assert_int_equal(mark_of_key_id("a1b2c3d4e5f60718"), 0xa1b2c3);
    assert_int_equal(mark_shortened(0xa1b2c3), 0x21b2c3);
    assert_int_equal(mark_of_key_id("000000ffffffffff"), 1);
    assert_int_equal(mark_shortened(0x800000), 1);
}

TEST(only_a_whole_redis_header_has_a_mark)
{
    uint8_t header[16] = "HYLL";

    assert_int_equal(mark_read(header, sizeof header), MARK_NONE);
    mark_write(0xfe0102, header + MARK_OFFSET);
    assert_memory_equal(header, "HYLL\0\xfe\x01\x02\0", 9);
    assert_int_equal(mark_read(header, sizeof header), 0xfe0102);
    assert_int_equal(mark_read(header, sizeof header - 1), MARK_NONE);
    assert_int_equal(mark_read("HYLLsDGnCDGnDDGnE", 17), MARK_NONE);
    assert_int_equal(mark_read("HYLX\0abcdefghijk", 16), MARK_NONE);
}

TEST(a_mark_hides_no_other_fault)
{
    size_t size;
    uint8_t *value = read_fixture("vectors/edge", "cache-forged.hll", &size);
    uint8_t *huge = present(calloc(HLG_VALUE_MAX + 1, 1));
    hlg_value_info info;

    mark_write(7, value + MARK_OFFSET);
    assert_int_equal(mark_inspect(value, size, &info), 7);
    assert_int_equal(info.reason, HLG_REASON_FORGED_CACHE);
    assert_int_equal(mark_inspect(memcpy(huge, value, size), HLG_VALUE_MAX + 1, &info), 7);
    assert_int_equal(info.reason, HLG_REASON_OVERSIZED);
    free(huge);
    free(value);
}

TEST_MAIN(CASE(stored_values_go_on_being_fed_as_they_were), CASE(a_scopes_mark_is_never_zero),
          CASE(only_a_whole_redis_header_has_a_mark), CASE(a_mark_hides_no_other_fault))
