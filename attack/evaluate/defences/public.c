#include "attack/evaluate/defences.h"

const struct defence public_defence = {
    .name = "public",
    .summary = "the sketch as shipped, with its public hash and seed",
    .label = 0,
    .weaknesses = WEAK_KNOWN_HASH | WEAK_INVERTIBLE | WEAK_COLLISIONS | WEAK_TWIN | WEAK_SPELLING,
};
