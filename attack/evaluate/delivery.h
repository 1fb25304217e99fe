/* One stream of elements, sent to several defences at once and measured against the truth. */
#ifndef ATTACK_EVALUATE_DELIVERY_H
#define ATTACK_EVALUATE_DELIVERY_H

#include "attack/evaluate/checked_counter.h"
#include "attack/evaluate/evaluation.h"
#include "attack/evaluate/truth.h"

struct receiver {
    const struct deployment *deployment;    /* NULL if the defence is not in this delivery */
    struct checked_counter main, companion; /* the second may have no hasher, and is then unused */
    struct counter day; /* the honest users, and what was sent since the day began */
    struct outcome outcome;
};

struct delivery {
    const struct experiment *experiment;
    const struct delivery *base;
    struct receiver receivers[DEFENCES];
    struct receiver *open[DEFENCES + 1]; /* those that have a deployment, and then NULL */
    struct truth truth;
    uint64_t sent, next_point;
    uint64_t truth_at_day_start; /* UINT64_MAX before the first day */
    struct problem problem;      /* why a function below returned false */
    uint64_t hashes[CANDIDATE_BUNDLE];
    uint8_t scratch[SCRATCH_SIZE];
};

/* Opens a receiver for each deployment that is not NULL, on top of the finished delivery `base` if
 * there is one; the honest users have no `attack`. delivery_close follows either way. */
bool delivery_open(struct delivery *delivery, const struct experiment *experiment,
                   const struct deployment *const deployments[DEFENCES],
                   const struct delivery *base, const struct program *program,
                   const struct attack *attack);

/* These three are a target's callbacks, whose context is the delivery. */
bool delivery_send(void *context, const struct parcel *parcel);
void delivery_next_day(void *context);
/* Much quicker, but it neither feeds a real program nor watches the alarm. */
bool delivery_send_bundle(void *context, struct cursor *cursor, const uint64_t *candidates,
                          size_t count);

/* Confirms on the server, if any, and completes each receiver's readings. */
bool delivery_finish(struct delivery *delivery);
void delivery_close(struct delivery *delivery);

#endif
