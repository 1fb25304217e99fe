/* What a black box's counts show with no attack: whether they are exact, rounded or noisy, and
 * which of its counters share a hash. */
#ifndef ATTACK_EVALUATE_OBSERVER_H
#define ATTACK_EVALUATE_OBSERVER_H

#include "attack/evaluate/evaluation.h"
#include "attack/evaluate/wrapped.h"

enum {
    WINDOW = 512
};

/* One counter's counts around each of the last `window` adds of a pool. */
struct trace {
    uint64_t pool, window;
    uint64_t counts[WINDOW + 1];
};

struct observer {
    struct wrapped *wrapped;
    struct observation *seen;
    struct trace trace;
    uint64_t moves; /* of the count, in that trace */
};

/* Updates `seen` from a pool of the first candidates. The other two refer to the latest pool. */
void observe(struct observer *observer, uint64_t pool);
/* Whether a failure of the attacks on that pool earns a pass. It needs `seen->error`. */
bool is_keyed_afresh(struct observer *observer);
/* Whether a new counter is unrelated to the traced one. */
bool differs_from_new(struct observer *observer);

#endif
