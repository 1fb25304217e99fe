/*
 * The improved raw estimator of O. Ertl, "New cardinality estimation algorithms for HyperLogLog
 * sketches" (arXiv 1702.01284). Agreeing with PFCOUNT to the digit depends on the order of these
 * operations, and on their not being fused: build with -ffp-contract=off.
 */
#include "core/estimators.h"

#include <math.h>

/* x + sum over k >= 1 of x^(2^k) 2^(k-1), which stands in for the empty registers. */
static double sigma(double x)
{
    double sum = x;

    if (x == 1)
        return INFINITY;
    for (uint64_t weight = 1;; weight *= 2) {
        x *= x;
        double next = sum + x * (double)weight;
        if (next == sum)
            return sum;
        sum = next;
    }
}

/* (1 - x - sum over k >= 1 of (1 - x^(2^-k))^2 2^-k) / 3, which stands in for the full ones. */
static double tau(double x)
{
    double sum = 1 - x;

    if (x == 0 || x == 1)
        return 0;
    for (int k = 1;; k++) {
        x = sqrt(x);
        double next = sum - ldexp((1 - x) * (1 - x), -k);
        if (next == sum)
            return sum / 3;
        sum = next;
    }
}

double hlg_ertl_of_sum(double sum, double empty, double m)
{
    const double alpha = 0.721347520444481703680; /* 1 / (2 ln 2) */

    sum += m * sigma(empty / m);
    return sum > 0 ? alpha * m * m / sum : INFINITY;
}

/* A rank that no hash can give adds nothing to the sum, as on a server. */
double hlg_ertl(const hlg_histogram *histogram)
{
    const double m = hlg_histogram_registers(histogram);
    const unsigned top = histogram->hash_bits - histogram->precision + 1;
    double sum = m * tau(1 - histogram->ranks[top] / m);

    for (unsigned rank = top - 1; rank > 0; rank--)
        sum = (sum + histogram->ranks[rank]) / 2;
    return hlg_ertl_of_sum(sum, histogram->ranks[0], m);
}
