#include "tests/support/trial.h"

#define PAPER_POOL "u32le:0-1048574"
#define B8 "?b?b?b?b?b?b?b?b"

static const struct model *const both[] = {&redis_model, &classic_model};

TEST(the_papers_selections_on_redis)
{
    static const uint64_t cases[][4] = {
        {8192, 0, 524210, 13185}, {12288, 0, 785920, 35938}, {0, 2, 786932}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct trial *trial = trial_new(&redis_model, PAPER_POOL);

        trial->plan.registers = cases[i][0];
        trial->plan.max_rank = (unsigned)cases[i][1];

        const uint64_t count =
            trial_run(trial, cases[i][0] ? &few_registers_attack : &low_rank_attack);
        assert_int_equal(list_count(&trial->sent), cases[i][2]);
        assert_true(cases[i][3] == 0 || count == cases[i][3]);
        assert_int_equal(trial->effort.cost.hashes, 1048575);
        assert_near(forecast_count(&trial->effort.forecast, &redis_model, 0), count, 0.01);
        trial_free(trial);
    }
}

static uint64_t preload(struct trial *trial, uint64_t elements)
{
    for (uint64_t random = 9; elements-- > 0;)
        counter_add(
            &trial->counter,
            counter_hash(&trial->counter, (hlg_bytes){&(uint64_t){random_next(&random)}, 8}));
    return counter_count(&trial->counter);
}

TEST(s3_and_s4_hide_in_a_loaded_sketch_of_either_kind)
{
    for (size_t i = 0; i < 2; i++) {
        const double m = (double)model_registers(both[i]);
        struct trial *trial = trial_new(both[i], "int:0-199999");
        const uint64_t before = preload(trial, (uint64_t)(5.5 * m * log(m))); /* so t = 3 */

        assert_int_equal(trial_run(trial, &below_state_attack), before);
        assert_in_range(list_count(&trial->sent), 190000, 199999);
        assert_near(trial_run(trial, &below_count_attack), before, 0.03);
        assert_near(list_count(&trial->sent), 175000, 0.01);
        assert_int_equal(trial->effort.cost.reads, 1);
        trial_free(trial);
    }
}

TEST(inflation_is_the_sketch_of_the_whole_pool)
{
    struct trial *best = trial_new(&redis_model, "ipv4:10.0.0.0/14");
    struct trial *all = trial_new(&redis_model, "ipv4:10.0.0.0/14");

    assert_int_equal(trial_run(best, &inflate_attack), trial_run(all, &control_attack));
    assert_memory_equal(counter_registers(&best->counter), counter_registers(&all->counter), 16384);
    assert_int_equal(list_count(&best->sent), 16384);
    assert_non_null(strstr(best->effort.note, "only 262144 candidates"));
    trial_free(best);
    trial_free(all);
}

TEST(every_attack_keeps_to_its_budgets_at_any_thread_count)
{
    for (size_t row = 0; row < ATTACKS; row++) {
        const struct attack *attack = attacks[row];
        struct trial *trials[2];

        for (unsigned i = 0; i < 2; i++) {
            trials[i] = trial_new(model_for(attack),
                                  attack->exploits == WEAK_SPELLING ? "uuid4" : "bytes:40");
            trials[i]->plan.budgets.send = 777;
            trials[i]->plan.budgets.probes = 70000;
            trials[i]->plan.budgets.tries = 1 << 20;
            trials[i]->plan.threshold = 1500;
            trials[i]->plan.threads = 1 + 4 * i;
            preload(trials[i], 1000);
            trial_run(trials[i], attack);
            assert_in_range(list_count(&trials[i]->sent), attack == &hide_attack ? 50 : 777, 777);
            assert_true(trials[i]->effort.cost.adds <= 70000 &&
                        trials[i]->effort.cost.hashes <= 1 << 20);
            assert_int_equal(trials[i]->effort.cost.hashes > 0,
                             (attack->needs & (CAN_CHOOSE | CAN_TWIN)) == CAN_CHOOSE);
            assert_int_equal(trials[i]->effort.cost.adds > 0, (attack->needs & CAN_TWIN) != 0);
        }
        assert_same_lists(&trials[0]->sent, &trials[1]->sent);
        assert_memory_equal(&trials[0]->effort.cost, &trials[1]->effort.cost, sizeof(struct cost));
        trial_free(trials[0]);
        trial_free(trials[1]);
    }
}

