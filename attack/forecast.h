/*
 * Closed-form predictions. A forecast is the law of one register after an attack's elements alone;
 * honest traffic multiplies in, and the model's estimator reads the expected histogram.
 */
#ifndef ATTACK_FORECAST_H
#define ATTACK_FORECAST_H

#include "attack/models/model.h"

struct forecast {
    double at_most[HLG_RANKS]; /* the chance that a register is no higher than each rank */
    bool unknown;              /* the attack has no formula */
};

/* `elements` with honest ranks, spread over a `share` of the registers. */
void forecast_random(struct forecast *forecast, const struct model *model, double elements,
                     double share);

/* The best of `searched` candidates for each register, of which the highest `sent` are sent. */
void forecast_best(struct forecast *forecast, const struct model *model, double searched,
                   double sent);

/* The reading with `honest` users beside the attack; infinite if saturated. */
double forecast_count(const struct forecast *forecast, const struct model *model, double honest);

#endif
