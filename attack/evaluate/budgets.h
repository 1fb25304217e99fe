/* What an attack takes: capabilities of the outsider's, and budgets of ours. */
#ifndef ATTACK_EVALUATE_BUDGETS_H
#define ATTACK_EVALUATE_BUDGETS_H

#include "attack/evaluate/evaluation.h"

/* The capabilities that this outsider would use. The stored value gives the count as well. */
unsigned attack_needs(const struct experiment *experiment, const struct attack *attack);

/* The outsider has what the attack needs, and it fits the shape and the sketch. */
bool within_reach(const struct experiment *experiment, const struct attack *attack);
/* Whether --attack left out one that is within reach. */
bool leaves_out_attacks(const struct experiment *experiment);

/* Budgets with which the attack bends a count that is open to it. Without an attack, those that
 * suffice for most. `hash_cost` is the defence's. */
struct budgets ample_budgets(const struct evaluation *evaluation, const struct attack *attack,
                             unsigned hash_cost);

/* The budgets that the attack runs with. */
struct budgets given_budgets(const struct evaluation *evaluation, const struct attack *attack,
                             unsigned hash_cost);

/* Those of `wanted` that are above `given`; the others are 0. While --send can still be raised, no
 * more is asked for than it takes. */
struct budgets budgets_above(struct budgets wanted, struct budgets given);

struct budgets larger_budgets(struct budgets first, struct budgets second);

static inline bool any_budget(struct budgets budgets)
{
    return (budgets.send | budgets.tries | budgets.probes) != 0;
}

struct budget_options {
    char text[96];
};

/* "--send 50000 --probes 800000", leaving out those that are 0. */
struct budget_options budget_options(struct budgets budgets);

#endif
