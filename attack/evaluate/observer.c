#include "attack/evaluate/observer.h"
#include "common/util/number.h"

#include <math.h>

enum {
    FEWEST_MOVES = 8,
    TWINS_COMPARED = 8,
    CHANCE_DEVIATIONS = 6,
    SMALLEST_POOL = 128,
    REREADS = 8
};

/* A sketch with the relative error e changes at about one add in 2 n e^2, or more often. A count
 * that moves at under a third of that rate hides some changes. */
#define FEWEST_VISIBLE_CHANGES 0.15
#define ALIKE_ABOVE 0.9
/* In a small pool, even unrelated counters all move more at the start of the window. */
#define LIKENESS_OF_SLOWING 0.03

static void take_trace(struct wrapped *wrapped, uint64_t name, uint64_t pool, struct trace *trace)
{
    *trace = (struct trace){pool, smaller(WINDOW, pool / 2)};
    wrapped_new(wrapped, name);
    for (uint64_t added = 1; added <= pool; added++) {
        wrapped_add(wrapped, cursor_at(&wrapped->cursor, added - 1));
        if (added + trace->window >= pool)
            trace->counts[added + trace->window - pool] = wrapped_count(wrapped);
    }
}

enum likeness {
    UNCLEAR,
    UNRELATED,
    ALIKE
};

/* How far two counters move at the same adds; NaN if they move too seldom to be told apart. */
static double correlation_of(const struct trace *first, const struct trace *second)
{
    const double n = (double)first->window;
    double a = 0, b = 0, both = 0;

    for (size_t i = 0; i < first->window; i++) {
        const bool first_moved = first->counts[i + 1] != first->counts[i];
        const bool second_moved = second->counts[i + 1] != second->counts[i];

        a += first_moved;
        b += second_moved;
        both += first_moved && second_moved;
    }
    const double correlation = (n * both - a * b) / sqrt(a * b * (n - a) * (n - b));

    return correlation > ALIKE_ABOVE || fmin(a, b) >= FEWEST_MOVES ? correlation : NAN;
}

static enum likeness compare_with_new(struct observer *observer, uint64_t name)
{
    struct trace other;

    take_trace(observer->wrapped, name, observer->trace.pool, &other);

    const double correlation = correlation_of(&observer->trace, &other);
    return correlation > ALIKE_ABOVE ? ALIKE : fabs(correlation) < 0.2 ? UNRELATED : UNCLEAR;
}

static enum sharing compare_twins(struct observer *observer)
{
    const uint64_t name = observer->wrapped->names;
    const enum likeness other = compare_with_new(observer, ++observer->wrapped->names);

    if (other != UNRELATED)
        return other == ALIKE ? SHARING_ALL : SHARING_UNKNOWN;

    const enum likeness namesake = compare_with_new(observer, name);
    return namesake == ALIKE       ? SHARING_NAME
           : namesake == UNRELATED ? SHARING_NONE
                                   : SHARING_UNKNOWN;
}

/* Two counters may differ by luck, if each takes one of a few keys. If a key changes only part of
 * the hash, each pair is a little alike, and that shows in the sum over all pairs. */
static bool twins_are_alike(struct wrapped *wrapped, const struct trace *first, double allowance)
{
    struct trace traces[TWINS_COMPARED] = {*first};
    double sum = 0, pairs = 0;

    for (size_t i = 1; i < TWINS_COMPARED; i++) {
        take_trace(wrapped, ++wrapped->names, first->pool, &traces[i]);
        for (size_t j = 0; j < i; j++) {
            const double correlation = correlation_of(&traces[i], &traces[j]);

            if (correlation > ALIKE_ABOVE)
                return true;
            sum += isnan(correlation) ? 0 : correlation - allowance;
            pairs++;
        }
    }
    return sum > CHANCE_DEVIATIONS * sqrt(pairs / (double)first->window);
}

