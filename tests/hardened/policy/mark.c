/* The module's marks. The two fixtures follow v1-policy.json, and are never made again. */
#include "hardened/policy/mark.h"
#include "tests/support/check.h"

/* Checks that a fixture has its mark, and the tokens of the prefix followed by 1 to 200. */
static void check_fixture(const char *name, unsigned mark, const hlg_scope *scope,
                          const char *prefix)
{
    hlg_sketch *stored = new_sketch(HLG_REDIS_PRECISION);
    uint8_t expected[HLG_ENCODED_MAX], found[HLG_ENCODED_MAX];
    size_t size, expected_size, found_size;
    uint8_t *value = read_fixture("fixtures", name, &size);
    hlg_value_info info;
    hlg_keyed *keyed;

    assert_int_equal(mark_inspect(value, size, &info), mark);
    assert_int_equal(info.verdict, HLG_VERDICT_VALID);
    assert_ok(hlg_keyed_new(&keyed, scope));
    for (int i = 1; i <= 200; i++) {
        char element[32];

        snprintf(element, sizeof element, "%s%d", prefix, i);
        assert_ok(hlg_keyed_add(keyed, element, strlen(element)));
    }
    assert_ok(hlg_keyed_export(keyed, 0, expected, sizeof expected, &expected_size));
    assert_ok(hlg_sketch_decode(stored, value, size));
    assert_ok(hlg_sketch_encode(stored, 0, found, sizeof found, &found_size));
    assert_int_equal(found_size, expected_size);
    assert_memory_equal(found, expected, found_size);
    hlg_keyed_free(keyed);
    hlg_sketch_free(stored);
    free(value);
}

TEST(a_version_1_mark_is_the_start_of_the_key_id)
{
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_IP64, "visitors:shop:2026-12-25");

    check_fixture("v1-marked.hll", mark_of_key_id(hlg_scope_key_id(scope)), scope, "192.0.2.");
    hlg_scope_free(scope);
    assert_int_equal(mark_of_key_id("a1b2c3d4e5f60718"), 0xa1b2c3);
    assert_int_equal(mark_of_key_id("000000ffffffffff"), 1);
}

TEST(a_version_1_fresh_mark_ends_the_scope)
{
    char name[32] = "ports:gateway";

    mark_life(0x0a2b3c, name + strlen(name));
    assert_string_equal(name, "ports:gateway#0a2b3c");

    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, name);
    check_fixture("v1-marked-fresh.hll", 0x0a2b3c, scope, "");
    hlg_scope_free(scope);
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

TEST_MAIN(CASE(a_version_1_mark_is_the_start_of_the_key_id),
          CASE(a_version_1_fresh_mark_ends_the_scope), CASE(only_a_whole_redis_header_has_a_mark),
          CASE(a_mark_hides_no_other_fault))
