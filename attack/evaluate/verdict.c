#include "attack/evaluate/verdict.h"
#include "attack/evaluate/budgets.h"
#include "attack/evaluate/summary.h"
#include "audit/compare.h"
#include "common/util/number.h"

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

bool is_open_to(const struct defence *defence, const struct attack *attack)
{
    return (defence->weaknesses & attack->exploits) != 0;
}

static double elements_moved(struct reading before, struct reading after)
{
    return ((double)after.reported - (double)after.truth) -
           ((double)before.reported - (double)before.truth);
}

double move_by(const struct outcome *outcome, struct reading at)
{
    return elements_moved(outcome->curve[0], at) / fmax(1, (double)at.truth);
}

/* The bound is the spread that as many unchosen elements would add to the error. It also allows for
 * one register's jump, which is about one part in the number of registers. */
int push_side(const struct evaluation *evaluation, const struct row *row,
              const struct outcome *outcome, struct reading after)
{
    const struct reading before = outcome->curve[0];
    const double error = evaluation->honest_error, truth = (double)after.truth;
    const double spread = error * sqrt(truth * truth - pow((double)before.truth, 2));
    const double bound =
        (is_open_to(row->defence, row->attack) ? HONEST_DEVIATIONS : VERDICT_DEVIATIONS) *
        (spread + truth * error * error + 0.5);

    return (elements_moved(before, after) > bound) - (elements_moved(before, after) < -bound);
}

bool tolerance_is_too_tight(const struct evaluation *evaluation)
{
    const double tolerance = evaluation->experiment->tolerance;

    return tolerance > 0 && tolerance < HONEST_DEVIATIONS * evaluation->honest_error;
}

/* Beyond a tolerance, blame the attack only if it pushed the count that way. If honest counts
 * exceed the tolerance too, the push alone must exceed it. */
static int wrong_side(const struct evaluation *evaluation, const struct row *row,
                      const struct outcome *outcome)
{
    const struct experiment *experiment = evaluation->experiment;

    if (experiment->tolerance == 0)
        return reading_side(outcome->final, experiment->plan.model);

    const int side = push_side(evaluation, row, outcome, outcome->final);
    return side * (reading_factor(outcome->final) - 1) > experiment->tolerance &&
                   (!tolerance_is_too_tight(evaluation) ||
                    side * move_by(outcome, outcome->final) > experiment->tolerance)
               ? side
               : 0;
}

uint64_t peak_of(const struct evaluation *evaluation, const struct row *row,
                 const struct outcome *outcome)
{
    double highest = reading_factor(outcome->final) * (1 + evaluation->honest_error / 4);
    uint64_t sent = 0;

    if (!row->attack->best_first || !is_open_to(row->defence, row->attack))
        return 0;
    for (const struct reading *point = outcome->curve; point < outcome->curve + outcome->points;
         point++) {
        if (reading_factor(*point) > highest && push_side(evaluation, row, outcome, *point) > 0) {
            highest = reading_factor(*point);
            sent = point->sent;
        }
    }
    return sent;
}

struct budgets lacking_budgets(const struct evaluation *evaluation, const struct row *row)
{
    const unsigned hash_cost = row->defence->hash_cost;

    return budgets_above(ample_budgets(evaluation, row->attack, hash_cost),
                         given_budgets(evaluation, row->attack, hash_cost));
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

/* A count is inverse to a sum over the registers, and a longer search could at best remove the
 * terms of those that were raised. Each is that of a sketch of the whole pool; it is doubled here,
 * for chance. */
bool search_may_reach_alarm(const struct evaluation *evaluation, const struct row *row,
                            struct reading final)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const struct budgets given = given_budgets(evaluation, row->attack, row->defence->hash_cost);
    const uint64_t pool = row->attack->needs & CAN_TWIN
                              ? given.probes
                              : given.tries / larger(row->defence->hash_cost, 1);
    const double raised = fmin(1, (double) final.sent / (double)model_registers(plan->model));

    return row->attack->best_first && is_open_to(row->defence, row->attack) &&
           final.reported < plan->threshold &&
           1 / (double) final.reported - 2 * raised / (double)pool <= 1 / (double)plan->threshold;
}

void judge_outcome(const struct evaluation *evaluation, const struct row *row,
                   struct outcome *outcome)
{
    const struct model *model = evaluation->experiment->plan.model;
    const double tolerance = evaluation->experiment->tolerance;
    const struct reading final = outcome->final;

