#include "attack/models/cells.h"
#include "attack/models/model.h"

#include <math.h>

/* With x elements a register, a cell of chance c is missing with the chance exp(-x c). The
 * likelihood peaks where the sum of c / (exp(x c) - 1) over the cells hit equals `missing`. */
uint64_t cells_count(const struct cells *kinds, size_t count, double missing, size_t registers)
{
    double all_hit = 0, weight = 0;

    for (size_t i = 0; i < count; i++) {
        all_hit += kinds[i].hit;
        weight += kinds[i].hit * kinds[i].chance;
    }
    if (all_hit == 0 || missing == 0)
        return all_hit == 0 ? 0 : SATURATED;

    /* The sum is convex and falls as x grows, so Newton's method rises to the root from below. */
    double x = all_hit / (missing + weight / 2);
    double step;
    do {
        double sum = 0, slope = 0;

        for (size_t i = 0; i < count; i++) {
            const double chance = kinds[i].chance;
            const double term = kinds[i].hit > 0 ? chance / expm1(x * chance) : 0;

            sum += kinds[i].hit * term;
            slope += kinds[i].hit * term * (term + chance);
        }
        step = (sum - missing) / slope;
        x += step;
    } while (step > x * 1e-12);
    x *= (double)registers;
    return round_count(x);
}

double entropy_of(double some, double all)
{
    return some > 0 ? some * log2(all / some) : 0;
}
