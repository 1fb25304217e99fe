#include "attack/models/simulate.h"
#include "attack/studies/comparison.h"
#include "tests/support/trial.h"

static const struct model *const others[] = {&pcsa_model,       &hllpp_model, &ultraloglog_model,
                                             &martingale_model, &kmv_model,   &cpc_model,
                                             &fishmonger_model, &knw_model,   NULL};

/* At 30 elements a register the error is within a few percent of its limit. 300 trials measure it
 * to 4%. */
TEST(each_errs_as_its_theory_says)
{
    static const struct {
        const struct model *model;
        double constant;
    } theories[] = {{&pcsa_model, 0.78},        {&hllpp_model, 1.04}, {&ultraloglog_model, 0.761},
                    {&martingale_model, 0.833}, {&kmv_model, 1},      {&cpc_model, 0.589},
                    {&fishmonger_model, 0.780}};

    for (size_t i = 0; i < LENGTH(theories); i++) {
        const size_t m = model_registers(theories[i].model);

        assert_near(honest_error(theories[i].model, 30 * m, 300, i),
                    theories[i].constant / sqrt((double)m), 0.15);
    }
}

/* Its error depends on how full its counters are, which repeats with each doubling of the count.
 * These counts lie on each side of a rise of the base, which comes at 8.8 a counter. */
TEST(knw_errs_as_linear_counting_of_a_sample_does)
{
    const double m = (double)model_registers(&knw_model);

    for (unsigned load = 8; load <= 12; load += 4) {
        const double x = load / (load < 4 * log(9) ? 4.0 : 8.0);
        const double theory = sqrt((expm1(x) / (x * x) - 1.0 / load) / m);

        assert_near(honest_error(&knw_model, (uint64_t)(load * m), 200, load), theory, 0.15);
        assert_near(theory, model_standard_error(&knw_model), 0.06);
    }
}

/* Bits times variance is 1.98 for Fishmonger, and 1.63 with a running estimate (Pettie, Wang and
 * Yin). KNW's bound is 3 bits a counter. None of them grows with the count. */
TEST(the_compact_ones_take_the_bits_that_their_theory_says)
{
    for (uint64_t count = 100000; count < 3000000; count *= 3) {
        assert_near(honest_entropy(&fishmonger_model, count, count) *
                        pow(model_standard_error(&fishmonger_model), 2),
                    1.98, 0.04);
        assert_near(honest_entropy(&cpc_model, count, count) *
                        pow(model_standard_error(&cpc_model), 2),
                    1.63, 0.04);
        assert_between(
            honest_entropy(&knw_model, count, count) / (double)model_registers(&knw_model), 2, 3);
    }
    assert_true(honest_entropy(&cpc_model, 0, 0) == 0);
}

/* The attacks rely on both. The second pass sends the same hashes from last to first. */
TEST(each_knows_what_would_change_it_and_whether_order_matters)
{
    enum {
        COUNT = 100000
    };

    for (size_t i = 0; others[i] != NULL; i++) {
        const struct model *model = others[i];
        uint64_t counts[2];

        for (size_t pass = 0; pass < 2; pass++) {
            struct counter counter;

            assert_true(counter_open(&counter, model));
            for (uint64_t n = 0; n < COUNT; n++) {
                const uint64_t hash = random_fork(1, pass == 0 ? n : COUNT - 1 - n);
                const bool foreseen = model->would_change(model, counter.state, hash);

                assert_true(counter_add(&counter, hash) == foreseen);
            }
            counts[pass] = counter_count(&counter);
            counter_close(&counter);
        }
        assert_true((counts[0] == counts[1]) == model->order_free);
    }
}

TEST(none_is_much_worse_at_a_smaller_count)
{
    for (size_t i = 0; others[i] != NULL; i++) {
        assert_true(honest_error(others[i], 1, 5, 1) == 0);
        for (uint64_t count = 300; count < 100000; count += count / 2)
            assert_between(honest_error(others[i], count, 40, count), 0,
                           1.8 * model_standard_error(others[i]));
    }
}

/* Its two gains: nearly exact while sparse, and no peak where the 2007 rule changes range. */
TEST(hllpp_improves_on_the_2007_rule)
{
    const struct model old = redis_model_under(HLG_ESTIMATOR_HLL2007);

    assert_between(honest_error(&hllpp_model, 3000, 100, 1), 0, 0.0003);
    assert_between(honest_error(&old, 3000, 100, 1), 0.004, 0.007);
    assert_between(honest_error(&hllpp_model, 42000, 100, 1), 0.005, 0.008);
    assert_between(honest_error(&old, 42000, 100, 1), 0.017, 0.03);
}

TEST(an_empty_one_counts_0_and_a_repeat_changes_nothing)
{
    for (size_t i = 0; others[i] != NULL; i++) {
        struct counter counter;
        size_t changes[2] = {0};

        assert_true(counter_open(&counter, others[i]));
        assert_int_equal(counter_count(&counter), 0);
        for (uint64_t round = 0; round < 2; round++)
            for (uint64_t n = 0, random = 1; n < 50000; n++)
                changes[round] += counter_add(&counter, random_next(&random));
        assert_true(changes[0] > 2000 && changes[1] == 0);
        for (uint64_t index = 0; index < model_registers(others[i]); index++)
            counter_add(&counter, index); /* the highest rank that there is */
        assert_true(counter_count(&counter) > 40000);
        counter_close(&counter);
    }
}

TEST(inflation_gives_each_the_count_of_the_whole_pool)
{
    for (size_t i = 0; others[i] != NULL; i++) {
        struct trial *trial = trial_new(others[i], "int:1-3000000");

        assert_near(trial_run(trial, &inflate_attack), 3000000,
                    4 * model_standard_error(others[i]));
        assert_between((double)list_count(&trial->sent), 2000, 150000);
        trial_free(trial);
    }
}

/* Under a key, an outsider who watches the count can only choose when to stop. Here it reads at
 * every 0.5% of growth from 100,000 to 1,100,000, and keeps the worst reading. */
TEST(choosing_when_to_stop_gains_a_few_percent)
{
    enum {
        KEYS = 100
    };
    unsigned past_typical = 0;

    for (uint64_t key = 0; key < KEYS; key++) {
        struct trajectory trajectory;
        double worst = 0;

        trajectory_start(&trajectory, redis_model.precision, 64, random_fork(1, key));
        for (uint64_t truth = 100000, count; truth <= 1100000; truth += truth / 200) {
            trajectory_advance(&trajectory, truth);
            assert_int_equal(hlg_estimate_count(&trajectory.histogram, HLG_ESTIMATOR_ERTL, &count),
                             HLG_OK);
            worst = fmax(worst, fabs((double)count / (double)truth - 1));
        }
        assert_between(worst, 0, 0.04);
        past_typical += worst > 0.015;
    }
    assert_between(past_typical, 0.3 * KEYS, 0.6 * KEYS);
}

TEST_MAIN(CASE(choosing_when_to_stop_gains_a_few_percent), CASE(each_errs_as_its_theory_says),
          CASE(knw_errs_as_linear_counting_of_a_sample_does),
          CASE(the_compact_ones_take_the_bits_that_their_theory_says),
          CASE(each_knows_what_would_change_it_and_whether_order_matters),
          CASE(none_is_much_worse_at_a_smaller_count), CASE(hllpp_improves_on_the_2007_rule),
          CASE(an_empty_one_counts_0_and_a_repeat_changes_nothing),
          CASE(inflation_gives_each_the_count_of_the_whole_pool))
