#include "tests/support/check.h"

static double estimate_of(const hlg_histogram *histogram, hlg_estimator estimator)
{
    double estimate = NAN;

    assert_ok(hlg_estimate(histogram, estimator, &estimate));
    return estimate;
}

TEST(older_formulas_equal_the_servers_that_used_them)
{
    static const hlg_estimator columns[] = {HLG_ESTIMATOR_REDIS_3_2, HLG_ESTIMATOR_LOGLOG_BETA,
                                            HLG_ESTIMATOR_ERTL};
    hlg_sketch *sketch = new_sketch(14);
    hlg_histogram histogram;
    uint64_t added = 0, count;

    for (struct tsv row = {0}; next_row(&row, "counts-old-redis.tsv");) {
        add_elements(sketch, added, field_number(&row, 1));
        added = field_number(&row, 1);
        hlg_sketch_histogram(sketch, &histogram);
        for (size_t i = 0; i < LENGTH(columns); i++) {
            assert_ok(hlg_estimate_count(&histogram, columns[i], &count));
            assert_int_equal(count, field_number(&row, 2 + i));
        }
    }
    assert_int_equal(added, 1000000);
    hlg_sketch_free(sketch);
}

TEST(formulas_give_what_can_be_worked_out_by_hand)
{
    const hlg_histogram half = {10, 64, {512, 512}};
    const hlg_histogram level = {10, 64, {[20] = 1024}}, narrow = {10, 32, {[20] = 1024}};
    const double raw = 0.7213 / (1 + 1.079 / 1024) * 0x1p30;

    assert_near(estimate_of(&half, HLG_ESTIMATOR_LINEAR), 1024 * M_LN2, 1e-12);
    assert_near(estimate_of(&half, HLG_ESTIMATOR_HLL2007), 1024 * M_LN2, 1e-12);
    assert_near(estimate_of(&level, HLG_ESTIMATOR_RAW), raw, 1e-12);
    assert_near(estimate_of(&level, HLG_ESTIMATOR_HLL2007), raw, 1e-12);
    assert_near(estimate_of(&narrow, HLG_ESTIMATOR_HLL2007), -0x1p32 * log(1 - raw / 0x1p32),
                1e-12);
    assert_near(estimate_of(&level, HLG_ESTIMATOR_LOGLOG), 0.39701 * 0x1p30, 1e-3);
    /* Every register at k is likeliest when exp(-x 2^-k) is a half. */
    assert_near(estimate_of(&level, HLG_ESTIMATOR_ML), M_LN2 * 0x1p30, 1e-9);
}

TEST(each_has_its_standard_error)
{
    static const struct {
        hlg_estimator estimator;
        uint64_t count;
        double constant;
    } rows[] = {{HLG_ESTIMATOR_ERTL, 20000, 1.04},   {HLG_ESTIMATOR_ML, 20000, 1.04},
                {HLG_ESTIMATOR_RAW, 20000, 1.04},    {HLG_ESTIMATOR_HLL2007, 20000, 1.04},
                {HLG_ESTIMATOR_LOGLOG, 20000, 1.30}, {HLG_ESTIMATOR_LINEAR, 256, 0.848}};
    hlg_sketch *sketch = new_sketch(8);
    uint64_t random = 1;

    for (size_t i = 0; i < LENGTH(rows); i++) {
        double sum = 0, squares = 0;

        for (int trial = 0; trial < 1000; trial++) {
            hlg_histogram histogram;

            hlg_sketch_clear(sketch);
            for (uint64_t n = 0; n < rows[i].count; n++)
                hlg_sketch_add_hash(sketch, random_next(&random));
            hlg_sketch_histogram(sketch, &histogram);

            const double error =
                estimate_of(&histogram, rows[i].estimator) / (double)rows[i].count - 1;
            sum += error;
            squares += error * error;
        }
        assert_between(sum / 1000, -0.012, 0.012);
        assert_near(sqrt(squares / 1000), rows[i].constant / 16, 0.08);
    }
    hlg_sketch_free(sketch);
}

/* The histogram is the expected one, so that only the bias remains. */
TEST(superloglog_is_unbiased_over_a_doubling)
{
    double sum = 0;

    for (int step = 0; step < 32; step++) {
        const double load = exp2(10 + step / 32.0);
        hlg_histogram histogram = {14, 64, {0}};
        long below = 0;

        for (int rank = 0; rank < 52; rank++) {
            histogram.ranks[rank] = (uint32_t)(lround(16384 * exp(-ldexp(load, -rank))) - below);
            below += histogram.ranks[rank];
        }
        const double ratio = estimate_of(&histogram, HLG_ESTIMATOR_SUPERLOGLOG) / (16384 * load);
        assert_between(ratio, 0.985, 1.008);
        sum += ratio;
    }
    assert_near(sum / 32, 1, 0.001);
}

TEST(what_an_estimator_cannot_read_is_refused)
{
    const hlg_histogram other = {12, 64, {[5] = 4096}}, wrong = {14, 64, {1}};
    const hlg_histogram full = {14, 64, {[63] = 16384}};
    double estimate = -1;
    hlg_estimator each = 0;

    for (; hlg_estimator_name(each) != NULL; each++) {
        const bool fitted = each == HLG_ESTIMATOR_REDIS_3_2 || each == HLG_ESTIMATOR_LOGLOG_BETA ||
                            each == HLG_ESTIMATOR_SUPERLOGLOG;

        assert_int_equal(hlg_estimate(&wrong, each, &estimate), HLG_ERR_ARGUMENT);
        assert_int_equal(hlg_estimate(&full, each, &estimate), HLG_ERR_SATURATED);
        assert_true(estimate == -1);
        assert_int_equal(hlg_estimate(&other, each, &(double){0}), fitted ? HLG_ERR_PRECISION
                                                                   : each == HLG_ESTIMATOR_LINEAR
                                                                       ? HLG_ERR_SATURATED
                                                                       : HLG_OK);
    }
    assert_int_equal(each, 9);
    assert_int_equal(hlg_estimate(&other, each, &estimate), HLG_ERR_ARGUMENT);
}

TEST_MAIN(CASE(older_formulas_equal_the_servers_that_used_them),
          CASE(formulas_give_what_can_be_worked_out_by_hand), CASE(each_has_its_standard_error),
          CASE(superloglog_is_unbiased_over_a_doubling),
          CASE(what_an_estimator_cannot_read_is_refused))
