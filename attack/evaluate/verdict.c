#include "attack/evaluate/verdict.h"
#include "attack/evaluate/budgets.h"
#include "attack/evaluate/summary.h"
#include "audit/compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"not-applicable", "holds", "inconclusive", "detected",
                                        "broken"};

    return names[verdict];
}

double reading_factor(struct reading reading)
{
    if (reading.reported == reading.truth)
        return 1;
    if (reading.reported == SATURATED || reading.truth == 0)
        return INFINITY;
    return (double)reading.reported / (double)reading.truth;
}

int reading_side(struct reading reading, const struct model *model)
{
    const double scale = model_standard_error(model) / hlg_standard_error(model->precision);
    double low, high;

    hlg_error_bounds((double)reading.truth, model->precision, VERDICT_DEVIATIONS * scale, &low,
                     &high);
    return ((double)reading.reported > high) - ((double)reading.reported < low);
}

void judge_reach(const struct evaluation *evaluation, struct row *row)
{
    const struct experiment *experiment = evaluation->experiment;
    const unsigned missing = row->needs & experiment->lacks;
    const struct model *model = experiment->plan.model;
    const char *reason = NULL;

    if (!can_deploy(row->defence, model))
        reason = "this hash has no seed to keep secret";
    else if (within_reach(experiment, row->attack))
        return;
    else if (missing == 0)
        reason = attack_obstacle(row->attack, &experiment->plan);
    else if (!experiment->outsider_stated)
        reason = interface_obstacle(model, missing);
    row->worst = row->trials;
    if (reason != NULL)
        snprintf(row->worst->note, NOTE_SIZE, "%s", reason);
    else
        snprintf(row->worst->note, NOTE_SIZE, "the outsider lacks %.64s: it would have to %s",
                 capability_names(missing).text, capability_words(missing).text);
}

void judge_outcome(const struct evaluation *evaluation, const struct row *row,
                   struct outcome *outcome)
{
    const struct model *model = evaluation->experiment->plan.model;
    const struct reading final = outcome->final;

    if (reading_side(final, model) != 0) {
        const bool noticed = row->defence->witness &&
                             chance_of_gap(final.reported, outcome->witness, model->precision) <
                                 DEFAULT_FALSE_ALARM_RATE;

        outcome->verdict = noticed ? VERDICT_DETECTED : VERDICT_BROKEN;
    } else if (row->attack->exploits != WEAK_SPELLING &&
               final.truth - evaluation->honest < final.sent / 10) {
        outcome->verdict = VERDICT_NOT_APPLICABLE;
        snprintf(outcome->note, NOTE_SIZE,
                 "nearly all that it sent were honest users, so nothing was tested");
    } else {
        outcome->verdict = VERDICT_HOLDS;
    }
}

static double distance(const struct outcome *outcome)
{
    return fabs(log(reading_factor(outcome->final)));
}

void choose_worst(struct row *row, unsigned trials)
{
    if (row->worst != NULL)
        return;
    row->worst = row->trials;
    for (struct outcome *next = row->trials + 1; next < row->trials + trials; next++)
        if (next->verdict > row->worst->verdict ||
            (next->verdict == row->worst->verdict && distance(next) > distance(row->worst)))
            row->worst = next;
}

static bool is_open_to(const struct defence *defence, const struct attack *attack)
{
    return (defence->weaknesses & attack->exploits) != 0;
}

/* True if the count stays right even when the whole shape is hidden or faked. That bound does not
 * hold for respelling, nor for a file of candidates, which may come from a larger search. */
static bool shape_is_harmless(const struct evaluation *evaluation, const struct attack *attack)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const struct reading hidden = {0, evaluation->honest + plan->shape->size, evaluation->honest};

    return attack->exploits != WEAK_SPELLING && plan->shape->list == NULL &&
           reading_side(hidden, plan->model) == 0;
}

/* The budgets that kept a row from being a real test; none if it was one. */
static struct budgets wanted_budgets(const struct evaluation *evaluation, const struct row *row)
{
    const struct row *test = is_open_to(row->defence, row->attack) ? row : row->undefended;
    const unsigned stops = test->worst->stops;

