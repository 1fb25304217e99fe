/* The highest register holds the highest rank of all the elements, whose distribution is known. */
#include "audit/rule.h"

static void measure(const struct sample *sample, struct evidence *worst)
{
    const hlg_histogram *histogram = sample->histogram;
    const double elements = sample->elements;
    int top = HLG_RANKS - 1;

    if (elements <= 0)
        return;
    while (histogram->ranks[top] == 0)
        top--;

    const double chance =
        fmin(-expm1(-ldexp(elements, 1 - top)), top < TOP_RANK ? exp(-ldexp(elements, -top)) : 1);
    consider(worst, (struct evidence){2 * chance, (float)(log2(elements) + 1.33),
                                      (uint16_t)histogram->ranks[top], (uint16_t)top});
}

static bool find(const struct inspection *key, struct finding *finding)
{
    const struct evidence *evidence = &EVIDENCE(key, RULE_TOP_RANK);

    return found(finding, OUTCOME_TAMPERING,
                 (float)evidence->at < evidence->expected ? "low-rank, or forge with equal ranks"
                                                          : "inflate or forge, with few elements",
                 RECOUNT, "The highest rank is %u, where %s elements give about %.0f", evidence->at,
                 grouped(key->count).text, (double)evidence->expected);
}

const struct rule top_rank_rule = {"top-rank", "The highest rank is implausible for the count",
                                   find, measure};
