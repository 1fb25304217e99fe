/* Runs one attack on an undefended counter, and keeps what it sends. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "attack/referee.h"
#include "tests/support/check.h"

struct trial {
    struct shape shape;
    struct plan plan;

    struct counter counter;
    struct list sent;
    struct effort effort;
    struct problem problem;
};

/* With no limit on any budget but the tries. `shape` may be NULL. */
struct trial *trial_new(const struct model *model, const char *shape);
/* Redis's model, unless the attack cannot touch it. */
const struct model *model_for(const struct attack *attack);
void trial_free(struct trial *trial);

/* Returns the failure, if any. */
const char *trial_attempt(struct trial *trial, const struct attack *attack);

/* Returns the count. Fails unless the run succeeds and its elements are all different. */
uint64_t trial_run(struct trial *trial, const struct attack *attack);

void assert_same_lists(const struct list *first, const struct list *second);

#endif
