#include "attack/shapes/shape.h"
#include "common/util/set.h"
#include "tests/support/check.h"

#include <arpa/inet.h>
#include <inttypes.h>

static struct shape shape;

static void use(const char *text)
{
    assert_true(shape_parse(&shape, text, &(struct problem){0}));
}

static void assert_candidate(struct cursor *cursor, uint64_t index, const char *expected)
{
    const hlg_bytes element = cursor_at(cursor, index);

    assert_int_equal(element.size, strlen(expected));
    assert_memory_equal(element.data, expected, element.size);
}

TEST(sizes_and_last_candidates)
{
    static const struct {
        const char *text;
        uint64_t size;
        const char *last;
    } cases[] = {
        {"port", 65536, "65535"},
        {"int:7-7", 1, "7"},
        {"int:18446744073709551610-18446744073709551615", 6, "18446744073709551615"},
        {"int:0-18446744073709551615", SHAPE_SIZE_MAX, "4611686018427387903"},
        {"ipv4:0.0.0.0/0", UINT64_C(1) << 32, "255.255.255.255"},
        {"ipv4:198.51.100.77/26", 64, "198.51.100.127"},
        {"ipport:192.0.2.0/31", 131072, "192.0.2.1:65535"},
        {"ipv6:2001:db8::/112", 65536, "2001:db8::ffff"},
        {"ipv6:2001:db8::/32", SHAPE_SIZE_MAX, "2001:db8::3fff:ffff:ffff:ffff"},
        {"mask:a?d??b?h?l?b.", UINT64_C(10) * 16 * 26 * 64, "a9?bfz_."},
        {"u32le:1145258560-1145258561", 2, "ABCD"},
        {"bytes:2", 65536, "\xff\xff"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        use(cases[i].text);
        assert_int_equal(shape.size, cases[i].size);
        assert_candidate(&(struct cursor){.shape = &shape}, shape.size - 1, cases[i].last);
    }
}

TEST(bad_shapes_are_refused)
{
    static const char *const texts[] = {"",
                                        "uuid",
                                        "uuid4:1",
                                        "port:80",
                                        "int",
                                        "int:5",
                                        "int:5-4",
                                        "int:-1-5",
                                        "int:1-2x",
                                        "int: 1-2",
                                        "int:0-18446744073709551616",
                                        "u32le:0-4294967296",
                                        "ipv4:10.0.0.0",
                                        "ipv4:10.0.0/8",
                                        "ipv4:10.0.0.0/33",
                                        "ipv4:::/8",
                                        "ipv6:10.0.0.0/8",
                                        "ipv6:::/129",
                                        "ipport:/8",
                                        "bytes:0",
                                        "bytes:1025",
                                        "mask:",
                                        "mask:plain",
                                        "mask:?",
                                        "mask:?d?x",
                                        "mask:??"};

    for (size_t i = 0; i < LENGTH(texts); i++)
        assert_false(shape_parse(&shape, texts[i], &(struct problem){0}));
}

TEST(ranges_read_as_the_c_library_writes_them)
{
    char text[64];

    use("int:0-120000");
    struct cursor cursor = {.shape = &shape};
    for (unsigned i = 0; i <= 120000; i++) {
        snprintf(text, sizeof text, "%u", i);
        assert_candidate(&cursor, i, text);
    }
    use("ipv4:10.8.0.0/14");
    cursor = (struct cursor){.shape = &shape};
    for (uint32_t i = 0; i < shape.size; i++)
        assert_candidate(&cursor, i,
                         inet_ntop(AF_INET, &(uint32_t){htonl(0x0a080000 + i)}, text, 64));

    static const char *const networks[] = {"ipv6:2001:db8::/110", "ipv6:::/110",
                                           "ipv6:1:0:0:1:1:1::/110"};
    for (size_t n = 0; n < LENGTH(networks); n++) {
        use(networks[n]);
        cursor = (struct cursor){.shape = &shape};
        for (uint32_t i = 0; i < shape.size; i++) {
            uint8_t address[16];

            memcpy(address, shape.network, 12);
            memcpy(address + 12, &(uint32_t){htonl(i)}, 4);
            assert_candidate(&cursor, i, inet_ntop(AF_INET6, address, text, sizeof text));
        }
    }
}

TEST(uuids_are_version_4_and_vary_with_the_seed)
{
    char previous[36] = "";

    use("uuid4");
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct cursor cursor = {.shape = &shape};
        uint8_t form[64];
        size_t size;

        shape_seed(&shape, seed);
        const hlg_bytes text = cursor_at(&cursor, random_fork(seed, 0) % shape.size);
        assert_ok(hlg_canonical(HLG_CANON_UUID, text.data, text.size, form, sizeof form, &size));
        assert_true(text.size == 36 && form[6] >> 4 == 4 && form[8] >> 6 == 2);
        assert_memory_not_equal(text.data, previous, 13);
        memcpy(previous, text.data, 36);
    }
}