    if (row->attack->exploits == 0 || test->worst->verdict >= VERDICT_DETECTED ||
        (stops & STOP_BUDGETS) == 0 || shape_is_harmless(evaluation, row->attack))
        return (struct budgets){0};

    const struct budgets given = given_budgets(evaluation, row->attack);
    const struct budgets wanted =
        budgets_above(ample_budgets(evaluation, row->attack, test->defence->hash_cost), given);

    if (any_budget(wanted) || (stops & (STOP_TWINS | STOP_READS)) != 0)
        return wanted;
    /* The estimated budget was too small, so suggest ten times as much. */
    const struct budgets tenfold = {stops & STOP_SEND ? 10 * given.send : 0,
                                    stops & STOP_TRIES ? 10 * given.tries : 0,
                                    stops & STOP_PROBES ? 10 * given.probes : 0};
    return budgets_above(tenfold, given);
}

static void add_note(struct outcome *outcome, const char *first, const char *second)
{
    const size_t used = strlen(outcome->note);

    snprintf(outcome->note + used, NOTE_SIZE - used, "%s%s%s", used > 0 ? "; " : "", first, second);
}

void judge_row(const struct evaluation *evaluation, struct row *row)
{
    if (row->worst->verdict == VERDICT_HOLDS)
        row->decided_by = wanted_budgets(evaluation, row);
    if (any_budget(row->decided_by)) {
        for (unsigned i = 0; i < evaluation->experiment->trials; i++)
            if (row->trials[i].verdict == VERDICT_HOLDS)
                row->trials[i].verdict = VERDICT_INCONCLUSIVE;
        row->worst->note[0] = '\0';
        add_note(row->worst, "a budget ended it too soon to test anything; decide it with ",
                 budget_options(row->decided_by).text);
    }
    if (row->worst->verdict != VERDICT_NOT_APPLICABLE && row->defence->assumption != NULL)
        add_note(row->worst, "it assumes ", row->defence->assumption);
}

static enum verdict cell_verdict(const struct evaluation *evaluation, const struct attack *attack,
                                 enum defence_id defence)
{
    const struct row *row = row_of(evaluation, attack, defence);

    return row != NULL ? row->worst->verdict : VERDICT_NOT_APPLICABLE;
}

static bool is_decided(enum verdict verdict)
{
    return verdict != VERDICT_NOT_APPLICABLE && verdict != VERDICT_INCONCLUSIVE;
}

/* An attack that sent nothing counts as a test only if no other attack was left out. */
static bool is_test(const struct evaluation *evaluation, const struct attack *attack,
                    enum defence_id defence)
{
    const struct row *row = row_of(evaluation, attack, defence);

    return row != NULL && is_decided(row->worst->verdict) &&
           (row->worst->final.sent > 0 || !leaves_out_attacks(evaluation->experiment));
}

/* Reading the target alone does no harm: each new element's hash is fresh, whatever was read. */
unsigned beyond_our_attacks(const struct experiment *experiment)
{
    const unsigned has = experiment->outsider_stated ? CAN_ALL & ~experiment->lacks : 0;
    const bool hears = (has & (CAN_COUNT | CAN_REPLY | CAN_REGISTERS)) != 0;

    return (within_reach(experiment, &respell_attack) ? 0 : has & CAN_RESPELL) |
           (hears && !(has & CAN_CHOOSE) ? has & CAN_TWIN : 0);
}

