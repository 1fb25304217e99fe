/* The functions of a CPC sketch, for a model of any precision. */
#ifndef ATTACK_MODELS_CPC_H
#define ATTACK_MODELS_CPC_H

#include "attack/models/model.h"

struct cpc {
    double estimate;
    uint64_t covered; /* how many of the 2^64 hashes would now change nothing */
    uint64_t rows[];  /* bit k stands for rank k + 1 */
};

#define CPC_STATE_SIZE(precision) (sizeof(struct cpc) + (sizeof(uint64_t) << (precision)))

bool cpc_would_change(const struct model *model, const void *state, uint64_t hash);
bool cpc_add(const struct model *model, void *state, uint64_t hash);
uint64_t cpc_count(const struct model *model, const void *state);

#endif
