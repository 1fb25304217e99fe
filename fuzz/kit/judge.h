/* Calls the user's hooks, and judges each answer against the reference decoder. */
#ifndef FUZZ_KIT_JUDGE_H
#define FUZZ_KIT_JUDGE_H

#include "fuzz/fuzz.h"

#include <hllguard/fuzz.h>

/* A hook that the glue does not define is NULL. */
#pragma weak decoder_add
#pragma weak decoder_merge

/* A value, as the reference decoder reads it. */
struct operand {
    hlg_bytes bytes;
    hlg_verdict verdict;
    unsigned form;                     /* READS_REDIS, READS_ASCII, or both if it is neither */
    uint8_t registers[REGISTER_COUNT]; /* if it is valid or irregular */
};

static inline bool is_judged_at_all(void)
{
    return (decoder_reads & CRASHES_ONLY) == 0;
}

/* Says which hooks were linked, since a misspelt one would go unnoticed. */
void announce_hooks(void);

void read_operand(struct operand *operand, hlg_bytes bytes);
void judge_decode(const struct operand *value);

/* Each returns whether there is a result to go on with. Its bytes last until the next write. */
bool judge_add(const struct operand *value, hlg_bytes element, struct operand *result);
bool judge_merge(const struct operand *value, const struct operand *other, struct operand *result);

#endif
