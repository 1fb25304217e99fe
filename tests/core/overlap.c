#include "tests/support/check.h"

static hlg_overlap overlap_of(const hlg_sketch *first, const hlg_sketch *second,
                              hlg_overlap_method method, double deviations)
{
    hlg_overlap overlap = {0};

    assert_ok(hlg_sketch_intersect(first, second, method, deviations, &overlap));
    assert_between(overlap.both, overlap.low, overlap.high);
    assert_true(overlap.low >= 0 && overlap.only_first >= 0 && overlap.only_second >= 0);
    return overlap;
}

/* `sizes` are the elements of the first alone, of the second alone, and of both. */
static void fill(hlg_sketch *first, hlg_sketch *second, const unsigned sizes[3], uint64_t *random)
{
    hlg_sketch_clear(first);
    hlg_sketch_clear(second);
    for (size_t part = 0; part < 3; part++) {
        for (unsigned i = 0; i < sizes[part]; i++) {
            const uint64_t hash = random_next(random);

            if (part != 1)
                hlg_sketch_add_hash(first, hash);
            if (part != 0)
                hlg_sketch_add_hash(second, hash);
        }
    }
}

/* Two standard errors should miss 4.6% of the time, which can be measured in few trials. */
TEST(bounds_hold_the_truth_and_the_likelihood_is_the_more_accurate)
{
    static const unsigned cases[][3] = {{3, 3, 1},           {100, 100, 0},      {100, 100, 100},
                                        {0, 0, 3000},        {0, 20000, 300},    {20000, 20000, 0},
                                        {20000, 20000, 600}, {9000, 30000, 9000}};
    hlg_sketch *first = new_sketch(10), *second = new_sketch(10);
    uint64_t random = 1;

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const double truth = cases[i][2];
        double squares[2] = {0}, misses[2] = {0}, widths[2] = {0};

        for (int trial = 0; trial < 150; trial++) {
            fill(first, second, cases[i], &random);
            for (hlg_overlap_method method = 0; method < 2; method++) {
                const hlg_overlap overlap = overlap_of(first, second, method, 2);

                squares[method] += pow(overlap.both - truth, 2) / 150;
                widths[method] += (overlap.high - overlap.low) / 150;
                misses[method] += (truth < overlap.low || truth > overlap.high) / 150.0;
            }
        }
        assert_between(fmax(misses[0], misses[1]), 0, 0.1);
        assert_between(sqrt(squares[0]), 0, 1.05 * sqrt(squares[1]) + 0.1);
        assert_between(widths[0], 0, 8 * sqrt(squares[0]) + 5);
        if (cases[i][0] == 20000) /* large sets that share little: its best case */
            assert_between(sqrt(squares[0]), 0, sqrt(squares[1]) / 2);
    }
    hlg_sketch_free(first);
    hlg_sketch_free(second);
}

TEST(empty_equal_and_arbitrary_registers_give_ordered_answers)
{
    hlg_sketch *first = new_sketch(4), *second = new_sketch(4);
    uint64_t random = 2;

    assert_between(overlap_of(first, second, HLG_OVERLAP_ML, 3).high, 0, 3.1);
    for (int trial = 0; trial < 400; trial++) {
        hlg_sketch_clear(first);
        hlg_sketch_clear(second);
        for (uint64_t i = random_next(&random) % 60; i-- > 0;)
            set_register(i % 3 ? first : second, random_next(&random) % 16,
                         1 + (unsigned)(random_next(&random) % (1 + (unsigned)trial % 55)));

        const hlg_overlap one = overlap_of(first, second, HLG_OVERLAP_ML, 3);
        const hlg_overlap other = overlap_of(second, first, HLG_OVERLAP_ML, 3);
        assert_between(one.both, other.low, other.high);
        assert_between(overlap_of(first, first, HLG_OVERLAP_ML, 3).only_first, 0,
                       0.1 + 1e-3 * (double)count_of(first));
    }
    hlg_sketch_free(first);
    hlg_sketch_free(second);
}

TEST(what_cannot_be_intersected_is_refused)
{
    hlg_sketch *small = new_sketch(4), *large = new_sketch(5);
    hlg_scope *scopes[] = {new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, "a"),
                           new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, "b")};
    hlg_keyed *keyed[2];
    hlg_overlap overlap = {-1};

    assert_int_equal(hlg_sketch_intersect(small, large, 0, 3, &overlap), HLG_ERR_PRECISION);
    assert_int_equal(hlg_sketch_intersect(small, small, 2, 3, &overlap), HLG_ERR_ARGUMENT);
    assert_int_equal(hlg_sketch_intersect(small, small, 0, NAN, &overlap), HLG_ERR_ARGUMENT);
    for (size_t i = 0; i < 16; i++)
        set_register(small, i, 61);
    assert_int_equal(hlg_sketch_intersect(small, small, 0, 3, &overlap), HLG_ERR_SATURATED);
    for (size_t i = 0; i < 2; i++) {
        assert_ok(hlg_keyed_new(&keyed[i], scopes[i]));
        assert_ok(hlg_keyed_add(keyed[i], "x", 1));
    }
    assert_int_equal(hlg_keyed_intersect(keyed[0], keyed[1], 0, 3, &overlap), HLG_ERR_KEY_MISMATCH);
    assert_true(overlap.both == -1);
    assert_ok(hlg_keyed_intersect(keyed[0], keyed[0], 0, 3, &overlap));
    assert_near(overlap.both, 1, 0.02);
    for (size_t i = 0; i < 2; i++) {
        hlg_keyed_free(keyed[i]);
        hlg_scope_free(scopes[i]);
    }
    hlg_sketch_free(small);
    hlg_sketch_free(large);
}

TEST_MAIN(CASE(bounds_hold_the_truth_and_the_likelihood_is_the_more_accurate),
          CASE(empty_equal_and_arbitrary_registers_give_ordered_answers),
          CASE(what_cannot_be_intersected_is_refused))
