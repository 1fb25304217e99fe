#include "core/kernels.h"
#include "fuzz/kit/kernel_pairs.h"
#include "tests/support/check.h"

/* Otherwise the tests below would hold the scalar kernels equal to themselves. */
TEST(the_vector_kernels_are_the_ones_in_use)
{
#if defined(__x86_64__)
    assert_string_equal(hlg_kernels()->name, "avx2");
#elif defined(__aarch64__)
    assert_string_equal(hlg_kernels()->name, "neon");
#else
    assert_string_equal(hlg_kernels()->name, "scalar");
#endif
}

/* Uniform bytes; or one byte, which fills the narrow counters, with a rare exception. */
static void check_pairs(size_t size, unsigned placement, uint64_t *random)
{
    static uint8_t data[KERNEL_INPUT_MAX];

    random_fill(random, data, size);
    if (size > 0 && random_next(random) % 2 == 0) {
        memset(data, data[0] % 20, size);
        data[random_next(random) % size] = (uint8_t)random_next(random);
    }
    const char *differing = differing_kernel(data, size, placement);
    if (differing != NULL)
        fail_msg("%s differs at size %zu, placement %u", differing, size, placement);
}

TEST(kernels_agree_at_every_length_and_alignment)
{
    uint64_t random = 1;

    for (size_t size = 0; size <= 600; size++)
        for (unsigned placement = 0; placement < PLACEMENTS; placement++)
            check_pairs(size, placement, &random);
    for (unsigned i = 0; i < 2 * PLACEMENTS; i++)
        check_pairs(random_next(&random) % KERNEL_INPUT_MAX, i % PLACEMENTS, &random);
}

TEST(hex_is_libsodiums)
{
    uint8_t bytes[259], ours[2 * sizeof bytes];
    char theirs[2 * sizeof bytes + 1];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    hlg_scalar_kernels.hex(ours, bytes, sizeof bytes);
    assert_memory_equal(ours, sodium_bin2hex(theirs, sizeof theirs, bytes, sizeof bytes),
                        sizeof ours);
}

/* At high ranks a count has more digits than a double, so one wrong bit would show. */
TEST(the_integer_sum_gives_the_count_of_the_histogram_to_the_digit)
{
    uint64_t random = 2;

    for (unsigned trial = 0; trial < 3000; trial++) {
        const unsigned precision = trial % 100 == 0 ? 18 : 4 + trial % 11, top = 65 - precision;
        const unsigned low = (unsigned)(random_next(&random) % top) * (trial % 3 > 0);
        const unsigned span = 1 + (unsigned)(random_next(&random) % 40);
        hlg_sketch *sketch = new_sketch(precision);
        hlg_histogram histogram;
        uint64_t counts[2] = {0, 0};

        for (size_t i = 0; i < (size_t)1 << precision; i++) {
            const unsigned rank = low + (unsigned)(random_next(&random) % span);

            if (rank > 0)
                set_register(sketch, i, rank < top ? rank : top);
        }
        hlg_sketch_histogram(sketch, &histogram);
        assert_int_equal(hlg_sketch_count(sketch, &counts[0]),
                         hlg_estimate_count(&histogram, HLG_ESTIMATOR_ERTL, &counts[1]));
        assert_int_equal(counts[0], counts[1]);
        hlg_sketch_free(sketch);
    }
}

/* At precision 18, ranks above 14 lie in the hash's high half, which the vector code keeps apart.
 */
TEST(a_batch_reaches_high_ranks)
{
    static uint8_t bytes[1 << 20][8];
    static hlg_bytes elements[LENGTH(bytes)];
    hlg_sketch *batch = new_sketch(18), *single = new_sketch(18);
    hlg_histogram histogram;

    for (size_t i = 0; i < LENGTH(bytes); i++) {
        hlg_store64(bytes[i], i);
        elements[i] = (hlg_bytes){bytes[i], 8};
        hlg_sketch_add(single, bytes[i], 8);
    }
    hlg_sketch_add_many(batch, elements, LENGTH(elements));
    assert_true(hlg_sketch_equal(batch, single));
    hlg_sketch_histogram(batch, &histogram);
    assert_true(histogram.ranks[17] > 0);
    hlg_sketch_free(batch);
    hlg_sketch_free(single);
}

TEST_MAIN(CASE(the_vector_kernels_are_the_ones_in_use),
          CASE(kernels_agree_at_every_length_and_alignment), CASE(hex_is_libsodiums),
          CASE(the_integer_sum_gives_the_count_of_the_histogram_to_the_digit),
          CASE(a_batch_reaches_high_ranks))