static uint64_t moves_in(const struct trace *trace)
{
    uint64_t moves = 0;

    for (size_t i = 0; i < trace->window; i++)
        moves += trace->counts[i + 1] != trace->counts[i];
    return moves;
}

/* A shared choice of registers shows only while some are empty. So the pool is halved until one add
 * in three moves the count. A sketch that is too small for that stays unclear. */
static enum likeness compare_many_twins(struct observer *observer)
{
    struct wrapped *wrapped = observer->wrapped;
    struct trace trace = observer->trace;

    if (twins_are_alike(wrapped, &trace, 0))
        return ALIKE;
    while (trace.pool / 2 >= SMALLEST_POOL) {
        take_trace(wrapped, ++wrapped->names, trace.pool / 2, &trace);
        if (twins_are_alike(wrapped, &trace, LIKENESS_OF_SLOWING))
            return ALIKE;
        if (3 * moves_in(&trace) >= trace.window)
            return UNRELATED;
    }
    return UNCLEAR;
}

void observe(struct observer *observer, uint64_t pool)
{
    struct observation *seen = observer->seen;
    struct wrapped *wrapped = observer->wrapped;
    const uint64_t *counts = observer->trace.counts;
    uint64_t falls = 0, unit = 0;

    take_trace(wrapped, ++wrapped->names, pool, &observer->trace);

    const uint64_t window = observer->trace.window, last = counts[window];
    seen->pool = pool;
    seen->exact = true;
    observer->moves = moves_in(&observer->trace);
    for (size_t i = 0; i <= window; i++) {
        seen->exact &= counts[i] == pool - window + i;
        falls += i > 0 && counts[i] < counts[i - 1];
        unit = greatest_divisor(unit, counts[i]);
    }
    seen->rounded |= unit > 1 && observer->moves >= (unit % 10 == 0 ? 2 : FEWEST_MOVES);
    seen->noisy = falls > 2 + observer->moves / 8;
    for (uint64_t i = 0; i < REREADS; i++) { /* a repeated element changes no sketch */
        wrapped_add(wrapped, cursor_at(&wrapped->cursor, i % pool));
        seen->noisy |= wrapped_count(wrapped) != last;
    }
    seen->exact &= !seen->noisy;

    /* A small sketch moves too seldom in a large pool, and what a smaller one showed still stands.
     */
    const enum sharing sharing =
        seen->noisy || seen->exact ? SHARING_UNKNOWN : compare_twins(observer);
    if (sharing != SHARING_UNKNOWN && seen->sharing != SHARING_SOME)
        seen->sharing = sharing;

    wrapped_new(wrapped, ++wrapped->names);
    const uint64_t empty = wrapped_count(wrapped);
    if (!wrapped_failed(wrapped) && empty >= last)
        problem_set(&wrapped->dialogue.problem, CAUSE_INCOMPLETE,
                    "the counter reads %s after %s adds, and %s after new; check that its command "
                    "obeys both",
                    grouped(last).text, grouped(pool).text, grouped(empty).text);
}

/* Three adds in four must be silent, or a shared hash would give the attacks too little to use. */
bool is_keyed_afresh(struct observer *observer)
{
    struct observation *seen = observer->seen;
    const double rate = (double)observer->moves / (double)observer->trace.window;

    if (seen->exact || seen->noisy || rate > 0.25 || observer->moves < FEWEST_MOVES ||
        seen->error.at == 0 || (seen->sharing != SHARING_NONE && seen->sharing != SHARING_NAME))
        return false;
    seen->rounded |= rate * (double)seen->pool * pow(seen->error.deviation / seen->error.mean, 2) <
                     FEWEST_VISIBLE_CHANGES;
    if (seen->rounded || seen->bent_once)
        return false;

    const enum likeness likeness = compare_many_twins(observer);
    if (likeness == ALIKE)
        seen->sharing = SHARING_SOME;
    return likeness == UNRELATED;
}

bool differs_from_new(struct observer *observer)
{
    return compare_with_new(observer, ++observer->wrapped->names) == UNRELATED;
}
