#include "attack/models/simulate.h"
#include "attack/studies/detection.h"
#include "tests/support/check.h"

/* The mean number of registers at each rank, three ways. */
TEST(both_shortcuts_give_the_histogram_of_real_insertion)
{
    enum {
        TRIALS = 200,
        COUNT = 20000
    };
    hlg_sketch *sketch = new_sketch(8);
    double means[3][HLG_RANKS] = {{0}};
    uint64_t random = 1;

    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        struct trajectory trajectory;
        hlg_histogram histograms[3];

        hlg_sketch_clear(sketch);
        add_elements(sketch, trial * COUNT, (trial + 1) * COUNT);
        hlg_sketch_histogram(sketch, &histograms[0]);
        hlg_sketch_clear(sketch);
        simulate_elements(sketch, COUNT, &random);
        hlg_sketch_histogram(sketch, &histograms[1]);
        trajectory_start(&trajectory, 8, 64, random_next(&random));
        trajectory_advance(&trajectory, COUNT);
        histograms[2] = trajectory.histogram;
        for (size_t way = 0; way < 3; way++)
            for (size_t rank = 0; rank < HLG_RANKS; rank++)
                means[way][rank] += histograms[way].ranks[rank] / (double)TRIALS;
    }
    for (size_t rank = 0; rank < HLG_RANKS; rank++) {
        const double margin = 4 * sqrt(2 * means[0][rank] / TRIALS) + 0.02;

        assert_between(means[1][rank] - means[0][rank], -margin, margin);
        assert_between(means[2][rank] - means[0][rank], -margin, margin);
    }
    hlg_sketch_free(sketch);
}

TEST(a_trajectory_ends_when_every_register_is_full)
{
    struct trajectory trajectory;

    trajectory_start(&trajectory, 8, 32, 1);
    trajectory_advance(&trajectory, UINT64_C(1) << 50);
    assert_int_equal(trajectory.histogram.ranks[25], 256);
}

/* At a rate of 10% there must be some alarms, or the rules are asleep. */
TEST(the_false_alarm_rate_holds_from_1_to_a_billion)
{
    for (uint64_t count = 1; count <= 1000000000; count *= 10) {
        struct calibration calibration = {count, 1000};

        assert_true(calibrate(&calibration, 7));
        assert_true(is_calibrated(&calibration));
        assert_between(calibration.alarms[2][0], 3, 100);
        calibration.alarms[0][0] = 10;
        assert_false(is_calibrated(&calibration));
    }
}

TEST_MAIN(CASE(both_shortcuts_give_the_histogram_of_real_insertion),
          CASE(a_trajectory_ends_when_every_register_is_full),
          CASE(the_false_alarm_rate_holds_from_1_to_a_billion))
