#include "attack/evaluate/budgets.h"
#include "common/util/number.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SEARCHED_FOR_EACH_SENT = 16,
    LIMITED_SEARCH_MAX = 1 << 24,  /* what a stated limit may raise a search to, unasked */
    UNASKED_PROBES_MAX = 400000000 /* a year of daily twins, in a few seconds */
};

unsigned attack_needs(const struct experiment *experiment, const struct attack *attack)
{
    if ((attack->needs & experiment->lacks & CAN_COUNT) && !(experiment->lacks & CAN_REGISTERS))
        return (attack->needs & ~(unsigned)CAN_COUNT) | CAN_REGISTERS;
    return attack->needs;
}

bool within_reach(const struct experiment *experiment, const struct attack *attack)
{
    return (attack_needs(experiment, attack) & experiment->lacks) == 0 &&
           attack_obstacle(attack, &experiment->plan) == NULL;
}

bool leaves_out_attacks(const struct experiment *experiment)
{
    for (size_t i = 0; i < ATTACKS; i++)
        if (!experiment->attacks[i] && within_reach(experiment, attacks[i]))
            return true;
    return false;
}

/* Hiding half as many identifiers as there are honest users breaks any count. The attack also needs
 * twice as many as there are registers, because a sketch counts fewer almost exactly. */
struct budgets ample_budgets(const struct evaluation *evaluation, const struct attack *attack,
                             unsigned hash_cost)
{
    const struct plan *plan = &evaluation->experiment->plan;
    const uint64_t scale = 1 + (uint64_t)(4 * evaluation->experiment->tolerance);
    const uint64_t send = scale * larger(evaluation->honest / 2, 2 * model_registers(plan->model));
    const uint64_t searched = SEARCHED_FOR_EACH_SENT * send;
    struct budgets ample = {plan->limit > 0 ? smaller(send, plan->limit) : send,
                            searched * larger(hash_cost, 1), searched};

    if (attack == NULL)
        return ample;
    if (attack->adjust_budgets != NULL)
        attack->adjust_budgets(plan, evaluation->honest, &ample);
    ample.tries = attack->exploits == WEAK_KNOWN_HASH ? ample.tries : 0;
    ample.probes = attack->needs & CAN_TWIN ? ample.probes : 0;
    return ample;
}

/* If the user states a limit and leaves out a budget, allow enough to decide the run. */
struct budgets given_budgets(const struct evaluation *evaluation, const struct attack *attack,
                             unsigned hash_cost)
{
    const struct experiment *experiment = evaluation->experiment;
    const struct budgets ample = ample_budgets(evaluation, attack, hash_cost);
    struct budgets given = experiment->plan.budgets;

    if (attack->reads_rarely && !experiment->probes_stated &&
        (experiment->plan.twins > 0 || experiment->plan.reads > 0))
        given.probes = larger(given.probes, smaller(ample.probes, UNASKED_PROBES_MAX));
    if (experiment->plan.limit > 0 && !experiment->probes_stated &&
        ample.probes <= LIMITED_SEARCH_MAX)
        given.probes = larger(given.probes, ample.probes);
    if (experiment->plan.limit > 0 && !experiment->tries_stated &&
        ample.tries / larger(hash_cost, 1) <= LIMITED_SEARCH_MAX)
        given.tries = larger(given.tries, ample.tries);
    return given;
}

struct budgets budgets_above(struct budgets wanted, struct budgets given)
{
    if (given.send < HELD_ELEMENTS_MAX)
        wanted.send = smaller(wanted.send, HELD_ELEMENTS_MAX);
    return (struct budgets){wanted.send > given.send ? wanted.send : 0,
                            wanted.tries > given.tries ? wanted.tries : 0,
                            wanted.probes > given.probes ? wanted.probes : 0};
}

struct budgets larger_budgets(struct budgets first, struct budgets second)
{
    return (struct budgets){larger(first.send, second.send), larger(first.tries, second.tries),
                            larger(first.probes, second.probes)};
}

struct budget_options budget_options(struct budgets budgets)
{
    static const char *const names[] = {"send", "tries", "probes"};
    const uint64_t values[] = {budgets.send, budgets.tries, budgets.probes};
    struct budget_options options = {""};

    for (size_t i = 0, used = 0; i < 3; i++)
        if (values[i] > 0)
            used += (size_t)snprintf(options.text + used, sizeof options.text - used,
                                     "%s--%s %" PRIu64, used > 0 ? " " : "", names[i], values[i]);
    return options;
}
