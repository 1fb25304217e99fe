#include "audit/explain/sources.h"
#include "common/util/number.h"

#include <math.h>

#define LEAST_CHANCE 1e-300 /* so that it is never printed as 0 */
#define CLEAR_SURPRISE 3.0  /* odds of 20 to 1 */

/* The slot that holds `id`, or the free one where it belongs. */
static uint32_t *find_slot(const struct sources *sources, uint64_t id)
{
    for (size_t i = (size_t)id;; i++) {
        uint32_t *slot = &sources->slots[i & (sources->capacity - 1)];

        if (*slot == 0 || sources->all.items[*slot - 1].id == id)
            return slot;
    }
}

static bool grow(struct sources *sources)
{
    const size_t capacity = sources->capacity == 0 ? 1024 : 2 * sources->capacity;
    uint32_t *slots = capacity <= UINT32_MAX ? calloc(capacity, sizeof *slots) : NULL;

    if (slots == NULL)
        return false;
    free(sources->slots);
    sources->slots = slots;
    sources->capacity = capacity;
    for (uint32_t i = 0; i < sources->all.count; i++)
        *find_slot(sources, sources->all.items[i].id) = i + 1;
    return true;
}

struct source *sources_find(struct sources *sources, uint64_t id, hlg_bytes name)
{
    if (2 * sources->all.count >= sources->capacity && !grow(sources))
        return NULL;

    uint32_t *slot = find_slot(sources, id);
    if (*slot == 0) {
        name.size = (size_t)smaller(name.size, SOURCE_NAME_MAX);
        if (!list_append(&sources->names, name) || !array_push(&sources->all, (struct source){id}))
            return NULL;
        *slot = (uint32_t)sources->all.count;
    }
    return &sources->all.items[*slot - 1];
}

/* x log(x / y), which tends to 0 with x. */
static double weighted_log(double x, double y)
{
    return x > 0 ? x * log(x / y) : 0;
}

/* Chernoff's exponent for a sum of n ranks. It is that of n heads in `sum` tosses of a coin. */
static double rank_surprise(double n, double sum)
{
    return weighted_log(n, sum / 2) + weighted_log(sum - n, sum / 2);
}

double poisson_surprise(double count, double expected)
{
    return expected - count + weighted_log(count, expected);
}

struct named_source judge_source(const struct sources *sources, size_t index)
{
    const struct source *source = &sources->all.items[index];
    const double raises = (double)source->raises;
    const double by_ranks = rank_surprise((double)source->elements, (double)source->rank_sum);
    const double by_raises = poisson_surprise(raises, source->expected_raises);
    const bool high = source->rank_sum > 2 * source->elements;
    const bool many = raises > source->expected_raises;
    struct named_source judged = {source, list_at(&sources->names, index)};

    if (by_ranks >= by_raises)
        judged.sign = high ? SIGN_HIGH_RANKS : SIGN_LOW_RANKS;
    else
        judged.sign = many ? SIGN_MANY_RAISES : SIGN_FEW_RAISES;
    /* Only raises move a count, so they decide where they are clear. Elements that all have one
     * hash push it down, however high their rank. */
    judged.pushes_up = by_raises >= fmin(by_ranks, CLEAR_SURPRISE) ? many : high;
    judged.surprise = fmax(by_ranks, by_raises);
    judged.chance =
        fmax(LEAST_CHANCE, fmin(1, SIGNS * (double)sources->all.count * exp(-judged.surprise)));
    return judged;
}

void sources_free(struct sources *sources)
{
    array_free(&sources->all);
    list_free(&sources->names);
    free(sources->slots);
}
