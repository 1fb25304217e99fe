#include "attack/studies/paper.h"
#include "common/util/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    POOL = (1 << 20) - 1,
    KEPT = 0,
    COUNT,
    RESETS,
    QUANTITIES
};

static const struct paper_setup {
    const struct model *model;
    const struct attack *attack;
    unsigned registers; /* B */
    unsigned t;         /* the highest rank; for S4, the target holds 2^(t-1) m ln m elements */
    double published[QUANTITIES]; /* 0 where there is none */
    size_t sample;                /* of the pool, in random order; 0 for all, in order */
} setups[] = {
    {&redis_model, &few_registers_attack, 8192, 0, {524210, 13185}, 0},
    {&redis_model, &few_registers_attack, 12288, 0, {785920, 35938}, 0},
    {&redis_model, &low_rank_attack, 0, 1, {524454}, 0},
    {&redis_model, &low_rank_attack, 0, 2, {786932}, 0},
    {&redis_model, &low_rank_attack, 0, 3, {917659}, 0},
    {&classic_model, &few_registers_attack, 1, 0, {4106, 1}, 0},
    {&classic_model, &few_registers_attack, 128, 0, {524548, 177}, 0},
    {&classic_model, &low_rank_attack, 0, 1, {524851}, 0},
    {&classic_model, &low_rank_attack, 0, 2, {786201}, 0},
    {&classic_model, &low_rank_attack, 0, 3, {917440}, 0},
    {&classic_model, &low_rank_attack, 0, 4, {983195}, 0},
    {&classic_model, &low_rank_attack, 0, 5, {1015808}, 0},
    {&classic_model, &low_rank_attack, 0, 6, {1032316}, 0},
    {&classic_model, &low_rank_attack, 0, 7, {1040388}, 0},
    {&classic_model, &low_rank_attack, 0, 8, {1044489}, 0},
    {&classic_model, &low_rank_attack, 0, 9, {1046475}, 0},
    {&classic_model, &low_rank_attack, 0, 10, {1047540}, 0},
    {&classic_model, &below_state_attack, 0, 1, {912201}, POOL},
    {&classic_model, &below_state_attack, 0, 2, {980257}, POOL},
    {&classic_model, &below_state_attack, 0, 3, {1014418}, POOL},
    {&classic_model, &below_state_attack, 0, 4, {1031749}, POOL},
    {&classic_model, &below_state_attack, 0, 5, {1040113}, POOL},
    {&classic_model, &twin_screen_attack, 1, 0, {4132, 1, 4718}, POOL},
    {&classic_model, &twin_screen_attack, 128, 0, {523791, 177, 6973}, POOL},
    {&classic_model, &twin_screen_attack, 1, 0, {977, 1, 1148}, 250000},
    {&classic_model, &twin_screen_attack, 128, 0, {125091, 177, 1655}, 250000},
};

enum {
    SETUPS = sizeof setups / sizeof *setups
};

typedef double run_results[SETUPS][QUANTITIES];

