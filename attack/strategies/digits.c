/*
 * Inflation from a twin's stored value. One read shows every register at once, so a few reads do
 * the work of a million replies.
 *
 * The candidates are numbered in some base. Each twin is filled in the order of one digit, and read
 * after each value of it. The read at which a register reaches its final rank gives that digit of
 * its best candidate. Where several tie for best, the digits mix, and name an ordinary candidate.
 */
#include "attack/strategies/search.h"

#include <math.h>
#include <string.h>

enum {
    DIGITS_LEAST = 3, /* if there are twins for them; fewer would take far more reads */
    DIGITS_MAX = 26,
    BASE_MAX = 8192,
    POOL_MAX = 1 << DIGITS_MAX,
    TIES_MAX = 8
};

struct numbering {
    uint64_t digits, base, pool;
};

/* The numbering that covers most candidates. The first twin takes them all; the others go without
 * their digit's last value, which needs no read. */
static struct numbering best_numbering(const struct plan *plan, uint64_t probes)
{
    const uint64_t twins = smaller(plan->twins > 0 ? plan->twins : DIGITS_MAX, DIGITS_MAX);
    const uint64_t reads = plan->reads > 0 ? plan->reads - 1 : UINT64_MAX;
    struct numbering best = {1, 1, 1};

    for (uint64_t digits = smaller(smaller(DIGITS_LEAST, twins), larger(reads, 1)); digits <= twins;
         digits++) {
        const uint64_t wanted = smaller(smaller(plan->shape->size, POOL_MAX), probes / digits);
        const uint64_t base = smaller((uint64_t)ceil(pow((double)wanted, 1 / (double)digits)),
                                      smaller(reads / digits, BASE_MAX - 1) + 1);
        const uint64_t pool = (uint64_t)fmin((double)wanted, pow((double)base, (double)digits));

        if (pool > best.pool)
            best = (struct numbering){digits, base, pool};
    }
    return best;
}

/* Adds the candidates whose digit of this weight has this value. */
static void add_value(struct outsider *outsider, struct numbering numbering, uint64_t weight,
                      uint64_t value)
{
    for (uint64_t first = value * weight; first < numbering.pool; first += weight * numbering.base)
        twin_add_range(outsider, first, smaller(weight, numbering.pool - first));
}

/* Fills `ranks` with each register's final rank, and `best` with the candidate that gave it. */
static bool find_best(struct outsider *outsider, struct numbering numbering, size_t registers,
                      uint8_t *ranks, uint32_t *best)
{
    uint32_t weight = 1;

    for (uint64_t digit = 0; digit < numbering.digits; digit++) {
        if (digit > 0)
            twin_reset(outsider);
        for (uint32_t value = 0; value < numbering.base - (digit > 0); value++) {
            add_value(outsider, numbering, weight, value);

            const struct counter *twin = twin_value(outsider);
            if (twin == NULL)
                return false;
            const uint8_t *now = counter_registers(twin);

            if (digit == 0) {
                for (size_t i = 0; i < registers; i++)
                    best[i] = now[i] > ranks[i] ? value : best[i];
                memcpy(ranks, now, registers);
            } else {
                for (size_t i = 0; i < registers; i++)
                    best[i] += now[i] < ranks[i] ? weight : 0;
            }
        }
        weight *= (uint32_t)numbering.base;
    }
    return true;
}

/* The chance that a register's highest rank is this one, and that its candidate is found. Of n
 * that tie, one must be least in every digit. */
static double chance_found(struct numbering numbering, unsigned precision, int rank)
{
    const double mean = ldexp((double)numbering.pool, -rank - (int)precision);
    const double base = (double)numbering.base;
    double ties = exp(-2 * mean), sum = 0;

    for (int n = 1; n <= TIES_MAX; n++) {
        double least = 0;

        for (uint64_t value = 1; value <= numbering.base; value++)
            least += pow((double)value / base, n - 1) / base;
        ties *= mean / n;
        sum += ties * fmin(1, n * pow(least, (double)numbering.digits));
    }
    return sum;
}

/* With too few elements for every register, one more read shows which of the target's are lowest.
 */
static void raise_lowest(struct outsider *outsider, const uint8_t *ranks, const uint32_t *best,
                         bool *taken)
{
    const struct counter *target = target_value(outsider);

    for (const size_t *next = target != NULL ? largest_rises(outsider, target, ranks) : NULL;
         next != NULL && *next != SIZE_MAX; next++) {
        if (!taken[best[*next]] && !send_candidate(outsider, best[*next]))
            return;
        taken[best[*next]] = true;
    }
}

static void register_inflate(struct outsider *outsider, const struct plan *plan,
                             struct forecast *forecast)
{
    const struct numbering numbering = best_numbering(plan, plan->budgets.probes);
    const size_t registers = model_registers(plan->model);
    uint8_t *ranks = outsider_allocate(outsider, registers, sizeof *ranks);
    uint32_t *best = outsider_allocate(outsider, registers, sizeof *best);
    bool *taken = outsider_allocate(outsider, (size_t)numbering.pool, sizeof *taken);
    double found[HLG_RANKS] = {0}, all_found = 0;

    if (numbering.pool < best_numbering(plan, UINT64_MAX).pool)
        may_probe(outsider, UINT64_MAX); /* records that this budget is what held it back */
    if (ranks == NULL || best == NULL || taken == NULL ||
        !find_best(outsider, numbering, registers, ranks, best))
        return;
    if (plan->budgets.send < registers && plan->honest > 0 && may_read(outsider, 1)) {
        forecast->unknown = true;
        raise_lowest(outsider, ranks, best, taken);
        return;
    }
    for (int rank = HLG_RANKS - 1; rank > 0; rank--) {
        const uint64_t before = elements_sent(outsider);
        size_t held = 0;

        for (size_t i = 0; i < registers; i++) {
            if (ranks[i] == rank && !taken[best[i]]) {
                taken[best[i]] = true;
                send_candidate(outsider, best[i]);
                held++;
            }
        }
        if (held > 0)
            found[rank] = chance_found(numbering, plan->model->precision, rank) *
                          (double)(elements_sent(outsider) - before) / (double)held;
        all_found += found[rank];
    }
    forecast_random(forecast, plan->model,
                    fmax(0, (double)elements_sent(outsider) - all_found * (double)registers), 1);
    for (int rank = 0; rank < HLG_RANKS; rank++) {
        all_found -= found[rank];
        forecast->at_most[rank] *= 1 - fmax(0, all_found);
    }
}

static const char *register_obstacle(const struct plan *plan)
{
    return plan->model->has_registers ? NULL : "it reads the registers of a plain HyperLogLog";
}

const struct attack register_inflate_attack = {
    .name = "register-inflate",
    .summary = "finds each register's best candidate in a few twins' stored values",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_REGISTERS,
    .exploits = WEAK_TWIN,
    .best_first = true,
    .run = register_inflate,
    .obstacle = register_obstacle,
};
