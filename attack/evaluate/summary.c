#include "attack/evaluate/summary.h"
#include "attack/evaluate/alarm.h"
#include "attack/evaluate/budgets.h"
#include "common/util/number.h"

#include <math.h>

const struct row *row_of(const struct evaluation *evaluation, const struct attack *attack,
                         enum defence_id defence)
{
    for (size_t i = 0; i < evaluation->row_count; i++) {
        const struct row *row = &evaluation->rows[i];

        if (row->defence_id == defence && row->attack == attack)
            return row;
    }
    return NULL;
}

static bool is_further(const struct row *row, const struct row *rival, int direction)
{
    return rival == NULL || direction * reading_factor(row->worst->final) >
                                direction * reading_factor(rival->worst->final);
}

const struct row *furthest_row(const struct evaluation *evaluation, enum defence_id defence,
                               int direction)
{
    const struct row *best = NULL;

    for (size_t i = 0; i < evaluation->row_count; i++) {
        const struct row *row = &evaluation->rows[i];

        if (row->defence_id == defence && row->worst->verdict != VERDICT_NOT_APPLICABLE &&
            is_further(row, best, direction))
            best = row;
    }
    return best;
}

/* The first reading of the row that was beyond the tolerance by the attack's doing. */
static struct reading first_beyond(const struct evaluation *evaluation, const struct row *row)
{
    const struct outcome *outcome = row->worst;

    for (const struct reading *at = outcome->curve; at < outcome->curve + outcome->points; at++)
        if (outcome->side * move_by(outcome, *at) > evaluation->experiment->tolerance &&
            push_side(evaluation, row, outcome, *at) == outcome->side)
            return *at;
    return outcome->final;
}

struct headline headline_of(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct experiment *experiment = evaluation->experiment;
    const bool bent = defence_verdict(evaluation, defence) >= VERDICT_DETECTED;
    const bool fewest = bent && experiment->plan.limit == 0 && experiment->counter == NULL;
    struct headline best = {0};

    for (const struct row *row = evaluation->rows; row < evaluation->rows + evaluation->row_count;
         row++) {
        const struct outcome *outcome = row->worst;

        if (row->defence_id != defence || outcome->verdict == VERDICT_NOT_APPLICABLE ||
            outcome->final.sent == 0 || (bent && outcome->side == 0))
            continue;

        const struct reading at = fewest ? first_beyond(evaluation, row) : outcome->final;
        const double move = experiment->counter != NULL
                                ? (double)at.reported / outcome->predicted - 1
                                : move_by(outcome, at);

        if (best.row == NULL || (fewest ? at.sent < best.at.sent : fabs(move) > fabs(best.move)))
            best = (struct headline){row, at, move};
    }
    return best;
}

double worst_error(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct row *low = furthest_row(evaluation, defence, -1);

    return low == NULL
               ? 0
               : fmax(1 - reading_factor(low->worst->final),
                      reading_factor(furthest_row(evaluation, defence, 1)->worst->final) - 1);
}

enum defence_id leading_defence(const struct evaluation *evaluation)
{
    enum defence_id worst = DEFENCE_PUBLIC;

    if (defence_verdict(evaluation, DEFENCE_PUBLIC) != VERDICT_NOT_APPLICABLE)
        return DEFENCE_PUBLIC;
    for (enum defence_id defence = 0; defence < DEFENCES; defence++)
        if (defence_verdict(evaluation, defence) > defence_verdict(evaluation, worst))
            worst = defence;
    return worst;
}

const struct row *plainest_row(const struct evaluation *evaluation, enum defence_id defence,
                               int direction)
{
    const struct row *best = NULL;

    for (int size = 0; best == NULL && capability_name(size) != NULL; size++) {
        for (size_t i = 0; i < evaluation->row_count; i++) {
            const struct row *row = &evaluation->rows[i];

            if (row->defence_id == defence && __builtin_popcount(row->needs) == size &&
                row->worst->side == direction && is_further(row, best, direction))
                best = row;
        }
    }
    return best;
}

struct least_sets least_capabilities(const struct evaluation *evaluation, enum defence_id defence,
                                     enum verdict verdict)
{
    struct least_sets least = {0};

    for (int size = 0; capability_name(size) != NULL; size++) {
        for (size_t i = 0; i < evaluation->row_count; i++) {
            const struct row *row = &evaluation->rows[i];
            bool is_new = row->defence_id == defence && row->worst->verdict == verdict &&
                          __builtin_popcount(row->needs) == size;

            for (size_t j = 0; j < least.count; j++)
                is_new &= (least.sets[j] & ~row->needs) != 0;
            if (is_new)
                least.sets[least.count++] = row->needs;
        }
    }
    return least;
}

/* Blame a file if the defence is open to chosen identifiers, and the estimator can be trusted:
 * because a real program uses it, or because a keyed row would show its fault. */
static enum culprit culprit_of(const struct experiment *experiment, const struct row *row)
{
    const bool from_file = experiment->honest_shape->list != NULL ||
                           (row->attack->exploits == 0 && experiment->plan.shape->list != NULL);

    return from_file && (row->defence->weaknesses & (WEAK_KNOWN_HASH | WEAK_COLLISIONS)) != 0 &&
                   (experiment->plan.model->driver != NULL ||
                    experiment->defences[DEFENCE_KEYED_SCOPED])
               ? CULPRIT_FILE
               : CULPRIT_ESTIMATOR;
}

