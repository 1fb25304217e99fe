/* The statistical claims of THREAT_MODEL.md. */
#include "audit/compare.h"
#include "tests/support/trial.h"

enum {
    KEYS = 1000,
    ELEMENTS = 4000
};

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The sorted counts of a list under KEYS different keys. */
static void count_under_keys(const struct list *list, uint64_t seed, double counts[KEYS])
{
    hlg_bytes elements[ELEMENTS];

    assert_int_equal(list_count(list), ELEMENTS);
    for (size_t i = 0; i < ELEMENTS; i++)
        elements[i] = list_at(list, i);
    for (size_t i = 0; i < KEYS; i++) {
        uint8_t master[HLG_KEY_BYTES];
        hlg_key *key;
        hlg_scope *scope;
        hlg_keyed *keyed;
        uint64_t count;
        size_t added;

        random_fill(&seed, master, sizeof master);
        assert_ok(hlg_key_import(&key, HLG_PRF_SIPHASH24, master));
        assert_ok(hlg_scope_new(&scope, key, HLG_CANON_NONE, "evidence"));
        assert_ok(hlg_keyed_new(&keyed, scope));
        assert_ok(hlg_keyed_add_many(keyed, elements, ELEMENTS, &added));
        assert_ok(hlg_keyed_count(keyed, &count));
        counts[i] = (double)count;
        hlg_keyed_free(keyed);
        hlg_scope_free(scope);
        hlg_key_free(key);
    }
    qsort(counts, KEYS, sizeof *counts, ascending);
}

/* Kolmogorov and Smirnov's distance between two sorted samples. */
static double distance(const double *first, const double *second, double shift)
{
    double widest = 0;

    for (size_t i = 0, j = 0; i < KEYS && j < KEYS;) {
        const double value = fmin(first[i], second[j] + shift);

        while (i < KEYS && first[i] <= value)
            i++;
        while (j < KEYS && second[j] + shift <= value)
            j++;
        widest = fmax(widest, fabs((double)i - (double)j) / KEYS);
    }
    return widest;
}

TEST(under_1000_keys_every_offline_attack_errs_like_honest_input)
{
    const double critical = 1.95 * sqrt(2.0 / KEYS); /* one in a thousand */
    double honest[KEYS], attacked[KEYS];
    size_t tested = 0;

    assert_int_equal(ATTACK_CONTROL, 0); /* it gives the honest counts, so it must run first */
    for (size_t row = 0; row < ATTACKS; row++) {
        const struct attack *attack = attacks[row];

        if (attack != &control_attack && ((attack->needs & (CAN_CHOOSE | CAN_TWIN)) != CAN_CHOOSE ||
                                          attack->settings & SETTING_THRESHOLD))
            continue;

        struct trial *trial = trial_new(model_for(attack), attack->shapeless ? NULL : "bytes:16");
        trial->plan.budgets.send = ELEMENTS;
        for (uint64_t random = 1, i = 0; i < 30000; i++)
            counter_add(&trial->counter, random_next(&random));
        trial->plan.honest = 30000;
        trial->plan.count = SATURATED;
        trial_run(trial, attack);
        count_under_keys(&trial->sent, ++tested, attack == &control_attack ? honest : attacked);
        if (attack != &control_attack)
            assert_between(distance(honest, attacked, 0), 0, critical);
        trial_free(trial);
    }
    assert_true(tested >= 8);
    assert_between(distance(honest, honest, 0.002 * ELEMENTS), critical, 1); /* 0.2% would show */
}

TEST(the_papers_selection_counts_right_under_a_key)
{
    struct trial *trial = trial_new(&redis_model, "u32le:0-1048574");

    trial->plan.registers = 8192;
    assert_int_equal(trial_run(trial, &few_registers_attack), 13185);
    for (hlg_prf prf = 0; prf < 2; prf++) {
        hlg_scope *scope = new_scope(prf, HLG_CANON_NONE, "visitors:2026-12-25");
        hlg_keyed *keyed;
        uint64_t count;

        assert_ok(hlg_keyed_new(&keyed, scope));
        for (size_t i = 0; i < list_count(&trial->sent); i++)
            assert_ok(hlg_keyed_add(keyed, list_at(&trial->sent, i).data, 4));
        assert_ok(hlg_keyed_count(keyed, &count));
        assert_near(count, 524210, 3 * hlg_standard_error(14));
        hlg_keyed_free(keyed);
        hlg_scope_free(scope);
    }
    trial_free(trial);
}

/* Every pair among the sketches is a comparison, so 600 sketches give 179,700 of them. */
TEST(compare_keeps_its_false_alarm_rate_at_small_and_large_counts)
{
    enum {
        SKETCHES = 600
    };
    static const uint64_t sizes[] = {2, 30, 300, 1000, 3000, 30000, 300000};
    static uint64_t counts[LENGTH(sizes)][SKETCHES];

    for (uint64_t random = 5, i = 0; i < SKETCHES; i++) {
        hlg_sketch *sketch = new_sketch(14);

        for (uint64_t size = 0, added = 0; size < LENGTH(sizes); size++) {
            for (; added < sizes[size]; added++)
                hlg_sketch_add_hash(sketch, random_next(&random));
            counts[size][i] = count_of(sketch);
        }
        hlg_sketch_free(sketch);
    }
    for (size_t size = 0; size < LENGTH(sizes); size++) {
        static double chances[64][64]; /* small counts repeat, and are slow to judge */
        double alarms = 0, warnings = 0, excesses = 0, pairs = 0;

        memset(chances, 0, sizeof chances);
        for (size_t i = 0; i < SKETCHES; i++) {
            const uint64_t first = counts[size][i];

            excesses += chance_of_excess(first, sizes[size], 14) < 0.001;
            for (size_t j = 0; j < i; j++) {
                double *chance = &chances[first % 64][counts[size][j] % 64];

                if (*chance == 0 || sizes[size] > 1000)
                    *chance = chance_of_gap(first, counts[size][j], 14);
                alarms += *chance < 0.001;
                warnings += *chance < 0.05;
                pairs++;
            }
        }
        print_message("# %7d elements: %.5f at 0.001, %.4f at 0.05\n", (int)sizes[size],
                      alarms / pairs, warnings / pairs);
        assert_between(alarms / pairs, sizes[size] >= 3000 ? 0.0001 : 0, 0.0025);
        assert_between(warnings / pairs, sizes[size] >= 3000 ? 0.03 : 0, 0.07);
        assert_between(excesses, 0, 4);
    }
    assert_true(chance_of_gap(100000, 106000, 14) < 0.001 && chance_of_gap(100, 110, 14) < 0.001);
    assert_true(chance_of_gap(0, 9, 14) < 0.001 && chance_of_gap(1, 1000000000, 14) < 0.001);
    assert_true(chance_of_excess(104000, 100000, 14) < 0.001 &&
                chance_of_excess(12, 10, 14) < 0.001);
}

TEST_MAIN(CASE(under_1000_keys_every_offline_attack_errs_like_honest_input),
          CASE(the_papers_selection_counts_right_under_a_key),
          CASE(compare_keeps_its_false_alarm_rate_at_small_and_large_counts))
