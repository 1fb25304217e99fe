/* With n honest elements, a register is at most k with the chance exp(-(n/m) 2^-k). */
#include "audit/rule.h"

/* An upper bound on the tail from `seen` outwards. The ratio of each term to the one before only
 * falls, so a geometric series lies above them. */
static double binomial_tail(double seen, double trials, double share)
{
    int sign;

    if (seen < trials * share) {
        seen = trials - seen;
        share = 1 - share;
    }
    if (share <= 0)
        return seen == 0;

    const double ratio = (trials - seen) * share / ((seen + 1) * (1 - share));
    return exp(lgamma_r(trials + 1, &sign) - lgamma_r(seen + 1, &sign) -
               lgamma_r(trials - seen + 1, &sign) + seen * log(share) +
               (trials - seen) * log1p(-share)) /
           (1 - ratio);
}

static void measure(const struct sample *sample, struct evidence *worst)
{
    const double *expected = sample->expected;

    for (unsigned rank = 0; sample->elements > 0 && rank <= TOP_RANK; rank++) {
        const double seen = sample->histogram->ranks[rank], share = expected[rank] / REGISTERS;
        const double gap = seen - expected[rank];

        if (gap * gap <= 4 * expected[rank] * (1 - share)) /* too near to be evidence */
            continue;
        consider(worst,
                 (struct evidence){2 * (TOP_RANK + 1) * binomial_tail(seen, REGISTERS, share),
                                   (float)expected[rank], (uint16_t)seen, (uint16_t)rank});
    }
}

static bool find(const struct inspection *key, struct finding *finding)
{
    const struct evidence *evidence = &EVIDENCE(key, RULE_HISTOGRAM);
    const double usual_rank = log2(fmax(1, (double)key->count / HLG_REDIS_REGISTERS));

    return found(finding, OUTCOME_TAMPERING,
                 (float)evidence->seen > evidence->expected && evidence->at > usual_rank + 3
                     ? "inflate, forge or few-registers, which raise part of the registers"
                     : "a selection by hash: low-rank, few-registers or forge",
                 RECOUNT, "The registers at rank %u number %s, where about %s are expected",
                 evidence->at, grouped(evidence->seen).text, about(evidence->expected).text);
}

const struct rule histogram_rule = {
    "histogram", "Honest traffic does not give this histogram of ranks", find, measure};
