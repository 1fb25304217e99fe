/* Whether an outsider can set off an alarm at the plan's threshold, or stay under it. */
#ifndef ATTACK_EVALUATE_ALARM_H
#define ATTACK_EVALUATE_ALARM_H

#include "attack/evaluate/evaluation.h"

enum alarm_question {
    ALARM_SET_OFF,
    ALARM_DODGED
};

struct alarm_answer {
    const struct row *row; /* NULL unless the answer is yes */
    const struct outcome *outcome;
    struct reading at;
    bool conclusive;
};

/* The attack that sets off the alarm with the fewest elements, or hides the most beneath it. */
struct alarm_answer judge_alarm(const struct evaluation *evaluation, enum defence_id defence,
                                enum alarm_question question);

/* The budgets with which a run should answer a question that this one left open, if any. */
struct budgets alarm_budgets(const struct evaluation *evaluation, enum defence_id defence,
                             enum alarm_question question);

/* Whether the run may send too little for the truth to reach the threshold, though the outsider
 * could send more. */
bool sends_too_few(const struct evaluation *evaluation);

#endif
