/* What the measurements mean. Every verdict of an evaluation is decided in verdict.c. */
#ifndef ATTACK_EVALUATE_VERDICT_H
#define ATTACK_EVALUATE_VERDICT_H

#include "attack/evaluate/evaluation.h"

enum {
    VERDICT_DEVIATIONS = 5 /* so a run of 300 honest readings errs once in several thousand */
};

const char *verdict_name(enum verdict verdict);

/* Reported over true; infinite if saturated. */
double reading_factor(struct reading reading);

/* -1, 0 or 1: below, within or above VERDICT_DEVIATIONS standard errors of the truth. */
int reading_side(struct reading reading, const struct model *model);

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
};

/* Capabilities that the user stated, that could do harm, and that no attack of ours can use here.
 */
unsigned beyond_our_attacks(const struct experiment *experiment);

struct judgement judge_defence(const struct evaluation *evaluation, enum defence_id defence);
enum verdict defence_verdict(const struct evaluation *evaluation, enum defence_id defence);

enum alarm_question {
    ALARM_SET_OFF,
    ALARM_DODGED
};

struct alarm_answer {
    const struct row *row; /* NULL unless the answer is yes */
    const struct outcome *outcome;
    bool conclusive;
};

/* The attack that sets off the alarm with the fewest elements, or hides the most beneath it. */
struct alarm_answer judge_alarm(const struct evaluation *evaluation, enum defence_id defence,
                                enum alarm_question question);

#endif
