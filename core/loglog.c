/* The geometric means of Durand and Flajolet, "Loglog counting of large cardinalities" (2003). */
#include "core/estimators.h"

#include <math.h>

/* The mean rank of the lowest `kept` registers. */
static double mean_rank(const hlg_histogram *histogram, double kept)
{
    double sum = 0;
    double left = kept;

    for (int rank = 0; rank < HLG_RANKS; rank++) {
        const double taken = fmin(left, histogram->ranks[rank]);

        sum += rank * taken;
        left -= taken;
    }
    return sum / kept;
}

/* Their constant is (Gamma(-1/m) (1 - 2^(1/m)) / ln 2)^-m, which tends to 0.39701. */
double hlg_loglog(const hlg_histogram *histogram)
{
    const double m = hlg_histogram_registers(histogram);
    const double alpha = pow(tgamma(-1 / m) * -expm1(M_LN2 / m) / M_LN2, -m);

    return alpha * m * exp2(mean_rank(histogram, m));
}

/*
 * The highest 30% of the registers are left out. The paper gives no constant for that; ours makes
 * the mean error zero over a doubling of the count, for registers that follow exp(-load 2^-rank).
 * Within the doubling the bias swings from -1.4% to +0.7%.
 */
double hlg_superloglog(const hlg_histogram *histogram)
{
    const double m = hlg_histogram_registers(histogram);

    return 0.76960 * m * exp2(mean_rank(histogram, floor(0.7 * m)));
}
