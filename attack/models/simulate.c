#include "attack/models/simulate.h"
#include "attack/models/model.h"
#include "common/util/random.h"

#include <math.h>

static double chance_to_exceed(unsigned rank)
{
    return 1 / (double)(UINT64_C(1) << rank);
}

void trajectory_start(struct trajectory *trajectory, unsigned precision, unsigned hash_bits,
                      uint64_t seed)
{
    const uint32_t registers = UINT32_C(1) << precision;

    *trajectory = (struct trajectory){{precision, hash_bits, {registers}}, seed, registers, 1, 0};
}

/* A register of rank k is hit and raised in proportion to 2^-k, and rises by 1, 2, 3... with the
 * chances 1/2, 1/4, 1/8... */
static void raise_one(struct trajectory *trajectory, unsigned top)
{
    uint32_t *ranks = trajectory->histogram.ranks;
    double left = random_fraction(&trajectory->random) * trajectory->weight;
    unsigned from = trajectory->lowest;

    while (from < top && (left -= ranks[from] * chance_to_exceed(from)) >= 0)
        from++;
    if (from == top) /* by rounding alone */
        from = trajectory->lowest;

    const unsigned step = hlg_hash_rank(random_next(&trajectory->random), 1);
    const unsigned to = from + step < top ? from + step : top;

    ranks[from]--;
    ranks[to]++;
    trajectory->weight -= chance_to_exceed(from) - (to < top ? chance_to_exceed(to) : 0);
    while (ranks[trajectory->lowest] == 0)
        trajectory->lowest++;
}

void trajectory_advance(struct trajectory *trajectory, uint64_t count)
{
    const unsigned precision = trajectory->histogram.precision;
    const unsigned top = trajectory->histogram.hash_bits - precision + 1;

    while (trajectory->next_change <= (double)count && trajectory->lowest < top) {
        raise_one(trajectory, top);
        trajectory->next_change +=
            1 + floor(log(random_fraction(&trajectory->random)) /
                      log1p(-trajectory->weight * chance_to_exceed(precision)));
    }
}

/* A register is at most k with the chance exp(-load 2^-k). */
void simulate_elements(hlg_sketch *sketch, uint64_t count, uint64_t *random)
{
    const unsigned precision = hlg_sketch_precision(sketch);
    const double load = (double)count * chance_to_exceed(precision);

    for (uint64_t i = 0; load <= 12 && i < count; i++)
        hlg_sketch_add_hash(sketch, random_next(random));
    for (uint64_t index = 0; load > 12 && index >> precision == 0; index++) {
        const int rank = 1 + ilogb(load / -log(random_fraction(random)));

        if (rank > 0)
            hlg_sketch_add_hash(sketch, hash_for(precision, index, (unsigned)rank, 0));
    }
}