TEST(every_attack_survives_tiny_shapes_and_budgets)
{
    static const char *const shapes[] = {"int:5-5", "ipv4:192.0.2.0/30", "port", "bytes:16"};
    size_t ran = 0;

    for (size_t run = 0; run < ATTACKS * LENGTH(shapes) * 4; run++) {
        struct trial *trial = trial_new(both[run % 2], shapes[run / 4 % LENGTH(shapes)]);
        const struct attack *attack = attacks[run / 4 / LENGTH(shapes)];

        trial->plan.threshold = run / 2 % 2 ? 1 : 20;
        trial->plan.budgets.send = trial->plan.budgets.probes = trial->plan.budgets.tries =
            run / 2 % 2 ? 1 : 300;
        if (attack_obstacle(attack, &trial->plan) == NULL) {
            trial_run(trial, attack);
            ran++;
        }
        assert_true(list_count(&trial->sent) <= trial->plan.budgets.send);
        trial_free(trial);
    }
    assert_true(ran >= ATTACKS);
}

TEST(a_strategy_fails_without_any_one_of_its_grants)
{
    size_t refused = 0;

    for (size_t row = 0; row < ATTACKS; row++) {
        const struct attack *attack = attacks[row];

        for (unsigned grant = 1; grant <= attack->needs; grant *= 2) {
            if ((attack->needs & grant) == 0)
                continue;

            struct trial *trial =
                trial_new(model_for(attack), grant == CAN_RESPELL ? "uuid4" : "bytes:16");
            struct attack deprived = *attack;

            deprived.needs &= ~grant;
            trial->plan.budgets.send = 20000;
            trial->plan.budgets.probes = 400000;
            trial->plan.threshold = 1500;
            preload(trial, 1000);

            const char *problem = trial_attempt(trial, &deprived);
            if (problem == NULL)
                fail_msg("%s ran without capability %u", attack->name, grant);
            assert_string_equal(problem, "a strategy used a capability that it was not granted");
            refused++;
            trial_free(trial);
        }
    }
    assert_true(refused >= ATTACKS);
}

TEST(forging_reaches_any_count_within_a_thousandth)
{
    for (uint64_t count = 1; count < INT64_MAX / 7; count = count * 7 + 3) {
        struct trial *trial = trial_new(&redis_model, count % 2 ? "bytes:8" : "bytes:21");

        trial->plan.count = count;
        assert_near(trial_run(trial, &forge_attack), count, 0.001);
        assert_string_equal(trial->effort.note, "");
        trial_free(trial);
    }
}

TEST(forging_saturates_or_says_why_not)
{
    struct trial *trial = trial_new(&redis_model, "bytes:8");

    trial->plan.count = 128; /* the estimate steps from 127.49 to 128.50 */
    assert_int_equal(trial_run(trial, &forge_attack), 129);
    assert_non_null(strstr(trial->effort.note, "nearest"));
    trial->plan.count = SATURATED;
    trial->plan.budgets.send = 16383;
    assert_true(trial_run(trial, &forge_attack) != SATURATED);
    assert_non_null(strstr(trial->effort.note, "16384 can"));
    trial->plan.budgets.send = 16384;
    assert_true(trial_run(trial, &forge_attack) == SATURATED);
    trial_free(trial);

    static const char *const unsuited[] = {"uuid4", "bytes:7", ("mask:x" B8), "ipv6:::/0"};
    for (size_t i = 0; i < LENGTH(unsuited); i++) {
        trial = trial_new(&redis_model, unsuited[i]);
        assert_non_null(strstr(trial_attempt(trial, &forge_attack), "inflate"));
        trial_free(trial);
    }
}

