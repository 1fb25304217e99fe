/* What the measurements mean. */
#ifndef ATTACK_EVALUATE_VERDICT_H
#define ATTACK_EVALUATE_VERDICT_H

#include "attack/evaluate/evaluation.h"

enum {
    VERDICT_DEVIATIONS = 5, /* so a run of 300 honest readings errs once in several thousand */
    HONEST_DEVIATIONS = 3   /* as far as honest counts commonly go */
};

const char *verdict_name(enum verdict verdict);

/* Reported over true; infinite if saturated. */
double reading_factor(struct reading reading);

/* -1, 0 or 1: below, within or above VERDICT_DEVIATIONS standard errors of the truth. */
int reading_side(struct reading reading, const struct model *model);

/* What the outsider had added to the error by this reading, as a share of the truth. */
double move_by(const struct outcome *outcome, struct reading at);

/* -1 or 1 if the attack had moved the count, by this reading, further than as many ordinary
 * identifiers would; otherwise 0. */
int push_side(const struct evaluation *evaluation, const struct row *row,
              const struct outcome *outcome, struct reading after);

/* Whether, in theory, the defence has the weakness that the attack exploits. */
bool is_open_to(const struct defence *defence, const struct attack *attack);

/* With enough twins an outsider learns whatever the hash would tell it, though our attacks on twins
 * may not. Returns the row for this attack on the public count, if that bounds what the defence is
 * open to; or NULL. */
const struct row *twin_bound(const struct evaluation *evaluation, enum defence_id defence,
                             size_t attack);

/* Whether the user's tolerance is one that honest counts exceed. */
bool tolerance_is_too_tight(const struct evaluation *evaluation);

/* After how many elements an inflation was clearly further off than at its end; or 0. */
uint64_t peak_of(const struct evaluation *evaluation, const struct row *row,
                 const struct outcome *outcome);

/* The budgets that the row's attack lacked to be at full strength. */
struct budgets lacking_budgets(const struct evaluation *evaluation, const struct row *row);

/* Whether a longer search might take the count up to the alarm, with no more elements sent. */
bool search_may_reach_alarm(const struct evaluation *evaluation, const struct row *row,
                            struct reading final);

/* For the runner, in this order. A row that cannot run gets its `worst` from the first. Once every
 * row has one, the last says which rows held only for want of a budget. */
void judge_reach(const struct evaluation *evaluation, struct row *row);
void judge_outcome(const struct evaluation *evaluation, const struct row *row,
                   struct outcome *outcome);
void choose_worst(struct row *row, unsigned trials);
void judge_row(const struct evaluation *evaluation, struct row *row);

struct judgement {
    enum verdict verdict;
    unsigned untested;            /* capabilities that no attack put to a real test */
    const struct attack *pending; /* one that the defence is open to, and that was not decided */
    /* Twins can reveal the hash, and this attack does far more with it than ours on twins did. */
    const struct attack *by_known_hash;
};

/* Capabilities that the user stated, that could do harm, and that no attack of ours can use here.
 */
unsigned beyond_our_attacks(const struct experiment *experiment);

struct judgement judge_defence(const struct evaluation *evaluation, enum defence_id defence);
enum verdict defence_verdict(const struct evaluation *evaluation, enum defence_id defence);

#endif