static void check_runs(const char *text, uint64_t first)
{
    struct cursor cursor = {.shape = &shape};
    uint64_t hashes[RUN_MAX];
    struct set seen;

    use(text);
    assert_true(first < shape.size);
    set_open(&seen, NULL);

    const uint64_t end = shape.size - first < 9000 ? shape.size : first + 9000;
    for (uint64_t index = first; index < end;) {
        const size_t count = shape_murmur(&shape, index, (size_t)(end - index), first, hashes);

        assert_in_range(count, 1, end - index);
        for (size_t i = 0; i < count; i++, index++) {
            const hlg_bytes element = cursor_at(&cursor, index);

            assert_int_equal(hashes[i], hlg_murmur64a(element.data, element.size, first));
            assert_true(set_add(&seen, element));
            assert_false(set_add(&seen, element));
        }
    }
    set_close(&seen);
}

TEST(every_origin_gives_the_same_identifiers)
{
    static const char *const texts[] = {"ipv4:192.0.2.0/26", "ipv6:2001:db8::/123", "int:95-130",
                                        "u32le:3-40", "mask:x?l"};

    for (size_t i = 0; i < LENGTH(texts); i++) {
        struct set members;

        use(texts[i]);
        set_open(&members, NULL);
        for (shape.origin = 0; shape.origin < shape.size; shape.origin++) {
            struct cursor cursor = {.shape = &shape};
            uint64_t hashes[RUN_MAX];

            assert_in_range(shape_murmur(&shape, 0, RUN_MAX, 0, hashes), 1,
                            shape.size - shape.origin);
            for (uint64_t index = 0; index < shape.size; index++)
                set_add(&members, cursor_at(&cursor, index));
        }
        assert_int_equal(set_count(&members), shape.size);
        set_close(&members);
    }
}

TEST(a_run_hashes_as_its_distinct_candidates_do)
{
    static const char *const texts[] = {"uuid4",
                                        "port",
                                        "int:99999000-999999999999",
                                        "ipv4:10.0.0.0/8",
                                        "ipv4:192.168.0.0/16",
                                        "ipv6:2001:db8::/64",
                                        "ipv6:::ffff:0:0/96",
                                        "ipport:10.0.0.0/8",
                                        "u32le:200-99999",
                                        "bytes:3",
                                        "bytes:8",
                                        "bytes:17"};
    char mask[64];

    for (size_t i = 0; i < LENGTH(texts); i++) {
        check_runs(texts[i], 0);
        check_runs(texts[i], 61003);
    }
    /* The window at every place in a block, with every length of text after it. */
    for (int before = 0; before < 10; before++) {
        for (int after = 0; after < 18; after++) {
            snprintf(mask, sizeof mask, "mask:%.*s?d?h-?l?d%.*s", before, "abcdefghij", after,
                     "@example.com/page/");
            check_runs(mask, 39000);
        }
    }
}

TEST_MAIN(CASE(sizes_and_last_candidates), CASE(bad_shapes_are_refused),
          CASE(ranges_read_as_the_c_library_writes_them),
          CASE(uuids_are_version_4_and_vary_with_the_seed),
          CASE(every_origin_gives_the_same_identifiers),
          CASE(a_run_hashes_as_its_distinct_candidates_do))
