/*
 * Ertl's joint maximum likelihood (arXiv 1702.01284, section 5). The elements of the first set
 * alone, of the second alone and of both come at the Poisson rates a, b and x. With t the chance
 * that one element puts a given register at rank k, and r(n) = 1 - exp(-n t):
 *
 *     the first register is the lower     r(a + x)    it may come from either of its sources
 *     it is the higher                    r(a)        the shared elements cannot have set it
 *     the two are equal                   r(x) + (1 - r(x)) r(a) r(b)
 *
 * each times the chance that nothing higher came. In any one rate, each factor is c - d exp(-n t).
 * If its logarithm has the slope s, it has the curvature -s (s + t), so Newton's method is safe.
 */
#include "core/joint.h"

#include <math.h>

#define SMALLEST 1e-6 /* of an element; a rate of 0 could make a factor 0 */

enum {
    BOTH = 2,
    STEPS_MAX = 200
};

struct fit {
    const struct joint *joint;
    double rates[3]; /* a, b and x */
    double likelihood, slopes[3], curvatures[3];
};

static void take_slope(struct fit *fit, size_t rate, double registers, double slope, double t)
{
    fit->slopes[rate] += registers * slope;
    fit->curvatures[rate] += registers * slope * (slope + t);
}

/* Registers that one of the sources `own` and, if `shared`, BOTH must have put at this rank. */
static void take_unequal(struct fit *fit, double registers, size_t own, bool shared, double t)
{
    if (registers == 0)
        return;

    const double r = -expm1(-t * (fit->rates[own] + (shared ? fit->rates[BOTH] : 0)));

    fit->likelihood += registers * log(r);
    take_slope(fit, own, registers, t * (1 - r) / r, t);
    take_slope(fit, BOTH, shared ? registers : 0, t * (1 - r) / r, t);
}

static void take_equal(struct fit *fit, double registers, double t)
{
    if (registers == 0)
        return;

    const double a = -expm1(-t * fit->rates[0]), b = -expm1(-t * fit->rates[1]);
    const double x = -expm1(-t * fit->rates[BOTH]);
    const double chance = x + (1 - x) * a * b;
    const double scale = t * (1 - x) / chance;

    fit->likelihood += registers * log(chance);
    take_slope(fit, 0, registers, scale * (1 - a) * b, t);
    take_slope(fit, 1, registers, scale * (1 - b) * a, t);
    take_slope(fit, BOTH, registers, scale * (1 - a * b), t);
}

static void evaluate(struct fit *fit)
{
    const struct joint *joint = fit->joint;
    const int top = 65 - (int)joint->precision;

    *fit = (struct fit){joint, {fit->rates[0], fit->rates[1], fit->rates[BOTH]}};
    for (int rank = 0; rank <= top; rank++) {
        const double t = ldexp(1, -(rank < top ? rank : top - 1) - (int)joint->precision);

        for (size_t i = 0; i < 3 && rank < top; i++) {
            const double registers =
                joint->equal[rank] + (i == BOTH ? joint->lower[0][rank] + joint->lower[1][rank]
                                                : joint->lower[i][rank] + joint->higher[i][rank]);

            fit->likelihood -= registers * t * fit->rates[i];
            fit->slopes[i] -= registers * t;
        }
        for (size_t i = 0; i < 2 && rank > 0; i++) {
            take_unequal(fit, joint->lower[i][rank], i, true, t);
            take_unequal(fit, joint->higher[i][rank], i, false, t);
        }
        take_equal(fit, rank > 0 ? joint->equal[rank] : 0, t);
    }
}

/* The likeliest a and b for this x, by turns. */
static void profile(struct fit *fit, double x)
{
    const double tolerance = 1e-3 + 1e-8 * x;
    int settled = 0;

    fit->rates[BOTH] = fmax(x, SMALLEST);
    evaluate(fit);
    for (int step = 0; step < STEPS_MAX && settled < 2; step++) {
        const double old = fit->rates[step % 2], slope = fit->slopes[step % 2];
        const double curvature = fit->curvatures[step % 2];
        const double next = curvature > 0 ? old + slope / curvature : 0;

        fit->rates[step % 2] = fmax(next, fmax(old / 16, SMALLEST));
        /* From near 0 a step only doubles the rate, so a small one does not mean the end. */
        settled =
            fabs(next - old) <= 1e-7 * old || (slope <= 0 && old <= tolerance) ? settled + 1 : 0;
        evaluate(fit);
    }
}

static bool is_narrow(double inside, double outside)
{
    return fabs(outside - inside) <= 1e-2 + 1e-7 * inside;
}

/*
 * The likelihood-ratio bound, between `inside` and `outside`. A fall of d in the likelihood at the
 * distance e stands for the variance e^2 / 2d. Part of that is the Poisson model's own doubt about
 * the number of shared elements, which for real sets is fixed; so that part is taken away.
 */
static double bound(const struct fit *best, double outside, double deviations)
{
    const double x = best->rates[BOTH];
    struct fit fit = *best;

    for (double inside = x; !is_narrow(inside, outside);) {
        const double middle = (inside + outside) / 2;
        const double poisson_fall = middle - x - x * log(middle / x);

        profile(&fit, middle);
        if ((best->likelihood - fit.likelihood) * (1 + deviations * deviations / 2 / poisson_fall) <
            deviations * deviations / 2)
            inside = middle;
        else
            outside = middle;
    }
    return outside;
}

void hlg_joint_likelihood(const struct joint *joint, double deviations, hlg_overlap *overlap)
{
    struct fit fit = {joint, {overlap->only_first + 1, overlap->only_second + 1}};
    double low = 0, high = overlap->high;

    while (!is_narrow(low, high)) {
        profile(&fit, (low + high) / 2);
        *(fit.slopes[BOTH] > 0 ? &low : &high) = fit.rates[BOTH];
    }
    profile(&fit, low);
    *overlap = (hlg_overlap){low, bound(&fit, 0, deviations),
                             bound(&fit, overlap->high, deviations), fit.rates[0], fit.rates[1]};
}
