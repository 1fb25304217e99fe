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

static void describe(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence)
{
    SAY("The highest rank is %u, where %s elements give about %.0f", evidence->at,
        grouped(inspection->count).text, (double)evidence->expected);
    if ((float)evidence->at < evidence->expected)
        finding->attack = "low-rank, or forge with equal ranks";
}

const struct rule top_rank_rule = {
    .id = "top-rank",
    .summary = "The highest rank is implausible for the count",
    .attack = "inflate or forge, with few elements",
    .advice = USE_KEY,
    .measure = measure,
    .describe = describe,
};
