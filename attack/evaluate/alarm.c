#include "attack/evaluate/alarm.h"
#include "attack/evaluate/budgets.h"
#include "attack/evaluate/summary.h"
#include "common/util/number.h"

#define ALARM_SEARCH_MAX (UINT64_C(1) << 34) /* a longer search takes hours */

static struct reading moment_of(const struct outcome *outcome, enum alarm_question question)
{
    return question == ALARM_SET_OFF ? outcome->alarm.ringing : outcome->alarm.silent;
}

/* Whether the count reached the threshold before the truth did; or, for a dodge, the reverse. */
static bool crossed(const struct evaluation *evaluation, const struct outcome *outcome,
                    enum alarm_question question)
{
    const struct reading at = moment_of(outcome, question);

    return at.sent > 0 &&
           (at.truth < evaluation->experiment->plan.threshold) == (question == ALARM_SET_OFF);
}

/* One of the two always comes first. It counts only if honest error does not explain it. */
static bool crossed_by_attack(const struct evaluation *evaluation, const struct row *row,
                              const struct outcome *outcome, enum alarm_question question)
{
    const int side = question == ALARM_SET_OFF ? 1 : -1;

    return crossed(evaluation, outcome, question) &&
           (outcome->side == side ||
            (evaluation->experiment->counter == NULL &&
             push_side(evaluation, row, outcome, moment_of(outcome, question)) == side));
}

static bool ever_crossed(const struct evaluation *evaluation, const struct row *row,
                         enum alarm_question question)
{
    for (unsigned i = 0; row != NULL && i < evaluation->experiment->trials; i++)
        if (crossed(evaluation, &row->trials[i], question))
            return true;
    return false;
}

static uint64_t most_counted(const struct plan *plan)
{
    return smaller(plan->shape->size, plan->limit > 0 ? plan->limit : UINT64_MAX);
}

bool sends_too_few(const struct evaluation *evaluation)
{
    const struct plan *plan = &evaluation->experiment->plan;

    if (evaluation->experiment->counter != NULL)
        return row_of(evaluation, &count_deflate_attack, DEFENCE_PUBLIC)->worst->final.truth <
               plan->threshold;
    return plan->budgets.send < most_counted(plan) &&
           evaluation->honest + plan->budgets.send < plan->threshold;
}

/* Report the alarm as safe only if the attacks that aim at it ran, and no relevant attack came
 * close or was cut short by a budget. */
static bool is_safe(const struct evaluation *evaluation, enum defence_id defence,
                    enum alarm_question question)
{
    const struct experiment *experiment = evaluation->experiment;
    const struct judgement judgement = judge_defence(evaluation, defence);
    const bool beyond_the_truth =
        question == ALARM_DODGED &&
        evaluation->honest + most_counted(&experiment->plan) < experiment->plan.threshold;

    for (size_t i = 0; i < ATTACKS && experiment->counter == NULL; i++) {
        const struct row *row = row_of(evaluation, attacks[i], defence);
        const bool open = is_open_to(defences[defence], attacks[i]);

        if (!within_reach(experiment, attacks[i]))
            continue;
        if (row == NULL &&
            (open || (question == ALARM_DODGED && (attacks[i]->settings & SETTING_THRESHOLD))))
            return false;
        if (ever_crossed(evaluation, open ? row : twin_bound(evaluation, defence, i), question))
            return false;
        if (open && (row->worst->stops & STOP_BUDGETS) && judgement.verdict != VERDICT_HOLDS &&
            !beyond_the_truth)
            return false;
    }
    if (question == ALARM_DODGED && sends_too_few(evaluation))
        return false;
    return judgement.verdict == VERDICT_HOLDS ||
           (experiment->counter == NULL && judgement.verdict >= VERDICT_DETECTED &&
            judgement.untested == 0);
}

struct alarm_answer judge_alarm(const struct evaluation *evaluation, enum defence_id defence,
                                enum alarm_question question)
{
    struct alarm_answer best = {.conclusive = is_safe(evaluation, defence, question)};

    for (const struct row *row = evaluation->rows; row < evaluation->rows + evaluation->row_count;
         row++) {
        for (unsigned i = 0; row->defence_id == defence && i < evaluation->experiment->trials;
             i++) {
            const struct reading at = moment_of(&row->trials[i], question);

            if (crossed_by_attack(evaluation, row, &row->trials[i], question) &&
                (best.row == NULL ||
                 (question == ALARM_SET_OFF ? at.sent < best.at.sent : at.truth > best.at.truth)))
                best = (struct alarm_answer){row, &row->trials[i], at, true};
        }
    }
    return best;
}

/* Picks from a pool of twice the threshold take the count up to it, or the truth. A limit may rule
 * that out, and then the attacks that were cut short must run in full. */
static struct budgets budgets_to_cross(const struct evaluation *evaluation, enum defence_id defence,
                                       enum alarm_question question)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const bool hides = question == ALARM_DODGED && sends_too_few(evaluation);
    const uint64_t pool = 2 * plan->threshold, cost = larger(defences[defence]->hash_cost, 1);
    const uint64_t send =
        smaller(hides ? plan->threshold : 2 * model_registers(plan->model), most_counted(plan));
    struct budgets by_twin = {0}, in_full = {hides ? send : 0};

    if (pool > ALARM_SEARCH_MAX || send > HELD_ELEMENTS_MAX)
        return (struct budgets){0};
    for (size_t i = 0; i < ATTACKS; i++) {
        const struct row *row = row_of(evaluation, attacks[i], defence);

        if (row == NULL || !is_open_to(row->defence, row->attack) ||
            (row->worst->stops & STOP_BUDGETS) == 0)
            continue;

        const struct budgets given =
            given_budgets(evaluation, row->attack, row->defence->hash_cost);
        const bool too_short = search_may_reach_alarm(evaluation, row, row->worst->final);
        const uint64_t growth = too_short ? 4 : 1;

        in_full = larger_budgets(in_full, lacking_budgets(evaluation, row));
        if (question == ALARM_DODGED ? !hides : plan->limit > 0 && !too_short)
            continue;
        if (row->attack->exploits == WEAK_KNOWN_HASH)
            return (struct budgets){send, larger(pool * cost, growth * given.tries)};
        if (row->attack->needs & CAN_TWIN)
            by_twin = (struct budgets){send, 0, larger(2 * pool, growth * given.probes)};
    }
    return any_budget(by_twin) ? by_twin : in_full;
}

/* A black box that is open to attack is never cleared, so only a crossing answers. */
static struct budgets pool_to_cross(const struct evaluation *evaluation)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const struct observation *seen = &evaluation->seen;
    const uint64_t pool = smaller(2 * plan->threshold, plan->shape->size);

    return plan->limit > 0 || seen->exact || seen->noisy || seen->rounded || pool <= seen->pool ||
                   pool <= plan->threshold || pool > HELD_ELEMENTS_MAX
               ? (struct budgets){0}
               : (struct budgets){pool > plan->budgets.send ? pool : 0, 0, pool};
}

struct budgets alarm_budgets(const struct evaluation *evaluation, enum defence_id defence,
                             enum alarm_question question)
{
    return evaluation->experiment->counter != NULL
               ? pool_to_cross(evaluation)
               : budgets_above(budgets_to_cross(evaluation, defence, question),
                               evaluation->experiment->plan.budgets);
}