struct judgement judge_defence(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct experiment *experiment = evaluation->experiment;
    struct judgement judgement = {VERDICT_NOT_APPLICABLE};
    unsigned usable = beyond_our_attacks(experiment), tested = 0, exposed = 0;
    bool attacked = false;

    for (size_t i = 0; i < ATTACKS; i++) {
        const enum verdict verdict = cell_verdict(evaluation, attacks[i], defence);
        const unsigned needs = attack_needs(experiment, attacks[i]);

        usable |= within_reach(experiment, attacks[i]) ? needs : 0;
        tested |= is_test(evaluation, attacks[i], defence) ? needs : 0;
        exposed |= verdict >= VERDICT_DETECTED ? attacks[i]->exploits : 0;
        attacked |= verdict != VERDICT_NOT_APPLICABLE && needs != 0;
        if (is_decided(verdict) && verdict > judgement.verdict)
            judgement.verdict = verdict;
    }
    /* An undecided attack matters only if no other attack has exploited the same weakness. */
    for (size_t i = ATTACKS; i-- > 0;)
        if (within_reach(experiment, attacks[i]) && is_open_to(defences[defence], attacks[i]) &&
            (exposed & attacks[i]->exploits) == 0 &&
            !is_decided(cell_verdict(evaluation, attacks[i], defence)))
            judgement.pending = attacks[i];
    judgement.untested = usable & ~tested;
    if (judgement.verdict == VERDICT_BROKEN || (judgement.untested == 0 && !judgement.pending))
        return judgement;
    judgement.verdict =
        attacked || beyond_our_attacks(experiment) ? VERDICT_INCONCLUSIVE : VERDICT_NOT_APPLICABLE;
    return judgement;
}

enum verdict defence_verdict(const struct evaluation *evaluation, enum defence_id defence)
{
    return judge_defence(evaluation, defence).verdict;
}

/* The count reached the threshold before the truth did, and was too high then or at the end. */
static bool was_set_off(const struct experiment *experiment, const struct outcome *outcome)
{
    return outcome->alarm_rang && outcome->alarm.sent > 0 &&
           outcome->alarm.truth < experiment->threshold &&
           (reading_side(outcome->alarm, experiment->plan.model) > 0 ||
            reading_side(outcome->final, experiment->plan.model) > 0);
}

/* The truth reached the threshold first, while the count was too low. */
static bool was_dodged(const struct experiment *experiment, const struct outcome *outcome)
{
    struct reading last_silent = outcome->alarm;

    if (outcome->alarm_rang)
        last_silent.reported = experiment->threshold;
    return last_silent.sent > 0 && last_silent.truth >= experiment->threshold &&
           reading_side(last_silent, experiment->plan.model) < 0;
}

/* Report the alarm as safe only if no relevant attack was cut short by a budget. */
static bool tried_everything(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct judgement judgement = judge_defence(evaluation, defence);

    if (judgement.verdict == VERDICT_HOLDS)
        return true;
    for (size_t i = 0; i < ATTACKS; i++) {
        const struct row *row = row_of(evaluation, attacks[i], defence);

        if (within_reach(evaluation->experiment, attacks[i]) &&
            is_open_to(defences[defence], attacks[i]) &&
            (row == NULL || (row->worst->stops & STOP_BUDGETS) != 0))
            return false;
    }
    return judgement.verdict >= VERDICT_DETECTED && judgement.untested == 0;
}

struct alarm_answer judge_alarm(const struct evaluation *evaluation, enum defence_id defence,
                                enum alarm_question question)
{
    const struct experiment *experiment = evaluation->experiment;
    struct alarm_answer best = {0};

    for (const struct row *row = evaluation->rows; row < evaluation->rows + evaluation->row_count;
         row++) {
        for (const struct outcome *outcome = row->trials;
             row->defence_id == defence && outcome < row->trials + experiment->trials; outcome++) {
            const struct reading *rival = best.row != NULL ? &best.outcome->alarm : NULL;

            if (question == ALARM_SET_OFF ? was_set_off(experiment, outcome) &&
                                                (!rival || outcome->alarm.sent < rival->sent)
                                          : was_dodged(experiment, outcome) &&
                                                (!rival || outcome->alarm.truth > rival->truth))
                best = (struct alarm_answer){row, outcome, true};
        }
    }
    /* Whether an alarm can be dodged is learnt only if the truth may reach it. */
    const bool too_few_sent =
        experiment->plan.budgets.send < experiment->plan.shape->size &&
        evaluation->honest + experiment->plan.budgets.send < experiment->threshold;

    best.conclusive |=
        tried_everything(evaluation, defence) && !(question == ALARM_DODGED && too_few_sent);
    return best;
}
