#include "tests/support/check.h"

TEST(elements_land_where_redis_puts_them)
{
    for (struct tsv row = {0}; next_row(&row, "elements.tsv");) {
        uint8_t bytes[64];
        size_t size;
        hlg_sketch *sketch = new_sketch(14);

        assert_int_equal(sodium_hex2bin(bytes, sizeof bytes, row.fields[0], strlen(row.fields[0]),
                                        NULL, &size, NULL),
                         0);
        uint8_t *element = exact_copy(bytes, size);
        assert_true(hlg_sketch_add(sketch, element, size));
        assert_false(hlg_sketch_add(sketch, element, size));
        assert_int_equal(hlg_sketch_registers(sketch)[field_number(&row, 1)],
                         field_number(&row, 2));
        assert_int_equal(count_of(sketch), 1);
        hlg_sketch_free(sketch);
        free(element);
    }
}

TEST(the_empty_element_may_be_null)
{
    hlg_sketch *sketch = new_sketch(14);

    assert_true(hlg_sketch_add(sketch, NULL, 0));
    assert_int_equal(hlg_sketch_registers(sketch)[5938], 2);
    hlg_sketch_free(sketch);
}

TEST(counts_equal_recorded_pfcount)
{
    hlg_sketch *sketch = new_sketch(14);
    uint64_t added = 0;

    for (struct tsv row = {0}; next_row(&row, "counts.tsv"); added = field_number(&row, 1)) {
        add_elements(sketch, added, field_number(&row, 1));
        assert_int_equal(count_of(sketch), field_number(&row, 2));
    }
    hlg_sketch_free(sketch);
}

TEST(precision_is_from_4_to_18)
{
    for (unsigned precision = 0; precision < 70; precision++) {
        hlg_sketch *sketch;
        const bool allowed = precision >= 4 && precision <= 18;

        assert_int_equal(hlg_sketch_new(&sketch, precision), allowed ? HLG_OK : HLG_ERR_ARGUMENT);
        assert_int_equal(sketch != NULL, allowed);
        if (sketch != NULL) {
            double low, high;

            assert_int_equal(count_of(sketch), 0);
            add_elements(sketch, 0, 20000);
            hlg_error_bounds(20000, precision, 4, &low, &high);
            assert_between((double)count_of(sketch), low, high);
            hlg_sketch_clear(sketch);
            assert_int_equal(count_of(sketch), 0);
        }
        hlg_sketch_free(sketch);
    }
}

static hlg_sketch *sketch_of_range(unsigned precision, uint64_t first, uint64_t end)
{
    hlg_sketch *sketch = new_sketch(precision);

    add_elements(sketch, first, end);
    return sketch;
}

TEST(merging_is_commutative_idempotent_and_the_union)
{
    for (uint64_t random = 1, round = 0; round < 90; round++) {
        const unsigned precision = 4 + (unsigned)(round % 15);
        const uint64_t start = random_next(&random) >> 8;
        const uint64_t scale = UINT64_C(1) << random_next(&random) % 14;
        const uint64_t overlap = start + random_next(&random) % scale;
        const uint64_t middle = overlap + random_next(&random) % scale;
        const uint64_t end = middle + random_next(&random) % scale;
        hlg_sketch *left = sketch_of_range(precision, start, middle);
        hlg_sketch *right = sketch_of_range(precision, overlap, end);
        hlg_sketch *merged = sketch_of_range(precision, start, middle);
        hlg_sketch *both = sketch_of_range(precision, start, end);

        assert_ok(hlg_sketch_merge(merged, right));
        assert_true(hlg_sketch_equal(merged, both));
        assert_ok(hlg_sketch_merge(right, left));
        assert_true(hlg_sketch_equal(right, both));
        assert_ok(hlg_sketch_merge(merged, left));
        assert_ok(hlg_sketch_merge(merged, merged));
        assert_true(hlg_sketch_equal(merged, both));
        hlg_sketch_free(left);
        hlg_sketch_free(right);
        hlg_sketch_free(merged);
        hlg_sketch_free(both);
    }
}

