/* The raw harmonic mean of Flajolet, Fusy, Gandouet and Meunier (2007), and its corrections. */
#include "core/estimators.h"

#include <math.h>

static double alpha(const hlg_histogram *histogram)
{
    static const double small[] = {0.673, 0.697, 0.709};

    if (histogram->precision < 7)
        return small[histogram->precision - HLG_PRECISION_MIN];
    return 0.7213 / (1 + 1.079 / hlg_histogram_registers(histogram));
}

/* The sum over the registers of 2^-rank. */
static double weight(const hlg_histogram *histogram)
{
    double sum = 0;

    for (size_t rank = HLG_RANKS; rank-- > 0;)
        sum = sum / 2 + histogram->ranks[rank];
    return sum;
}

double hlg_raw(const hlg_histogram *histogram)
{
    const double m = hlg_histogram_registers(histogram);

    return alpha(histogram) * m * m / weight(histogram);
}

double hlg_linear(const hlg_histogram *histogram)
{
    const double m = hlg_histogram_registers(histogram);

    return histogram->ranks[0] > 0 ? m * log(m / histogram->ranks[0]) : INFINITY;
}

/* The large-range correction belongs to a 32-bit hash; with 64 bits it is left out. */
double hlg_hll2007(const hlg_histogram *histogram)
{
    const double estimate = hlg_raw(histogram);

    if (estimate <= 2.5 * hlg_histogram_registers(histogram) && histogram->ranks[0] > 0)
        return hlg_linear(histogram);
    if (histogram->hash_bits == 32 && estimate > 0x1p32 / 30)
        return -0x1p32 * log1p(-estimate / 0x1p32);
    return estimate;
}

/* Redis 2.8.9 to 3.2 took a fitted percentage off the raw estimate below 72,000. */
double hlg_redis_3_2(const hlg_histogram *histogram)
{
    const double e = hlg_raw(histogram);

    if (e < 2.5 * hlg_histogram_registers(histogram) && histogram->ranks[0] > 0)
        return hlg_linear(histogram);
    if (e >= 72000)
        return e;

    double percent =
        (((5.9119e-18 * e - 1.4253e-12) * e + 1.2940e-7) * e - 5.2921e-3) * e + 83.3216;
    return e - e * (percent / 100);
}

/* Qin, Kim and Tung (arXiv 1612.02284), with their coefficients for 2^14 registers. */
double hlg_loglog_beta(const hlg_histogram *histogram)
{
    static const double coefficients[] = {0.070471823, 0.17393686,   0.16339839, -0.09237745,
                                          0.03738027,  -0.005384159, 0.00042419};
    const double m = hlg_histogram_registers(histogram);
    const double empty = histogram->ranks[0];
    const double logarithm = log(empty + 1);
    double beta = 0;

    for (size_t i = sizeof coefficients / sizeof *coefficients; i-- > 0;)
        beta = (beta + coefficients[i]) * logarithm;
    beta -= 0.370393911 * empty;
    return alpha(histogram) * m * (m - empty) / (weight(histogram) + beta);
}
