/* The decoders: the recorded vectors, and each kind of fault that other projects have shipped. */
#include "tests/support/check.h"

#define SPARSE "HYLL\1\0\0\0\0\0\0\0\0\0\0\x80"
#define EXPECT(literal, verdict, reason, offset)                                                   \
    expect(literal, sizeof(literal) - 1, HLG_VERDICT_##verdict, HLG_REASON_##reason, offset)

/* Every entry point agrees with the verdict, and a refusal leaves the sketch as it was. */
static hlg_value_info examine(const void *bytes, size_t size)
{
    uint8_t *value = exact_copy(bytes, size);
    hlg_sketch *sketch = new_sketch(14), *before = new_sketch(14);
    hlg_value_info info;
    uint64_t count;

    add_elements(sketch, 0, 3);
    add_elements(before, 0, 3);
    hlg_value_inspect(value, size, &info);

    const bool refused = info.verdict >= HLG_VERDICT_INVALID;
    assert_int_equal(hlg_value_count(value, size, &count) == HLG_ERR_VALUE, refused);
    assert_int_equal(hlg_value_count_union(&(hlg_bytes){value, size}, 1, &count) == HLG_ERR_VALUE,
                     refused);
    assert_int_equal(hlg_sketch_merge_value(sketch, value, size), refused ? HLG_ERR_VALUE : HLG_OK);
    assert_int_equal(hlg_sketch_decode(sketch, value, size), refused ? HLG_ERR_VALUE : HLG_OK);
    assert_true(!refused || hlg_sketch_equal(sketch, before));
    assert_true(info.offset <= size);
    hlg_sketch_free(sketch);
    hlg_sketch_free(before);
    free(value);
    return info;
}

static void expect(const void *bytes, size_t size, hlg_verdict verdict, hlg_reason reason,
                   size_t offset)
{
    const hlg_value_info info = examine(bytes, size);

    assert_string_equal(hlg_reason_name(info.reason), hlg_reason_name(reason));
    assert_int_equal(info.verdict, verdict);
    assert_int_equal(info.offset, offset);
}

struct encoded {
    uint8_t bytes[HLG_ENCODED_MAX + 16];
    size_t size;
};

static struct encoded encode(const hlg_sketch *sketch, hlg_encoding encoding)
{
    struct encoded value;

    assert_ok(hlg_sketch_encode(sketch, encoding, value.bytes, HLG_ENCODED_MAX, &value.size));
    return value;
}

/* Redis sparse, Redis dense, ASCII sparse and ASCII dense. */
static struct encoded sample(unsigned format)
{
    hlg_sketch *sketch = new_sketch(14);

    add_elements(sketch, 0, format % 2 ? 5000 : 100);

    const struct encoded value =
        encode(sketch, format / 2 ? HLG_ENCODING_ASCII : HLG_ENCODING_REDIS);
    hlg_sketch_free(sketch);
    return value;
}

TEST(every_edge_value_gets_its_verdict_and_the_servers_count)
{
    struct tsv row = {0};

    while (next_row(&row, "edge.tsv")) {
        size_t size;
        uint8_t *value = read_fixture("vectors", row.fields[0], &size);
        const char *reply = row.fields[3]; /* to a PFCOUNT that ignores the cache */
        uint64_t count = 0;
        const hlg_status status = hlg_value_count(value, size, &count);

        if (strcmp(hlg_verdict_name(examine(value, size).verdict), row.fields[1]) != 0)
            fail_msg("%s is not judged %s", row.fields[0], row.fields[1]);
        if (*reply == '-')
            assert_int_equal(status, HLG_ERR_SATURATED);
        else if (*reply <= '9')
            assert_true(status == HLG_OK && count == field_number(&row, 3));
        else if (strstr(row.fields[0], "oximem") == NULL)
            assert_int_equal(status, HLG_ERR_VALUE);
        free(value);
    }
    assert_int_equal(row.rows, 39);
}

TEST(recorded_values_decode_to_our_registers)
{
    for (struct tsv row = {0}; next_row(&row, "counts.tsv");) {
        if (field_number(&row, 1) > 1000000)
            continue;

        hlg_sketch *ours = new_sketch(14), *theirs = new_sketch(14);
        add_elements(ours, 0, field_number(&row, 1));
        for (int cached = 0; cached <= 1; cached++) {
            char name[64];
            size_t size;

            snprintf(name, sizeof name, "values/elem-%s%s.hll", row.fields[1],
                     cached ? ".cached" : "");
            uint8_t *value = read_fixture("vectors", name, &size);
            const hlg_value_info info = examine(value, size);

            assert_int_equal(info.verdict, HLG_VERDICT_VALID);
            assert_int_equal(info.cache_fresh, cached);
            assert_true(!cached || info.cached_count == field_number(&row, 2));
            add_elements(theirs, 2000000, 2000100); /* which decoding must replace */
            assert_ok(hlg_sketch_decode(theirs, value, size));
            assert_true(hlg_sketch_equal(ours, theirs));
            assert_int_equal(encode(ours, HLG_ENCODING_REDIS).size, size);
            free(value);
        }
        hlg_sketch_free(ours);
        hlg_sketch_free(theirs);
    }
}

TEST(every_truncation_of_a_valid_value)
{
    for (unsigned format = 0; format < 4; format++) {
        const struct encoded value = sample(format);

        for (size_t size = 0; size < value.size; size++) {
            /* The ASCII sparse form has no total, so a cut between entries cannot be seen. */
            const bool unseen = format == 2 && size >= 5 && (size - 5) % 4 == 0;

            assert_int_equal(examine(value.bytes, size).verdict,
                             unseen ? HLG_VERDICT_VALID : HLG_VERDICT_INVALID);
        }
    }
}

TEST(text_appended)
{
    for (unsigned format = 0; format < 4; format++) {
        struct encoded value = sample(format);

        memcpy(value.bytes + value.size, "hello\n", 7);
        for (size_t extra = 1; extra <= 6; extra++)
            assert_int_equal(examine(value.bytes, value.size + extra).verdict, HLG_VERDICT_INVALID);
    }
}

TEST(an_integer_string)
{
    EXPECT("1234567890123456789", INVALID, MAGIC, 0);
    EXPECT("7", INVALID, MAGIC, 0);
}

TEST(headers)
{
    EXPECT("", INVALID, SHORT_HEADER, 0);
    EXPECT("HYLL", INVALID, SHORT_HEADER, 4);
    EXPECT("HYLL\1\0\0", INVALID, SHORT_HEADER, 7);
    EXPECT("HYLX\1", INVALID, MAGIC, 3);
    EXPECT("HYLL\2", UNSUPPORTED, ENCODING, 4);
    EXPECT("HYLL\1\0\7\7\0\0\0\0\0\0\0\x80\x7f\xff", IRREGULAR, RESERVED_BYTES, 6);
    EXPECT(SPARSE "\x7f\xff", VALID, NONE, 0);
}

TEST(index_out_of_range_repeated_or_out_of_order)
{
    EXPECT("HYLLsD__B", VALID, NONE, 0);
    EXPECT("HYLLsEAAB", INVALID, INDEX_RANGE, 5);
    EXPECT("HYLLs___B", INVALID, INDEX_RANGE, 5);
    EXPECT("HYLLsAABBAABC", INVALID, INDEX_ORDER, 9);
    EXPECT("HYLLsAACBAABC", INVALID, INDEX_ORDER, 9);
    EXPECT("HYLLsAA+B", INVALID, CHARACTER, 7);
    EXPECT("HYLLsAAAA", INVALID, RANK_RANGE, 8);
}

TEST(run_totals_short_and_long)
{
    EXPECT(SPARSE, INVALID, RUNS_SHORT, 16);
    EXPECT(SPARSE "\x7f\xfe", INVALID, RUNS_SHORT, 18);
    EXPECT(SPARSE "\x7f\xff\x00", INVALID, RUNS_LONG, 18);
    EXPECT(SPARSE "\x7f\xff\x80", INVALID, RUNS_LONG, 18);
    EXPECT(SPARSE "\x7f\xfe\x81", INVALID, RUNS_LONG, 18);
    EXPECT(SPARSE "\x80\x7f\xff", INVALID, RUNS_LONG, 17);
}

static void expect_full_runs(size_t runs, size_t vals, hlg_reason reason, size_t offset)
{
    const size_t size = 16 + 2 * runs + vals;
    uint8_t *value = present(malloc(size + 1));

    memcpy(value, SPARSE, sizeof SPARSE);
    for (size_t i = 16; i < size; i++)
        value[i] = i >= 16 + 2 * runs ? 0x80 : i % 2 ? 0xff : 0x7f;
    expect(value, size, HLG_VERDICT_INVALID, reason, offset);
    free(value);
}

TEST(run_totals_past_2_to_the_31_and_wrapping_2_to_the_32)
{
    expect_full_runs(131073, 1, HLG_REASON_OVERSIZED, HLG_VALUE_MAX);
    expect_full_runs(262145, 0, HLG_REASON_OVERSIZED, HLG_VALUE_MAX);
    expect_full_runs(5, 0, HLG_REASON_RUNS_LONG, 18);     /* wraps 2^16 to the right total */
    expect_full_runs(32762, 1, HLG_REASON_RUNS_LONG, 18); /* the longest that is decoded */
}

TEST(half_an_opcode)
{
    EXPECT(SPARSE "\x80\x7f\xfd\x40", IRREGULAR, HALF_OPCODE, 19);
    EXPECT(SPARSE "\x7f", INVALID, RUNS_SHORT, 17);
    EXPECT(SPARSE "\x7f\xff\x40", INVALID, RUNS_LONG, 18);
}

TEST(zero_runs_that_servers_never_write)
{
    EXPECT(SPARSE "\x00\x7f\xfe", IRREGULAR, SPLIT_ZERO_RUN, 17);
    EXPECT(SPARSE "\x40\x3f\x80\x7f\xbe", IRREGULAR, SPLIT_ZERO_RUN, 16);
    EXPECT(SPARSE "\x40\x40\x80\x7f\xbd", VALID, NONE, 0);
    EXPECT(SPARSE "\x80\x80\x7f\xfd", VALID, NONE, 0);
}

TEST(ranks_51_52_and_63)
{
    struct encoded dense = sample(1), ascii = sample(3);
    hlg_sketch *sketch = new_sketch(14);

    for (uint8_t rank = 51; rank <= 63; rank++) {
        const bool possible = rank == 51;

        dense.bytes[19] = (uint8_t)((dense.bytes[19] & 0xc0) | rank);
        ascii.bytes[9] = (uint8_t)('0' + rank);
        expect(dense.bytes, dense.size, possible ? HLG_VERDICT_VALID : HLG_VERDICT_IRREGULAR,
               possible ? HLG_REASON_NONE : HLG_REASON_IMPOSSIBLE_RANK, possible ? 0 : 19);
        expect(ascii.bytes, ascii.size, possible ? HLG_VERDICT_VALID : HLG_VERDICT_INVALID,
               possible ? HLG_REASON_NONE : HLG_REASON_RANK_RANGE, possible ? 0 : 9);
        assert_ok(hlg_sketch_decode(sketch, dense.bytes, dense.size));
        assert_int_equal(hlg_sketch_registers(sketch)[4], rank);
        assert_memory_equal(encode(sketch, HLG_ENCODING_REDIS).bytes, dense.bytes, dense.size);
        assert_int_equal(
            hlg_sketch_encode(sketch, HLG_ENCODING_ASCII, ascii.bytes, ascii.size, &ascii.size),
            possible ? HLG_OK : HLG_ERR_UNREPRESENTABLE);
    }
    ascii.bytes[9] = '0' - 1;
    expect(ascii.bytes, ascii.size, HLG_VERDICT_INVALID, HLG_REASON_RANK_RANGE, 9);
    EXPECT("HYLLsAAAz", VALID, NONE, 0);
    EXPECT("HYLLsAAA0", INVALID, RANK_RANGE, 8);
    EXPECT("HYLLsAAA_", INVALID, RANK_RANGE, 8);
    hlg_sketch_free(sketch);
}

TEST(the_empty_element_and_the_empty_sketch)
{
    hlg_sketch *sketch = new_sketch(14);

    assert_int_equal(encode(sketch, HLG_ENCODING_ASCII).size, 5);
    assert_memory_equal(encode(sketch, HLG_ENCODING_REDIS).bytes, SPARSE "\x7f\xff", 18);
    hlg_sketch_add(sketch, "", 0);
    assert_memory_equal(encode(sketch, HLG_ENCODING_REDIS).bytes, SPARSE "\x57\x31\x84\x68\xcc",
                        21);
    hlg_sketch_clear(sketch);
    hlg_sketch_add(sketch, "a", 1);
    assert_memory_equal(encode(sketch, HLG_ENCODING_ASCII).bytes, "HYLLsDGnC", 9);
    hlg_sketch_free(sketch);
}

TEST(repeated_merges)
{
    hlg_sketch *sketch = new_sketch(14), *expected = new_sketch(14);
    struct encoded values[4];
    hlg_bytes parts[4];
    uint64_t count;

    add_elements(expected, 0, 5000);
    for (unsigned i = 0; i < 4; i++) {
        values[i] = sample(i);
        parts[i] = (hlg_bytes){values[i].bytes, values[i].size};
    }
    for (unsigned round = 0; round < 100; round++) {
        assert_ok(hlg_sketch_merge_value(sketch, parts[round % 4].data, parts[round % 4].size));
        assert_int_equal(hlg_sketch_equal(sketch, expected), round > 0);
    }
    for (size_t number = 0; number <= 4; number++) {
        assert_ok(hlg_value_count_union(parts, number, &count));
        assert_int_equal(count, number == 0 ? 0 : number == 1 ? 100 : count_of(expected));
    }
    hlg_sketch_free(sketch);
    hlg_sketch_free(expected);
}

TEST(a_tiny_merge_stays_sparse)
{
    hlg_sketch *sketch = new_sketch(14);
    size_t size;
    uint8_t *dense = read_fixture("vectors", "edge/control-dense.hll", &size);

    assert_ok(hlg_sketch_merge_value(sketch, dense, size));
    assert_ok(hlg_sketch_merge_value(sketch, "HYLLsDGnC", 9));
    assert_int_equal(count_of(sketch), 2);
    assert_int_equal(encode(sketch, HLG_ENCODING_REDIS).size, 24);
    assert_int_equal(encode(sketch, HLG_ENCODING_ASCII).size, 13);
    set_register(sketch, 0, 32);
    assert_int_equal(encode(sketch, HLG_ENCODING_REDIS).bytes[4], 1);
    set_register(sketch, 0, 33);
    assert_int_equal(encode(sketch, HLG_ENCODING_REDIS).bytes[4], 0);
    hlg_sketch_free(sketch);
    free(dense);
}

TEST(the_count_after_every_insert_across_the_change_to_dense)
{
    hlg_sketch *sketch = new_sketch(14);

    for (uint64_t added = 1; added <= 1700; added++) {
        hlg_histogram histogram;

        add_elements(sketch, added - 1, added);
        hlg_sketch_histogram(sketch, &histogram);
        for (hlg_encoding encoding = 0; encoding < 2; encoding++) {
            const struct encoded value = encode(sketch, encoding);
            const bool dense = encoding ? 16384 - histogram.ranks[0] > 750 : added >= 1661;
            uint64_t count;

            /* A server goes dense a little sooner: it tests the length before it joins runs. */
            if (encoding == HLG_ENCODING_ASCII || added <= 1660 || added == 1700)
                assert_int_equal(value.size > (encoding ? 3005 : 3000), dense);
            assert_ok(hlg_value_count(value.bytes, value.size, &count));
            assert_int_equal(count, count_of(sketch));
        }
    }
    hlg_sketch_free(sketch);
}

TEST(more_than_750_ascii_entries_are_irregular)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    static char value[HLG_VALUE_MAX + 8] = "HYLLs";

    for (size_t i = 0; i <= 16384; i++)
        snprintf(value + 5 + 4 * i, 5, "%c%c%cB", digits[i / 4096], digits[i / 64 % 64],
                 digits[i % 64]);
    expect(value, 3005, HLG_VERDICT_VALID, HLG_REASON_NONE, 0);
    expect(value, 3009, HLG_VERDICT_IRREGULAR, HLG_REASON_SPARSE_TOO_LONG, 3005);
    expect(value, HLG_VALUE_MAX, HLG_VERDICT_IRREGULAR, HLG_REASON_SPARSE_TOO_LONG, 3005);
    expect(value, HLG_VALUE_MAX + 4, HLG_VERDICT_INVALID, HLG_REASON_OVERSIZED, HLG_VALUE_MAX);
}