TEST(a_merge_across_precisions_changes_nothing)
{
    hlg_sketch *into = new_sketch(14), *from = sketch_of_range(12, 0, 100);

    assert_int_equal(hlg_sketch_merge(into, from), HLG_ERR_PRECISION);
    assert_int_equal(count_of(into), 0);
    hlg_sketch_clear(from);
    assert_false(hlg_sketch_equal(from, into)); /* only the precisions differ */
    hlg_sketch_free(into);
    hlg_sketch_free(from);
}

TEST(a_batch_equals_single_adds)
{
    uint64_t random = 2;

    for (size_t round = 0; round < 120; round++) {
        hlg_sketch *single = new_sketch(round % 2 ? 14 : 9),
                   *batch = new_sketch(round % 2 ? 14 : 9);
        hlg_bytes elements[120];
        uint8_t bytes[40];

        for (size_t i = 0; i < round; i++) {
            const size_t size = round % 3 ? round % 40 : random_next(&random) % 40;

            random_fill(&random, bytes, size);
            elements[i] = (hlg_bytes){exact_copy(bytes, size), size};
            hlg_sketch_add(single, bytes, size);
        }
        hlg_sketch_add_many(batch, elements, round);
        assert_true(hlg_sketch_equal(single, batch));
        for (size_t i = 0; i < round; i++)
            free((void *)elements[i].data);
        hlg_sketch_free(single);
        hlg_sketch_free(batch);
    }
}

TEST(a_saturated_sketch_has_no_count)
{
    hlg_sketch *sketch = new_sketch(14);

    for (unsigned rank = 49; rank <= 51; rank++) {
        uint64_t count = 7;

        for (size_t i = 0; i < 16384; i++)
            set_register(sketch, i, rank);
        assert_int_equal(hlg_sketch_count(sketch, &count), rank == 49 ? HLG_OK : HLG_ERR_SATURATED);
        assert_int_equal(count, rank == 49 ? 6653256548922161152 : 7);
    }
    hlg_sketch_free(sketch);
}

TEST(error_bounds_hold_honest_counts_and_are_not_idle)
{
    unsigned outside_one = 0;

    for (uint64_t random = 3, trial = 0; trial < 200; trial++) {
        hlg_sketch *sketch = new_sketch(10);
        double low, high;

        for (uint64_t added = 1; added <= 32768; added++) {
            hlg_sketch_add_hash(sketch, random_next(&random));
            hlg_error_bounds((double)added, 10, 5, &low, &high);
            if ((added & (added - 1)) == 0)
                assert_between((double)count_of(sketch), low, high);
        }
        hlg_error_bounds(32768, 10, 1, &low, &high);
        outside_one += (double)count_of(sketch) < low || (double)count_of(sketch) > high;
        hlg_sketch_free(sketch);
    }
    assert_in_range(outside_one, 42, 84); /* 32% of 200 */
}

TEST(every_status_has_its_own_text)
{
    for (int status = HLG_OK; status <= HLG_ERR_SODIUM; status++)
        for (int other = status + 1; other <= HLG_ERR_SODIUM + 1; other++)
            assert_string_not_equal(hlg_status_text((hlg_status)status),
                                    hlg_status_text((hlg_status)other));
    assert_string_equal(hlg_version(), HLG_VERSION);
}

TEST_MAIN(CASE(elements_land_where_redis_puts_them), CASE(the_empty_element_may_be_null),
          CASE(counts_equal_recorded_pfcount), CASE(precision_is_from_4_to_18),
          CASE(merging_is_commutative_idempotent_and_the_union),
          CASE(a_merge_across_precisions_changes_nothing), CASE(a_batch_equals_single_adds),
          CASE(a_saturated_sketch_has_no_count),
          CASE(error_bounds_hold_honest_counts_and_are_not_idle),
          CASE(every_status_has_its_own_text))
