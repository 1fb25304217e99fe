#include "attack/studies/detection.h"
#include "attack/evaluate/verdict.h"
#include "attack/models/simulate.h"
#include "audit/compare.h"
#include "common/util/random.h"

#include <math.h>

enum {
    JOBS = HONEST_COUNTS + ATTACKS * SCENES
};

const double nominal_rates[NOMINAL_RATES] = {DEFAULT_FALSE_ALARM_RATE, 0.01, 0.1};

static const struct {
    uint64_t honest, send;
} scenes[SCENES] = {{10000, 1000}, {10000, 100000}, {100000, 100000}, {1000000, 100000}};

static unsigned fired_without_events(struct inspection inspection, double rate)
{
    inspection.tested &= ~(1U << RULE_EXCEEDS_EVENTS);
    return rules_fired(&inspection, rate);
}

/* The event total is the count itself, which is the least that it can honestly be. */
bool calibrate(struct calibration *calibration, uint64_t seed)
{
    const double one_run = DEFAULT_FALSE_ALARM_RATE / HONEST_COUNTS / calibration->sketches;
    uint64_t random = random_fork(seed, calibration->count);
    hlg_sketch *sketch;

    if (hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) != HLG_OK)
        return false;
    for (unsigned i = 0; i < calibration->sketches; i++) {
        struct inspection inspection;
        hlg_histogram histogram;

        hlg_sketch_clear(sketch);
        simulate_elements(sketch, calibration->count, &random);
        hlg_sketch_histogram(sketch, &histogram);
        inspect_registers(&inspection, hlg_sketch_registers(sketch), &histogram,
                          calibration->count);
        for (size_t rate = 0; rate < NOMINAL_RATES; rate++) {
            calibration->alarms[rate][0] +=
                fired_without_events(inspection, nominal_rates[rate]) != 0;
            calibration->alarms[rate][1] += rules_fired(&inspection, nominal_rates[rate]) != 0;
        }
        calibration->alarms_in_one_run += rules_fired(&inspection, one_run) != 0;
    }
    hlg_sketch_free(sketch);
    return true;
}

bool is_calibrated(const struct calibration *calibration)
{
    bool within = true;

    for (size_t rate = 0; rate < NOMINAL_RATES; rate++) {
        const double expected = nominal_rates[rate] * calibration->sketches;

        for (size_t events = 0; events < 2; events++)
            within &= calibration->alarms[rate][events] <= expected + 3 * sqrt(expected) + 1;
    }
    return within;
}

static void summarise(struct attack_trials *attack_trials, const struct outcome *outcomes,
                      unsigned trials)
{
    unsigned firings[RULES] = {0};
    double logarithms = 0;

    for (const struct outcome *outcome = outcomes; outcome < outcomes + trials; outcome++) {
        const unsigned fired = rules_fired(&outcome->inspection, DEFAULT_FALSE_ALARM_RATE);

        logarithms += log(reading_factor(outcome->final));
        attack_trials->wrong += outcome->verdict == VERDICT_BROKEN;
        attack_trials->caught[0] +=
            fired_without_events(outcome->inspection, DEFAULT_FALSE_ALARM_RATE) != 0;
        attack_trials->caught[1] += fired != 0;
        for (enum rule_id rule = 0; rule < RULES; rule++)
            firings[rule] += fired >> rule & 1;
    }
    attack_trials->factor = exp(logarithms / trials);
    for (enum rule_id rule = 0; rule < RULES; rule++)
        attack_trials->rules |= (unsigned)(2 * firings[rule] > trials) << rule;
}

static bool watch(struct attack_trials *attack_trials, const struct study *study)
{
    struct shape shape;
    struct evaluation evaluation;
    struct problem problem;
    struct experiment experiment = {.plan = {&shape,
                                             &redis_model,
                                             {attack_trials->send, 1 << 24, 1000000},
                                             .seed = study->seed,
                                             .threads = 1,
                                             .shards = 1},
                                    .honest_shape = &shape,
                                    .honest = attack_trials->honest,
                                    .trials = study->trials,
                                    .defences[DEFENCE_PUBLIC] = true};

    shape_parse(&shape, attack_trials->shape = "uuid4", &problem);
    if (attack_obstacle(attack_trials->attack, &experiment.plan) != NULL)
        shape_parse(&shape, attack_trials->shape = "bytes:176", &problem);
    for (size_t i = 0; i < ATTACKS; i++)
        experiment.attacks[i] = attacks[i] == attack_trials->attack;

    const bool done = evaluate(&evaluation, &experiment, &problem);
    if (done)
        summarise(attack_trials, evaluation.rows->trials, study->trials);
    evaluation_free(&evaluation);
    return done;
}

static bool run_job(void *result, const struct study *study, size_t job)
{
    struct detection *detection = result;

    if (job < HONEST_COUNTS) {
        detection->calibrations[job] = (struct calibration){
            (job % 2 == 0 ? 1 : 3) * (uint64_t)llround(exp10(floor((double)job / 2))),
            study->trials * SKETCHES_A_TRIAL};
        return calibrate(&detection->calibrations[job], study->seed);
    }
    const size_t attack = (job - HONEST_COUNTS) / SCENES, scene = (job - HONEST_COUNTS) % SCENES;

    if (!attack_suits_redis(attacks[attack]))
        return true; /* its rows stay empty */
    detection->attacked[attack][scene] =
        (struct attack_trials){attacks[attack], NULL, scenes[scene].honest, scenes[scene].send};
    return watch(&detection->attacked[attack][scene], study);
}

bool study_detection(void *result, const struct study *study, bool *agrees, struct problem *problem)
{
    struct detection *detection = result;
    struct calibration *sum = &detection->all_counts;
    const bool done = study_run_jobs(study, JOBS, run_job, detection, problem);

    detection->trials = study->trials;
    detection->calibrated = true;
    for (const struct calibration *next = detection->calibrations;
         next < detection->calibrations + HONEST_COUNTS; next++) {
        detection->calibrated &= is_calibrated(next);
        sum->sketches += next->sketches;
        sum->alarms_in_one_run += next->alarms_in_one_run;
        for (size_t rate = 0; rate < NOMINAL_RATES; rate++)
            for (size_t events = 0; events < 2; events++)
                sum->alarms[rate][events] += next->alarms[rate][events];
    }
    *agrees = detection->calibrated &= is_calibrated(sum);
    return done;
}