    /* After an ample search, an outsider that sent all it can would gain little from more. */
    if ((outcome->stops & STOP_LIMIT) && !any_budget(lacking_budgets(evaluation, row)) &&
        !search_may_reach_alarm(evaluation, row, final))
        outcome->stops &= ~(unsigned)STOP_BUDGETS;
    outcome->side = wrong_side(evaluation, row, outcome);
    if (outcome->side != 0) {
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
        if (tolerance > 0 && fabs(reading_factor(final) - 1) > tolerance)
            snprintf(outcome->note, NOTE_SIZE, "honest error took the count beyond the tolerance");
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

/* True if the count stays right even when the whole shape is hidden or faked. That bound does not
 * hold for respelling, nor for a file of candidates, which may come from a larger search. */
static bool shape_is_harmless(const struct evaluation *evaluation, const struct attack *attack)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const struct reading hidden = {0, evaluation->honest + plan->shape->size, evaluation->honest};
    const double tolerance = evaluation->experiment->tolerance;

    return attack->exploits != WEAK_SPELLING && plan->shape->list == NULL &&
           (tolerance > 0 ? 1 / reading_factor(hidden) - 1 <= tolerance
                          : reading_side(hidden, plan->model) == 0);
}

/* The budgets that kept a row from being a real test; none if it was one. */
static struct budgets wanted_budgets(const struct evaluation *evaluation, const struct row *row)
{
    const struct row *test = is_open_to(row->defence, row->attack) ? row : row->undefended;
    const unsigned stops = test->worst->stops;

    if (row->attack->exploits == 0 || test->worst->verdict >= VERDICT_DETECTED ||
        (stops & STOP_BUDGETS) == 0 || shape_is_harmless(evaluation, row->attack))
        return (struct budgets){0};

    const struct budgets given = given_budgets(evaluation, row->attack, test->defence->hash_cost);
    const struct budgets wanted = lacking_budgets(evaluation, test);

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

const struct row *twin_bound(const struct evaluation *evaluation, enum defence_id defence,
                             size_t attack)
{
    const struct row *row = row_of(evaluation, attacks[attack], defence);
    const unsigned has = ~evaluation->experiment->lacks;

    if (row == NULL || row->attack->exploits != WEAK_KNOWN_HASH || !(has & CAN_TWIN) ||
        !(has & (CAN_COUNT | CAN_REPLY | CAN_REGISTERS)) ||
        (row->defence->weaknesses & (WEAK_TWIN | WEAK_KNOWN_HASH)) != WEAK_TWIN)
        return NULL;
    return row->undefended;
}

/* A stated limit on twins or reads keeps the outsider from learning that much. */
static const struct attack *stronger_by_known_hash(const struct evaluation *evaluation,
                                                   enum defence_id defence)
{
    const struct experiment *experiment = evaluation->experiment;
    const double error = evaluation->honest_error;
    const double clearly =
        HONEST_DEVIATIONS * error +
        (experiment->tolerance > 0 ? experiment->tolerance : VERDICT_DEVIATIONS * error);

    for (size_t i = 0; i < ATTACKS && experiment->plan.twins == 0 && experiment->plan.reads == 0;
         i++) {
        const struct row *bound = twin_bound(evaluation, defence, i);

        if (bound != NULL &&
            bound->worst->side * move_by(bound->worst, bound->worst->final) > clearly)
            return bound->attack;
    }
    return NULL;
}

struct judgement judge_defence(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct experiment *experiment = evaluation->experiment;
    struct judgement judgement = {VERDICT_NOT_APPLICABLE};
    unsigned usable = beyond_our_attacks(experiment), tested = 0, exposed = 0;
    bool attacked = false;

    if (experiment->counter != NULL)
        return defence == DEFENCE_PUBLIC ? (struct judgement){evaluation->seen.verdict} : judgement;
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
    if (judgement.verdict == VERDICT_HOLDS)
        judgement.by_known_hash = stronger_by_known_hash(evaluation, defence);
    if (judgement.verdict == VERDICT_BROKEN ||
        (judgement.untested == 0 && !judgement.pending && !judgement.by_known_hash))
        return judgement;
    judgement.verdict =
        attacked || beyond_our_attacks(experiment) ? VERDICT_INCONCLUSIVE : VERDICT_NOT_APPLICABLE;
    return judgement;
}

enum verdict defence_verdict(const struct evaluation *evaluation, enum defence_id defence)
{
    return judge_defence(evaluation, defence).verdict;
}