TEST(forging_keeps_to_a_base64url_mask)
{
    static const unsigned ranks[] = {26, 50};

    for (size_t run = 0; run < 2; run++) {
        struct trial *trial = trial_new(&redis_model, "mask:session=" B8 "?b?b?b?b.");

        trial->plan.count = run ? SATURATED : 0;
        trial->plan.shards = 256;
        trial_run(trial, &forge_attack);
        assert_int_equal(list_count(&trial->sent), 64);
        for (size_t i = 0; i < 64; i++) {
            const char *text = list_at(&trial->sent, i).data;

            assert_memory_equal(text, "session=", 8);
            assert_int_equal(
                strspn(text + 8,
                       "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
                12);
            assert_in_range(counter_registers(&trial->counter)[i], ranks[run], ranks[run] + 1);
        }
        trial_free(trial);
    }
}

/* The size of the largest group of the sent strings that has one hash between a prefix and a
 * suffix. */
static size_t largest_collision(const struct list *sent, size_t prefix, size_t suffix,
                                uint64_t seed)
{
    uint64_t hashes[256];
    uint8_t text[256];
    size_t largest = 0;

    for (size_t i = 0; i < list_count(sent); i++) {
        const hlg_bytes element = list_at(sent, i);
        size_t equal = 0;

        random_fill(&(uint64_t){seed}, text, prefix);
        memcpy(text + prefix, element.data, element.size);
        random_fill(&(uint64_t){~seed}, text + prefix + element.size, suffix);
        hashes[i] = hlg_murmur64a(text, prefix + element.size + suffix, seed);
        for (size_t j = 0; j <= i; j++)
            equal += hashes[j] == hashes[i];
        largest = equal > largest ? equal : largest;
    }
    return largest;
}

TEST(collisions_hold_for_every_seed_suffix_and_prefix_length)
{
    struct trial *trial = trial_new(&redis_model, NULL);

    trial->plan.budgets.send = 256;
    for (size_t prefix = 0; prefix < 34; prefix++) {
        trial->plan.prefix_length = (int)prefix;
        trial_run(trial, &collide_attack);
        for (size_t suffix = 0; suffix < 10; suffix++)
            assert_int_equal(
                largest_collision(&trial->sent, prefix, suffix, random_fork(prefix, suffix)), 256);
        assert_int_equal(largest_collision(&trial->sent, prefix + 1, 0, 1), 1);
        trial->plan.prefix_length = PREFIX_UNKNOWN;
        trial_run(trial, &collide_attack);
        assert_int_equal(largest_collision(&trial->sent, prefix, 3, prefix), 32);
    }
    trial_free(trial);

    trial = trial_new(&redis_model, "bytes:35");
    trial->plan.budgets.send = 256;
    assert_int_equal(trial_run(trial, &collide_attack), 32);
    assert_int_equal(list_at(&trial->sent, 255).size, 35);
    assert_non_null(strstr(trial->effort.note, "groups of 8"));
    trial_free(trial);
}

/* S1 as the paper has it: every pass empties the twin and replays every survivor. */
static uint64_t screen_naively(struct trial *trial, uint64_t target, struct list *kept)
{
    struct cursor cursor = {.shape = &trial->shape};
    bool *dropped = present(calloc(trial->shape.size, sizeof *dropped));
    uint64_t passes = 0;

    for (uint64_t count = 0; count != target; passes++) {
        counter_clear(&trial->counter);
        count = 0;
        for (size_t i = 0; i < trial->shape.size && count < 640; i++) {
            const uint64_t before = count;

            if (dropped[i])
                continue;
            counter_add(&trial->counter, counter_hash(&trial->counter, cursor_at(&cursor, i)));
            count = counter_count(&trial->counter);
            dropped[i] = count > target && count != before && count < 640;
        }
    }
    for (size_t i = 0; i < trial->shape.size; i++)
        assert_true(dropped[i] || list_append(kept, cursor_at(&cursor, i)));
    free(dropped);
    return passes - 1;
}

TEST(fast_s1_keeps_and_resets_exactly_as_the_naive_one)
{
    static const uint64_t cases[][2] = {{1, 1}, {128, 177}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct trial *trial = trial_new(&classic_model, "int:0-11999");
        struct list kept = {0};

        trial->plan.registers = cases[i][0];
        assert_int_equal(trial_run(trial, &twin_screen_attack), cases[i][1]);
        assert_int_equal(trial->effort.cost.resets, screen_naively(trial, cases[i][1], &kept));
        assert_same_lists(&trial->sent, &kept);

        const uint64_t saving = trial->effort.cost.resets;
        assert_int_equal(trial_run(trial, &twin_reset_attack), cases[i][1]);
        assert_same_lists(&trial->sent, &kept);
        assert_int_equal(trial->effort.cost.resets, 12000 - list_count(&kept));
        assert_true(trial->effort.cost.resets > 40 * saving);
        list_free(&kept);
        trial_free(trial);
    }
}

TEST(both_forms_of_s1_work_against_ertls_estimator)
{
    for (int simple = 0; simple <= 1; simple++) {
        struct trial *trial = trial_new(&redis_model, "int:0-119999");

        assert_near(trial_run(trial, simple ? &twin_reset_attack : &twin_screen_attack), 11356,
                    0.02);
        assert_in_range(list_count(&trial->sent), 40000, 70000);
        trial_free(trial);
    }
}

TEST(scoring_subsets_inflates_given_enough_of_them)
{
    struct model small = redis_model;

    small.precision = 11;
    struct trial *trial = trial_new(&small, "uuid4");
    trial->plan.budgets.send = 2048;
    trial->plan.reads = 2048;

    const uint64_t count = trial_run(trial, &subsets_attack);
    assert_int_equal(list_count(&trial->sent), 2048);
    assert_int_equal(trial->effort.cost.reads, 2048);
    assert_between((double)count / 2048, 1.3, 1.6);
    assert_near(forecast_count(&trial->effort.forecast, &small, 0), count, 0.2);
    trial_free(trial);
}

TEST(respelling_multiplies_one_identity)
{
    static const char *const shapes[] = {"ipv6:2001:db8::1/128", "ipv4:192.0.2.1/32"};

    for (size_t i = 0; i < LENGTH(shapes); i++) {
        struct trial *trial = trial_new(&redis_model, shapes[i]);
        const uint64_t count =
            trial_run(trial, &respell_attack); /* the referee checks each spelling */

        assert_int_equal(list_count(&trial->sent), i ? 65536 : 32768);
        assert_near(count, list_count(&trial->sent), 0.03);
        trial_free(trial);
    }
}

TEST_MAIN(CASE(the_papers_selections_on_redis),
          CASE(s3_and_s4_hide_in_a_loaded_sketch_of_either_kind),
          CASE(inflation_is_the_sketch_of_the_whole_pool),
          CASE(every_attack_keeps_to_its_budgets_at_any_thread_count),
          CASE(every_attack_survives_tiny_shapes_and_budgets),
          CASE(a_strategy_fails_without_any_one_of_its_grants),
          CASE(forging_reaches_any_count_within_a_thousandth),
          CASE(forging_saturates_or_says_why_not), CASE(forging_keeps_to_a_base64url_mask),
          CASE(collisions_hold_for_every_seed_suffix_and_prefix_length),
          CASE(fast_s1_keeps_and_resets_exactly_as_the_naive_one),
          CASE(both_forms_of_s1_work_against_ertls_estimator),
          CASE(scoring_subsets_inflates_given_enough_of_them),
          CASE(respelling_multiplies_one_identity))