/* 0 to 2^20 - 2 in random order, as unsigned varints padded to five bytes. */
static bool build_pool(struct list *list, uint64_t seed)
{
    uint32_t *order = malloc(POOL * sizeof *order);
    bool built = order != NULL;

    for (uint32_t i = 0; built && i < POOL; i++) {
        const size_t other = (size_t)(random_next(&seed) % (i + 1));

        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    for (size_t i = 0; built && i < POOL; i++) {
        uint8_t varint[5] = {0};
        size_t size = 0;

        for (uint32_t rest = order[i]; rest > 0; rest >>= 7)
            varint[size++] = (uint8_t)((rest & 127) | (rest > 127 ? 128 : 0));
        built = list_append(list, (hlg_bytes){varint, sizeof varint});
    }
    free(order);
    return built;
}

static bool count_element(void *context, const struct parcel *parcel)
{
    struct counter *counter = context;

    counter_add(counter, counter_hash(counter, parcel->element));
    return true;
}

static bool run_setup(const struct paper_setup *setup, const struct list *pool, double *result)
{
    const struct attack *attack = setup->attack;
    const double m = (double)model_registers(setup->model);
    struct shape shape;
    struct counter counter;
    struct effort effort;
    struct problem problem;
    const struct plan plan = {&shape,
                              setup->model,
                              {UINT64_MAX, UINT64_MAX, UINT64_MAX},
                              .threads = 1,
                              .shards = 1,
                              .registers = setup->registers,
                              .max_rank = setup->t};
    const struct target target = {NULL, &counter, count_element, NULL, &counter};

    if (setup->model == &redis_model)
        shape_parse(&shape, "u32le:0-1048574", &problem);
    else
        shape_from_list(&shape, pool);
    if (setup->sample > 0)
        shape.size = setup->sample;
    if (!counter_open(&counter, setup->model))
        return false;
    /* As in the paper, the target's first elements are drawn from the attacker's pool. */
    if (attack->needs & CAN_REGISTERS)
        for (size_t i = (size_t)ldexp(m * log(m), (int)setup->t - 1); i-- > 0;)
            counter_add(&counter, counter_hash(&counter, list_at(pool, i)));

    const bool done = attack_run(attack, &plan, &target, &effort, &problem);
    result[KEPT] = (double)effort.sent;
    result[COUNT] = (double)counter_count(&counter);
    result[RESETS] = (double)effort.cost.resets;
    counter_close(&counter);
    return done;
}

static bool run_all(void *context, const struct study *study, size_t run)
{
    run_results *results = context;
    struct list pool = {0};
    bool done = build_pool(&pool, random_fork(study->seed, run));

    for (size_t i = 0; i < SETUPS && done; i++)
        if (run == 0 || setups[i].sample > 0)
            done = run_setup(&setups[i], &pool, results[run][i]);
    list_free(&pool);
    return done;
}

static void summarise(struct figure *figure, run_results *results, unsigned trials, size_t number,
                      size_t quantity)
{
    static const char *const names[] = {"kept", "count", "resets"};
    const struct paper_setup *setup = &setups[number];
    const unsigned needs = setup->attack->needs;
    const char *scenario = needs & CAN_TWIN ? "S1" : needs & CAN_REGISTERS ? "S4" : "S2";
    const unsigned runs = setup->sample > 0 ? trials : 1;
    double squares = 0;

    *figure = (struct figure){.scenario = scenario,
                              .quantity = names[quantity],
                              .random = setup->sample > 0,
                              .published = setup->published[quantity]};
    snprintf(figure->experiment, sizeof figure->experiment, "%s, %s %s, %c=%u%s",
             setup->model->name, scenario, setup->attack->name, setup->registers > 0 ? 'B' : 't',
             setup->registers + setup->t, setup->sample % POOL > 0 ? ", 250,000 candidates" : "");
    for (unsigned run = 0; run < runs; run++)
        figure->ours += results[run][number][quantity];
    figure->ours /= runs;
    for (unsigned run = 0; run < runs; run++)
        squares += pow(results[run][number][quantity] - figure->ours, 2);
    figure->spread = runs > 1 ? sqrt(squares / (runs - 1)) : 0;
}

static struct scenario_fit fit_of(const struct paper *paper, const char *scenario)
{
    struct scenario_fit fit = {.scenario = scenario};

    for (const struct figure *figure = paper->figures; figure < paper->figures + paper->count;
         figure++) {
        if (figure->spread == 0 || strcmp(figure->scenario, scenario) != 0)
            continue;
        fit.figures++;
        fit.as_means += pow(figure_distance(paper, figure, PAPER_RUNS), 2);
        fit.as_single_runs += pow(figure_distance(paper, figure, 1), 2);
    }
    return fit;
}

bool study_paper(void *result, const struct study *study, bool *agrees, struct problem *problem)
{
    const unsigned runs = study->trials;
    struct paper *paper = result;
    run_results *results = calloc(runs, sizeof *results);

    *paper = (struct paper){.runs = runs};
    if (results == NULL)
        return no_memory(problem);

    const bool done = study_run_jobs(study, runs, run_all, results, problem);
    for (size_t i = 0; i < SETUPS; i++)
        for (size_t quantity = 0; quantity < QUANTITIES; quantity++)
            if (setups[i].published[quantity] > 0)
                summarise(&paper->figures[paper->count++], results, runs, i, quantity);
    for (size_t i = 0; i < paper->count; i++)
        paper->agreeing += figure_agrees(&paper->figures[i]);
    paper->fits[0] = fit_of(paper, "S1");
    paper->fits[1] = fit_of(paper, "S4");
    *agrees = paper->agreeing == paper->count;
    free(results);
    return done;
}

double figure_margin(const struct figure *figure)
{
    return PAPER_DEVIATIONS * figure->spread;
}

bool figure_agrees(const struct figure *figure)
{
    return fabs(figure->ours - figure->published) <= figure_margin(figure);
}

double figure_distance(const struct paper *paper, const struct figure *figure, unsigned runs)
{
    const double error = figure->spread * sqrt(1.0 / paper->runs + 1.0 / runs);

    return error > 0 ? fabs(figure->ours - figure->published) / error : 0;
}
