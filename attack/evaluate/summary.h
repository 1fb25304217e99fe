/* Questions about a finished evaluation, whose answers a report leads with. */
#ifndef ATTACK_EVALUATE_SUMMARY_H
#define ATTACK_EVALUATE_SUMMARY_H

#include "attack/evaluate/verdict.h"

/* The defence that a report opens with: public if it was attacked, or else the worst. */
enum defence_id leading_defence(const struct evaluation *evaluation);

/* Each of these three returns NULL if there is no such row. */
const struct row *row_of(const struct evaluation *evaluation, const struct attack *attack,
                         enum defence_id defence);
/* The row that pushed a defence's count furthest down (-1) or up (1). */
const struct row *furthest_row(const struct evaluation *evaluation, enum defence_id defence,
                               int direction);
/* The same, among the rows that broke it with the fewest capabilities. */
const struct row *plainest_row(const struct evaluation *evaluation, enum defence_id defence,
                               int direction);

/* One attack at one moment, and what it had then added to the error, as a share of the truth. */
struct headline {
    const struct row *row; /* NULL if no attack applied */
    struct reading at;
    double move;
};

/* The answer to --limit and --tolerance: the furthest move; or with no limit, the fewest
 * identifiers that were seen to pass the tolerance. */
struct headline headline_of(const struct evaluation *evaluation, enum defence_id defence);

/* The largest relative error of any of the defence's rows. */
double worst_error(const struct evaluation *evaluation, enum defence_id defence);

/* The minimal sets of capabilities that made a count wrong. */
struct least_sets {
    size_t count;
    unsigned sets[ATTACKS]; /* the smallest first */
};

/* From the rows that have this verdict. */
struct least_sets least_capabilities(const struct evaluation *evaluation, enum defence_id defence,
                                     enum verdict verdict);

enum culprit {
    CULPRIT_ESTIMATOR, /* it is out of its range */
    CULPRIT_FILE       /* the user's file holds chosen identifiers */
};

/* A reading that was wrong with no attack of ours, for this cause; or NULL. */
const struct reading *honest_failure(const struct evaluation *evaluation, enum culprit culprit);

enum remedy {
    REMEDY_NONE,      /* the undefended count holds against this outsider */
    REMEDY_CANONICAL, /* only respelling breaks it */
    REMEDY_KEY,
    REMEDY_UNKNOWN,  /* a black box was neither bent nor cleared */
    REMEDY_ESTIMATOR /* the count is wrong with no attack */
};

struct advice {
    enum remedy remedy;
    hlg_canon canon;
    /* If a verdict is not decided, how to run again; both may be empty if no run can decide it. */
    bool all_attacks;
    struct budgets budgets; /* 0 for one that can stay */
    bool for_alarm;         /* that run is to answer a question about the alarm */
};

struct advice advise(const struct evaluation *evaluation);

#endif
