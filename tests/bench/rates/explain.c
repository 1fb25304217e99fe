/* Measures the false alarms and the detections of `explain`. docs/audit.md has the method. */
#include "audit/compare.h"
#include "common/util/number.h"
#include "tests/support/simulated_log.h"

enum {
    HONEST_LOGS = 3000,
    TRIALS = 10,
    SENT = 100000
};

static const double rates[] = {DEFAULT_FALSE_ALARM_RATE, 0.01, 0.1};
static const size_t source_sizes[] = {5, 20, 200, 2000, SENT};

static void measure_false_alarms(void)
{
    unsigned named[LENGTH(rates)] = {0}, differ[LENGTH(rates)] = {0}, either[LENGTH(rates)] = {0};

    for (uint64_t seed = 0; seed < HONEST_LOGS; seed++) {
        struct replay replay;

        replay_honest_log(&replay, seed, NULL);
        for (size_t i = 0; i < LENGTH(rates); i++) {
            struct explanation explanation = explained(&replay, rates[i]);

            named[i] += explanation.named.count > 0;
            differ[i] += explanation.differ;
            either[i] += explanation.has_findings;
            explanation_free(&explanation);
        }
        replay_close(&replay);
    }
    printf("Of %d honest logs:\n\n| `--false-alarm-rate` | Allowed | Exit 1 | Counts differ | A "
           "source "
           "is named |\n|---:|---:|---:|---:|---:|\n",
           HONEST_LOGS);
    for (size_t i = 0; i < LENGTH(rates); i++)
        printf("| %g | %g | %u | %u | %u |\n", rates[i], rates[i] * HONEST_LOGS, either[i],
               differ[i], named[i]);
}

struct detections {
    double logarithms;
    unsigned differ;
    size_t up, down; /* the outsider's named sources, at all the sizes */
    size_t sources[LENGTH(source_sizes)], named[LENGTH(source_sizes)];
};

/* Returns the trial, once the attack has run on a counter that holds the honest elements. */
static struct trial *run_attack(const struct attack *attack, uint64_t seed)
{
    struct trial *trial = trial_new(&redis_model, "uuid4");
    struct replay replay;

    if (attack_obstacle(attack, &trial->plan) != NULL) {
        trial_free(trial);
        trial = trial_new(&redis_model, "bytes:176");
    }
    shape_seed(&trial->shape, trial->plan.seed = seed);
    trial->plan.budgets = (struct budgets){SENT, 1 << 24, 1000000};
    replay_honest_log(&replay, seed, trial);
    replay_close(&replay);
    assert_null(trial_attempt(trial, attack));
    return trial;
}

/* Returns how many honest sources were named. */
static size_t try_attack(const struct attack *attack, uint64_t seed, struct detections *found)
{
    struct trial *trial = run_attack(attack, seed);
    size_t blamed = 0;

    for (size_t i = 0; i < LENGTH(source_sizes); i++) {
        struct replay replay;

        replay_honest_log(&replay, seed, NULL);
        found->sources[i] += replay_attack(&replay, trial, source_sizes[i]);

        struct explanation explanation = explained(&replay, DEFAULT_FALSE_ALARM_RATE);
        blamed += honest_sources_named(&explanation);
        found->named[i] += explanation.named.count - honest_sources_named(&explanation);
        for (size_t j = 0; j < explanation.named.count; j++)
            ++*(explanation.named.items[j].pushes_up ? &found->up : &found->down);
        if (i == 0) {
            found->differ += explanation.differ;
            found->logarithms +=
                log((double)explanation.total.public_count / (double)explanation.total.recount);
        }
        explanation_free(&explanation);
        replay_close(&replay);
    }
    trial_free(trial);
    return blamed;
}

static void measure_detections(const char *only)
{
    size_t blamed = 0;

    printf("\nOf %d trials:\n\n| Attack | Count / recount | Counts differ |", TRIALS);
    for (size_t i = 0; i < LENGTH(source_sizes); i++)
        printf(" %s |", source_sizes[i] == SENT ? "All" : grouped(source_sizes[i]).text);
    puts(" Named as |\n|---|---:|---:|---:|---:|---:|---:|---:|---|");
    for (size_t attack = 0; attack < ATTACKS; attack++) {
        struct detections found = {0};

        if (!attack_suits_redis(attacks[attack]) ||
            (only != NULL && strcmp(only, attacks[attack]->name) != 0))
            continue;
        for (uint64_t seed = 1; seed <= TRIALS; seed++)
            blamed += try_attack(attacks[attack], HONEST_LOGS + seed, &found);
        printf("| `%s` | %s | %u |", attacks[attack]->name,
               factor(exp(found.logarithms / TRIALS)).text, found.differ);
        for (size_t i = 0; i < LENGTH(source_sizes); i++)
            printf(" %s |", percent((double)found.named[i] / (double)found.sources[i], 0).text);
        if (found.up > 0 && found.down > 0)
            printf(" %zu up, %zu down |\n", found.up, found.down);
        else
            printf(" %s |\n", found.up > 0 ? "up" : found.down > 0 ? "down" : "");
        fflush(stdout);
    }
    printf("\nHonest sources named in all those logs: %zu\n", blamed);
}

/* An argument names one attack, to be measured alone. */
int main(int argc, char **argv)
{
    if (sodium_init() < 0)
        return EXIT_FAILURE;
    if (argc < 2)
        measure_false_alarms();
    measure_detections(argc < 2 ? NULL : argv[1]);
    return EXIT_SUCCESS;
}