TEST(a_cache_from_an_older_redis_is_not_forged)
{
    size_t size;
    uint8_t *value = read_fixture("vectors", "values/elem-10000.hll", &size);

    for (uint64_t cached = 9900; cached < 9940; cached++) {
        const bool explained = cached == 9932 || cached == 9910 || cached == 9922;
        uint64_t count;

        hlg_store64(value + 8, cached);
        assert_int_equal(examine(value, size).reason,
                         explained ? HLG_REASON_NONE : HLG_REASON_FORGED_CACHE);
        assert_int_equal(examine(value, size).cached_count, cached);
        assert_ok(hlg_value_count(value, size, &count));
        assert_int_equal(count, 9922);
    }
    free(value);
}

TEST(bad_arguments_change_nothing)
{
    hlg_sketch *small = new_sketch(10), *sketch = new_sketch(14);
    uint8_t value[18] = {0};
    size_t size = 99;

    assert_int_equal(hlg_sketch_encode(small, HLG_ENCODING_REDIS, value, 18, &size),
                     HLG_ERR_PRECISION);
    assert_int_equal(hlg_sketch_encode(sketch, (hlg_encoding)2, value, 18, &size),
                     HLG_ERR_ARGUMENT);
    assert_int_equal(hlg_sketch_encode(sketch, HLG_ENCODING_REDIS, value, 17, &size),
                     HLG_ERR_BUFFER);
    assert_true(size == 99 && sodium_is_zero(value, sizeof value));
    assert_int_equal(hlg_sketch_decode(small, "HYLLs", 5), HLG_ERR_PRECISION);
    assert_int_equal(hlg_sketch_merge_value(small, "HYLLs", 5), HLG_ERR_PRECISION);
    assert_null(hlg_reason_name((hlg_reason)18));
    assert_null(hlg_reason_text((hlg_reason)18));
    assert_null(hlg_format_name((hlg_format)5));
    assert_null(hlg_verdict_name((hlg_verdict)4));
    hlg_sketch_free(small);
    hlg_sketch_free(sketch);
}

TEST_MAIN(CASE(every_edge_value_gets_its_verdict_and_the_servers_count),
          CASE(recorded_values_decode_to_our_registers), CASE(every_truncation_of_a_valid_value),
          CASE(text_appended), CASE(an_integer_string), CASE(headers),
          CASE(index_out_of_range_repeated_or_out_of_order), CASE(run_totals_short_and_long),
          CASE(run_totals_past_2_to_the_31_and_wrapping_2_to_the_32), CASE(half_an_opcode),
          CASE(zero_runs_that_servers_never_write), CASE(ranks_51_52_and_63),
          CASE(the_empty_element_and_the_empty_sketch), CASE(repeated_merges),
          CASE(a_tiny_merge_stays_sparse),
          CASE(the_count_after_every_insert_across_the_change_to_dense),
          CASE(more_than_750_ascii_entries_are_irregular),
          CASE(a_cache_from_an_older_redis_is_not_forged), CASE(bad_arguments_change_nothing))
