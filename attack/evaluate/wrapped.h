/*
 * The counter that the user's command wraps, which is known only by `new`, `add` and `count`.
 *
 * It is also a model, so that the referee can give it to a strategy as a twin. The model has no
 * hash: it is given the numbers of candidates. The child has one counter at a time. Strategies that
 * add the candidates in order can share one `record` of its counts, in place of asking again.
 */
#ifndef ATTACK_EVALUATE_WRAPPED_H
#define ATTACK_EVALUATE_WRAPPED_H

#include "attack/drivers/dialogue.h"
#include "attack/models/model.h"
#include "attack/shapes/shape.h"

/* After a failure, which `dialogue.problem` describes, adds are dropped and counts are 0. */
struct wrapped {
    struct model model;
    struct dialogue dialogue;
    struct cursor cursor;
    uint64_t names; /* that have been used */
    uint64_t adds, reads;
    const uint64_t *record; /* if not NULL, the twin's count after each candidate, in order */
};

extern const struct model wrapped_model; /* its description, without a child */

/* Takes a zeroed struct, or one whose dialogue was stopped. dialogue_stop follows either way. */
void wrapped_start(struct wrapped *wrapped, const char *command, unsigned patience,
                   const struct shape *shape);

/* `name` is a number; ++wrapped->names gives one that has not been used. */
void wrapped_new(struct wrapped *wrapped, uint64_t name);
void wrapped_add(struct wrapped *wrapped, hlg_bytes element);
uint64_t wrapped_count(struct wrapped *wrapped);

static inline bool wrapped_failed(const struct wrapped *wrapped)
{
    return wrapped->dialogue.problem.cause != CAUSE_NONE;
}

#endif
