/* The joint likelihood of two sketches. */
#ifndef CORE_JOINT_H
#define CORE_JOINT_H

#include <hllguard/overlap.h>

/* The registers by rank, according to how each compares with its fellow in the other sketch. */
struct joint {
    unsigned precision;
    uint32_t lower[2][HLG_RANKS], higher[2][HLG_RANKS]; /* of the first sketch, and the second */
    uint32_t equal[HLG_RANKS];
};

/* `overlap` comes in as a rough estimate, whose `high` is certainly too high. */
void hlg_joint_likelihood(const struct joint *joint, double deviations, hlg_overlap *overlap);

#endif