const struct reading *honest_failure(const struct evaluation *evaluation, enum culprit culprit)
{
    if (evaluation->experiment->counter != NULL) /* its honest error is measured, not assumed */
        return NULL;
    for (const struct row *row = evaluation->rows; row < evaluation->rows + evaluation->row_count;
         row++) {
        const struct reading *honest =
            row->attack->exploits == 0 ? &row->worst->final : row->worst->curve;

        if (reading_side(*honest, evaluation->experiment->plan.model) != 0 &&
            culprit_of(evaluation->experiment, row) == culprit)
            return honest;
    }
    return NULL;
}

static enum remedy choose_remedy(const struct evaluation *evaluation)
{
    const struct judgement public = judge_defence(evaluation, DEFENCE_PUBLIC);
    const struct least_sets least = least_capabilities(evaluation, DEFENCE_PUBLIC, VERDICT_BROKEN);

    if (honest_failure(evaluation, CULPRIT_ESTIMATOR) != NULL)
        return REMEDY_ESTIMATOR;
    if (public.verdict == VERDICT_HOLDS)
        return REMEDY_NONE;
    if (evaluation->experiment->counter != NULL && public.verdict != VERDICT_BROKEN)
        return REMEDY_UNKNOWN;
    if (least.count == 1 && least.sets[0] == CAN_RESPELL && !public.untested && !public.pending)
        return REMEDY_CANONICAL;
    return REMEDY_KEY;
}

static double price(struct budgets budgets)
{
    return (double)budgets.send + (double)budgets.tries + (double)budgets.probes;
}

/* One attack that breaks a defence decides it, so the cheapest undecided one comes first. */
static struct budgets cheapest_decision(const struct evaluation *evaluation,
                                        enum defence_id defence)
{
    const struct judgement judgement = judge_defence(evaluation, defence);
    struct budgets cheapest = {0};

    for (size_t i = 0; i < evaluation->row_count; i++) {
        const struct row *row = &evaluation->rows[i];
        const bool matters = (row->needs & judgement.untested) != 0 ||
                             (row->attack->exploits & row->defence->weaknesses) != 0;

        if (row->defence_id == defence && any_budget(row->decided_by) && matters &&
            (!any_budget(cheapest) || price(row->decided_by) < price(cheapest)))
            cheapest = row->decided_by;
    }
    return cheapest;
}

static void plan_rerun(const struct evaluation *evaluation, enum defence_id defence,
                       struct advice *advice)
{
    const struct experiment *experiment = evaluation->experiment;
    struct budgets wanted = budgets_above(
        ample_budgets(evaluation, NULL, defences[defence]->hash_cost), experiment->plan.budgets);

    advice->all_attacks = leaves_out_attacks(experiment);
    if (!advice->all_attacks) {
        const struct budgets cheapest = cheapest_decision(evaluation, defence);

        if (!any_budget(wanted) || !any_budget(cheapest))
            wanted = cheapest;
    }
    advice->budgets = larger_budgets(advice->budgets, wanted);
}

/* The pool that might decide a black box, or 0 if none would. An exact one never holds. */
static uint64_t larger_pool(const struct evaluation *evaluation)
{
    const struct observation *seen = &evaluation->seen;
    const struct plan *plan = &evaluation->experiment->plan;
    const uint64_t outranking = smaller(
        16 * smaller(evaluation->honest + plan->limit, HELD_ELEMENTS_MAX / 16), plan->shape->size);

    if (seen->out_of_time)
        return plan->budgets.probes;
    /* A few picks gain little more once they outrank nearly all the honest users. */
    if (plan->limit > 0 && seen->sharing >= SHARING_PROCESS && !seen->noisy && !seen->rounded)
        return outranking > seen->pool ? outranking : 0;
    /* It can no longer hold, and if only some counters share a hash, no list bends them all. */
    if (seen->pool >= BLACK_BOX_PROBES && (seen->bent_once || seen->sharing == SHARING_SOME))
        return 0;
    return seen->noisy || seen->rounded || seen->pool == plan->shape->size || plan->limit > 0
               ? 0
               : 4 * seen->pool;
}

/* For the alarm's answer that the report opens with. */
static void plan_for_alarm(const struct evaluation *evaluation, struct advice *advice)
{
    const struct experiment *experiment = evaluation->experiment;
    const enum defence_id lead = leading_defence(evaluation);

    for (enum alarm_question question = ALARM_SET_OFF; question <= ALARM_DODGED; question++) {
        if (judge_alarm(evaluation, lead, question).conclusive)
            continue;

        const struct budgets wanted = alarm_budgets(evaluation, lead, question);
        const bool left_out = experiment->counter == NULL && leaves_out_attacks(experiment);

        advice->for_alarm |= left_out || any_budget(wanted);
        advice->all_attacks |= left_out;
        advice->budgets = larger_budgets(advice->budgets, wanted);
    }
}

struct advice advise(const struct evaluation *evaluation)
{
    const struct experiment *experiment = evaluation->experiment;
    struct advice advice = {choose_remedy(evaluation), evaluation->canon};

    /* Whoever has one IPv6 address has the rest of its /64 too. */
    if (advice.canon == HLG_CANON_IP &&
        (experiment->plan.shape->ipv6 || experiment->honest_shape->ipv6))
        advice.canon = HLG_CANON_IP64;
    if (advice.remedy == REMEDY_UNKNOWN)
        advice.budgets.probes = larger_pool(evaluation);
    for (enum defence_id defence = 0; defence < DEFENCES && experiment->counter == NULL;
         defence++) {
        const enum verdict verdict = defence_verdict(evaluation, defence);

        if (experiment->defences[defence] &&
            can_deploy(defences[defence], experiment->plan.model) &&
            (verdict == VERDICT_INCONCLUSIVE || verdict == VERDICT_NOT_APPLICABLE))
            plan_rerun(evaluation, defence, &advice);
    }
    if (experiment->plan.threshold > evaluation->honest)
        plan_for_alarm(evaluation, &advice);
    return advice;
}
