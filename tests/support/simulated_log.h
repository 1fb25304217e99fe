/* A log of honest sources of very uneven sizes, and an outsider's elements after them. */
#ifndef TESTS_SUPPORT_SIMULATED_LOG_H
#define TESTS_SUPPORT_SIMULATED_LOG_H

#include "audit/explain/explain.h"
#include "tests/support/trial.h"

enum {
    HONEST_SOURCES = 10000,
    HONEST_ELEMENTS = 100000
};

/* Opens the replay, and fills it. Each source has one element, and the rest fall to source k with a
 * chance of about 1/k. The seed gives the elements and the fresh key. If `trial` is not NULL, its
 * counter gets the elements too. */
void replay_honest_log(struct replay *replay, uint64_t seed, struct trial *trial);

/* Adds what the trial sent, `each` elements from one source and then from the next. The recount is
 * under the shape's canonical form. Returns the number of those sources. */
size_t replay_attack(struct replay *replay, const struct trial *trial, size_t each);

/* The caller frees the explanation. */
struct explanation explained(const struct replay *replay, double false_alarm_rate);
size_t honest_sources_named(const struct explanation *explanation);

#endif
