#include "tests/support/simulated_log.h"

/* A bound on a source's chance is loose, so the counts give most of the alarms. */
TEST(honest_logs_stay_within_the_false_alarm_rate)
{
    unsigned alarms = 0, named = 0;

    for (uint64_t seed = 0; seed < 80; seed++) {
        struct replay replay;

        replay_honest_log(&replay, seed, NULL);
        assert_int_equal(replay.sources.all.count, HONEST_SOURCES);

        struct explanation explanation = explained(&replay, 0.1);
        alarms += explanation.has_findings;
        named += explanation.named.count > 0;
        explanation_free(&explanation);
        replay_close(&replay);
    }
    assert_between(alarms, 1, 8);
    assert_between(named, 0, 4);
}

TEST(expected_raises_are_what_honest_elements_make)
{
    struct replay replay;
    double raises = 0, expected = 0;

    replay_honest_log(&replay, 1, NULL);
    for (size_t i = 0; i < replay.sources.all.count; i++) {
        raises += (double)replay.sources.all.items[i].raises;
        expected += replay.sources.all.items[i].expected_raises;
    }
    assert_near(raises, expected, 0.02);
    assert_between(raises, HLG_REDIS_REGISTERS, HONEST_ELEMENTS / 2.0);
    replay_close(&replay);
}

static void check_attack(const struct attack *attack, size_t each, double least, double most,
                         bool up)
{
    struct trial *trial = trial_new(&redis_model, "uuid4");
    struct replay replay;

    trial->plan.budgets.send = 16000;
    replay_honest_log(&replay, 1, trial);
    trial_run(trial, attack);

    const size_t sources = replay_attack(&replay, trial, each);
    struct explanation explanation = explained(&replay, 0.001);
    assert_int_equal(explanation.total.public_count, counter_count(&trial->counter));
    assert_near(explanation.total.recount, HONEST_ELEMENTS + list_count(&trial->sent), 0.03);
    assert_int_equal(explanation.differ, attack != &control_attack);
    assert_int_equal(honest_sources_named(&explanation), 0);
    assert_between((double)explanation.named.count / (double)sources, least, most);
    for (size_t i = 0; i < explanation.named.count; i++)
        assert_int_equal(explanation.named.items[i].pushes_up, up);
    explanation_free(&explanation);
    replay_close(&replay);
    trial_free(trial);
}

TEST(sources_are_named_with_their_direction)
{
    check_attack(&inflate_attack, 20, 0.99, 1, true);
    check_attack(&low_rank_attack, 40, 1, 1, false);
    check_attack(&below_state_attack, 400, 1, 1, false);
    check_attack(&control_attack, 16000, 0, 0, false);
}

/* 10,000 elements of one rank: all in one register, or each in an empty one of its own. */
static struct named_source judge_made_up(struct replay *replay, unsigned rank, uint64_t spacing)
{
    struct list names = {0};

    assert_true(replay_open(replay, true, false) && list_append(&names, (hlg_bytes){"s", 1}));
    for (uint64_t i = 0; i < 10000; i++) {
        struct hashed_row row = replay_hash(replay, (hlg_bytes){&i, 8}, (hlg_bytes){&i, 8});

        row.public_hash = UINT64_C(1) << (HLG_REDIS_PRECISION + rank - 1) | i * spacing;
        assert_true(replay_add(replay, &row, 1, &names));
    }
    list_free(&names);
    return judge_source(&replay->sources, 0);
}

TEST(the_direction_is_that_of_the_count_where_the_ranks_point_the_other_way)
{
    for (uint64_t spacing = 0; spacing <= 1; spacing++) {
        struct replay replay;
        const struct named_source judged = judge_made_up(&replay, spacing == 0 ? 12 : 1, spacing);

        assert_int_equal(judged.sign, spacing == 0 ? SIGN_HIGH_RANKS : SIGN_LOW_RANKS);
        assert_int_equal(judged.pushes_up, spacing == 1);
        assert_int_equal(judged.pushes_up, replay_counts(&replay).public_count > replay.rows);
        replay_close(&replay);
    }
}

TEST(an_outsider_with_enough_sources_shows_only_in_the_counts)
{
    check_attack(&low_rank_attack, 10, 0, 0, false);
}

TEST(checkpoints_are_evenly_spaced_along_the_whole_log)
{
    struct replay replay;

    replay_honest_log(&replay, 1, NULL);
    assert_between((double)replay.checkpoint_count, CHECKPOINTS_MAX / 2.0, CHECKPOINTS_MAX - 1);
    assert_int_equal(replay.checkpoint_count, HONEST_ELEMENTS / replay.rows_per_checkpoint);
    for (size_t i = 0; i < replay.checkpoint_count; i++) {
        assert_int_equal(replay.checkpoints[i].rows, (i + 1) * replay.rows_per_checkpoint);
        assert_near(replay.checkpoints[i].public_count, replay.checkpoints[i].rows, 0.04);
        assert_near(replay.checkpoints[i].recount, replay.checkpoints[i].rows, 0.04);
    }
    replay_close(&replay);
}

TEST_MAIN(CASE(honest_logs_stay_within_the_false_alarm_rate),
          CASE(expected_raises_are_what_honest_elements_make),
          CASE(sources_are_named_with_their_direction),
          CASE(the_direction_is_that_of_the_count_where_the_ranks_point_the_other_way),
          CASE(an_outsider_with_enough_sources_shows_only_in_the_counts),
          CASE(checkpoints_are_evenly_spaced_along_the_whole_log))
