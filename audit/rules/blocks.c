/* An honest sketch's registers are in random order at any count, so every block of them should
 * have its share of the highest third. */
#include "audit/rule.h"

#include <hllguard/murmur.h>

enum {
    SMALLEST_BLOCK = 64,
    BLOCKS = 256 + 64 + 16 + 4 /* of 64, 256, 1,024 and 4,096 registers */
};

/* Hoeffding's bound, which also holds for drawing without replacement. */
static double block_chance(double seen, double size, double share)
{
    const double rest = size - seen;

    return exp(-(seen > 0 ? seen * log(seen / (size * share)) : 0) -
               (rest > 0 ? rest * log(rest / (size * (1 - share))) : 0));
}

/* Eight registers at a time: the sum sets a byte's top bit, and the product adds the bytes up. */
static uint16_t count_above(const uint8_t block[SMALLEST_BLOCK], uint8_t rank)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t sums = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < SMALLEST_BLOCK; i += 8)
        sums += (hlg_load(block + i, 8) + (127U - rank) * ones) >> 7 & ones;
    return (uint16_t)(sums * ones >> 56);
}

/* Considers the block with the fewest high registers, and the one with the most. */
static void test_extremes(const uint16_t *highs, size_t size, double share, uint8_t above,
                          struct evidence *worst)
{
    struct {
        size_t block;
        uint16_t high;
    } fewest = {0, highs[0]}, most = fewest;

    for (size_t block = 1; block < REGISTERS / size; block++) {
        if (highs[block] < fewest.high)
            fewest.high = highs[fewest.block = block];
        if (highs[block] >= most.high)
            most.high = highs[most.block = block];
    }
    for (size_t i = 0; i < 2; i++) {
        const size_t block = i == 0 ? fewest.block : most.block;

        consider(worst,
                 (struct evidence){2 * BLOCKS * block_chance(highs[block], (double)size, share),
                                   (float)((double)size * share), highs[block],
                                   (uint16_t)(block * size), (uint16_t)size, above});
    }
}

static void measure(const struct sample *sample, struct evidence *worst)
{
    const uint32_t *ranks = sample->histogram->ranks;
    uint16_t highs[REGISTERS / SMALLEST_BLOCK];
    uint32_t high = REGISTERS - ranks[0];
    uint8_t above = 0;

    while (high > REGISTERS / 3 && high > ranks[above + 1])
        high -= ranks[++above];
    if (sample->elements <= 0 || high == REGISTERS)
        return;
    for (size_t block = 0; block < REGISTERS / SMALLEST_BLOCK; block++)
        highs[block] = count_above(sample->registers + block * SMALLEST_BLOCK, above);
    for (size_t size = SMALLEST_BLOCK; size < REGISTERS; size *= 4) {
        test_extremes(highs, size, (double)high / REGISTERS, above, worst);
        for (size_t block = 0; block < REGISTERS / size / 4; block++)
            highs[block] = (uint16_t)(highs[4 * block] + highs[4 * block + 1] +
                                      highs[4 * block + 2] + highs[4 * block + 3]);
    }
}

static bool find(const struct inspection *key, struct finding *finding)
{
    const struct evidence *evidence = &EVIDENCE(key, RULE_UNEVEN_BLOCKS);

    return found(finding, OUTCOME_TAMPERING,
                 "few-registers, or another attack on part of the registers", RECOUNT,
                 "Of registers %u to %u, %u are above rank %u, where about %s are expected",
                 evidence->at, evidence->at + evidence->size - 1U, evidence->seen, evidence->above,
                 about(evidence->expected).text);
}

const struct rule blocks_rule = {"uneven-blocks", "The high registers are bunched together", find,
                                 measure};
