/* Estimators: pure functions of the rank histogram. */
#ifndef HLLGUARD_ESTIMATE_H
#define HLLGUARD_ESTIMATE_H

#include <hllguard/base.h>

#define HLG_PRECISION_MIN 4
#define HLG_PRECISION_MAX 18
#define HLG_REDIS_PRECISION 14
#define HLG_REDIS_REGISTERS 16384
#define HLG_RANKS 64

typedef struct hlg_histogram {
    unsigned precision;
    unsigned hash_bits;        /* 64 for this library's sketches; 32 is also understood */
    uint32_t ranks[HLG_RANKS]; /* registers holding each rank; the sum is 2^precision */
} hlg_histogram;

typedef enum hlg_estimator {
    HLG_ESTIMATOR_ERTL = 0,        /* Redis 5.0 onward, and Valkey */
    HLG_ESTIMATOR_REDIS_3_2 = 1,   /* precision 14 only */
    HLG_ESTIMATOR_LOGLOG_BETA = 2, /* Redis 4.0; precision 14 only */
    HLG_ESTIMATOR_HLL2007 = 3,     /* linear, raw, or corrected for a 32-bit hash, by range */
    HLG_ESTIMATOR_RAW = 4,         /* far too high below 5 elements a register */
    HLG_ESTIMATOR_LINEAR = 5,      /* saturated once no register is empty */
    HLG_ESTIMATOR_LOGLOG = 6,      /* like raw, for large counts only */
    HLG_ESTIMATOR_SUPERLOGLOG = 7, /* the same; precision 14 only */
    HLG_ESTIMATOR_ML = 8           /* Ertl's maximum likelihood */
} hlg_estimator;

/* The name on the command line, or NULL past the last estimator. */
HLG_API const char *hlg_estimator_name(hlg_estimator estimator);

/* The estimate before rounding. HLG_ERR_SATURATED if it is undefined, or 2^63 or more. */
HLG_API HLG_CHECKED hlg_status hlg_estimate(const hlg_histogram *histogram, hlg_estimator estimator,
                                            double *estimate);

/* The estimate as a whole number, rounded as the estimator's own server rounds it. */
HLG_API HLG_CHECKED hlg_status hlg_estimate_count(const hlg_histogram *histogram,
                                                  hlg_estimator estimator, uint64_t *count);

/* 1.04 / sqrt(2^precision): the relative error of Ertl's estimator at large counts. */
HLG_API double hlg_standard_error(unsigned precision);

/*
 * The range within `deviations` standard errors of `count`, on a logarithmic scale, widened by
 * deviations / 2 elements because a small count errs in whole collisions. It reads both ways:
 * the readings that an honest count may give, or the counts that may give an honest reading.
 * It says nothing of chosen inputs.
 */
HLG_API void hlg_error_bounds(double count, unsigned precision, double deviations, double *low,
                              double *high);

#endif
