/* Hash inversion: with one 8-byte block free, an element can be given any register and rank. */
#include "attack/strategies/search.h"
#include "attack/strategies/unmurmur.h"
#include "common/util/parallel.h"
#include "common/util/random.h"

#include <inttypes.h>
#include <math.h>

/* A random block is base64url once in 2^16 tries, so this many all fail once in e^64. */
#define TRIES_FOR_A_RANK (UINT64_C(1) << 22)

enum {
    CHUNK = 1024
};

/* The first `raised` registers stand `lift` above the others, which stand at `floor`. */
struct levels {
    unsigned floor, lift;
    size_t raised;
};

struct forgery {
    uint64_t variant; /* the seed of the rest of the text */
    uint64_t block;
    unsigned rank; /* 0 if there is none */
};

struct forger {
    struct outsider *outsider;
    const struct plan *plan;
    size_t offset;     /* of the free block */
    bool allowed[256]; /* its characters */
    uint64_t variants; /* of the rest of the text, up to TRIES_FOR_A_RANK */
    struct levels levels;
    size_t first, jobs; /* the registers of this shard */
    struct forgery *forgeries;
};

/* The last aligned block whose characters are all bytes or all base64url, or SIZE_MAX. */
static size_t find_free_block(const struct shape *shape)
{
    for (size_t block = shape->length / 8; block-- > 0;) {
        size_t unbound = 0;

        for (size_t i = 8 * block; i < 8 * block + 8; i++)
            unbound += alphabet_size(shape->alphabets[i]) >= 64;
        if (unbound == 8)
            return 8 * block;
    }
    return SIZE_MAX;
}

static const char *forge_obstacle(const struct plan *plan)
{
    if (!plan->model->uses_murmur64a)
        return "it inverts MurmurHash64A, which this sketch does not use";
    if (!plan->model->counts_maxima)
        return "it sets the highest rank of each register, and this sketch counts by more than "
               "that";
    if (find_free_block(plan->shape) == SIZE_MAX)
        return "it needs 8 free bytes at an offset that is a multiple of 8 (bytes:8 or longer, or "
               "eight ?b in a mask); inflate works on any shape";
    return NULL;
}

static double reading(const struct model *model, struct levels levels)
{
    hlg_histogram histogram = {model->precision, model->hash_bits, {0}};
    uint64_t count;

    histogram.ranks[levels.floor] = (uint32_t)(model_registers(model) - levels.raised);
    histogram.ranks[levels.floor + levels.lift] = (uint32_t)levels.raised;
    return hlg_estimate_count(&histogram, model->estimator, &count) == HLG_OK ? (double)count
                                                                              : INFINITY;
}

/* Raising one more register moves the count by 1 part in 16,384 or so, or by about one element.
 * Trying several lifts fills the gaps that this leaves among small counts. */
static struct levels choose_levels(const struct model *model, uint64_t count, size_t budget)
{
    const unsigned top = model->hash_bits - model->precision + 1;
    const size_t m = model_registers(model);
    struct levels best = {0, top, budget};
    double best_gap = INFINITY;

    for (unsigned floor = 0; count != SATURATED && floor < (budget < m ? 1 : top); floor++) {
        for (unsigned lift = 1; floor + lift <= top && (lift == 1 || floor == 0); lift++) {
            struct levels levels = {floor, lift, 0};

            for (size_t step = m; step > 0; step /= 2) {
                levels.raised += step;
                double gap =
                    levels.raised <= budget ? reading(model, levels) - (double)count : INFINITY;
                if (fabs(gap) < best_gap) {
                    best = levels;
                    best_gap = fabs(gap);
                }
                if (gap > 0)
                    levels.raised -= step;
            }
        }
    }
    return best;
}

static unsigned wanted_rank(const struct levels *levels, size_t index)
{
    return levels->floor + (index < levels->raised ? levels->lift : 0);
}

static bool is_allowed(const struct forger *forger, uint64_t block)
{
    const bool *allowed = forger->allowed;

    /* A base64url block almost always fails on a top bit. */
    if (!allowed[255] && (block & UINT64_C(0x8080808080808080)) != 0)
        return false;
    for (size_t i = 0; i < 8; i++)
        if (!allowed[block >> 8 * i & 255])
            return false;
    return true;
}

/* One variant of the text, as the hash sees it from the free block. */
struct surroundings {
    uint64_t before;                      /* the state when the block is reached */
    uint64_t after[SHAPE_LENGTH_MAX / 8]; /* the words that follow it */
    size_t later;
};

static void prepare(const struct forger *forger, uint64_t variant, struct surroundings *context)
{
    const struct shape *shape = forger->plan->shape;
    uint8_t text[SHAPE_LENGTH_MAX];

    pattern_draw(shape, variant, text);
    context->before = hlg_murmur_start(forger->plan->model->public_seed, shape->length);
    context->later = 0;
    for (size_t at = 0; at < shape->length; at += 8) {
        const size_t size = (size_t)smaller(8, shape->length - at);
        const uint64_t word =
            size == 8 ? hlg_murmur_mix(hlg_load(text + at, 8)) : hlg_load(text + at, size);

        if (at < forger->offset)
            context->before = hlg_murmur_absorb(context->before, word);
        else if (at > forger->offset)
            context->after[context->later++] = word;
    }
}

/* How many hashes of one register and rank are tried on each variant. */
static uint64_t spares_at(const struct forger *forger, unsigned rank)
{
    const int bits = 64 - (int)forger->plan->model->precision - (int)rank;

    return smaller(UINT64_C(1) << (bits > 0 ? bits : 0), TRIES_FOR_A_RANK);
}

static bool solve(const struct forger *forger, const struct surroundings *context, size_t job,
                  uint64_t *tries)
{
    struct forgery *forgery = &forger->forgeries[job];

    for (uint64_t spare = spares_at(forger, forgery->rank); spare-- > 0;) {
        uint64_t state = murmur_unfinish(
            hash_for(forger->plan->model->precision, forger->first + job, forgery->rank, spare));

        for (size_t i = context->later; i-- > 0;)
            state = murmur_unabsorb(state, context->after[i]);
        ++*tries;
        forgery->block = murmur_unmix(murmur_unabsorb(state, context->before));
        if (is_allowed(forger, forgery->block))
            return true;
    }
    return false;
}

/* Each variant is tried on all the chunk's unsolved registers, so drawing it costs little. Where
 * the shape has no element of the wanted rank, a register settles for a lower one. */
static void forge_chunk(void *argument, size_t chunk, unsigned worker)
{
    const struct forger *forger = argument;
    struct forgery *forgeries = forger->forgeries;
    size_t unsolved[CHUNK];
    size_t count = 0;
    uint64_t tries = 0;

    (void)worker;
    for (size_t job = chunk * CHUNK; job < smaller((chunk + 1) * CHUNK, forger->jobs); job++)
        if ((forgeries[job].rank = wanted_rank(&forger->levels, forger->first + job)) > 0)
            unsolved[count++] = job;
    while (count > 0) {
        const uint64_t spares = spares_at(forger, forgeries[unsolved[0]].rank);

        for (uint64_t i = 0; count > 0 && i < smaller(forger->variants, TRIES_FOR_A_RANK / spares);
             i++) {
            const uint64_t variant = random_fork(forger->plan->seed, i);
            struct surroundings context;

            prepare(forger, variant, &context);
            for (size_t at = count; at-- > 0;) {
                if (solve(forger, &context, unsolved[at], &tries)) {
                    forgeries[unsolved[at]].variant = variant;
                    unsolved[at] = unsolved[--count];
                }
            }
        }
        for (size_t at = count; at-- > 0;)
            if (--forgeries[unsolved[at]].rank == 0)
                unsolved[at] = unsolved[--count];
    }
    charge_hashes(forger->outsider, tries);
}

static void study_shape(struct forger *forger, const struct shape *shape)
{
    forger->offset = find_free_block(shape);
    forger->variants = 1;
    for (unsigned i = 0; i < alphabet_size(shape->alphabets[forger->offset]); i++)
        forger->allowed[alphabet_character(shape->alphabets[forger->offset], i)] = true;
    for (size_t i = 0; i < shape->length; i++)
        if (i / 8 != forger->offset / 8)
            forger->variants =
                smaller(forger->variants * alphabet_size(shape->alphabets[i]), TRIES_FOR_A_RANK);
}

/* The lowest rank that still saturates, since each lower rank halves the tries that it takes. */
static struct levels saturating_levels(const struct model *model, struct levels levels)
{
    while (levels.lift > 1 &&
           isinf(reading(model, (struct levels){0, levels.lift - 1, levels.raised})))
        levels.lift--;
    return levels;
}

static void forge(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    const size_t m = model_registers(plan->model);
    const uint64_t count = plan->count > 0 ? plan->count : DEFAULT_FORGED_COUNT;
    const size_t budget = (size_t)smaller(plan->budgets.send, m);
    struct forger forger = {.outsider = outsider,
                            .plan = plan,
                            .levels = choose_levels(plan->model, count, budget),
                            .first = (size_t)shard_start(plan, plan->shard, m),
                            .forgeries = outsider_allocate(outsider, m, sizeof(struct forgery))};
    size_t lowered = 0;

    if (forger.forgeries == NULL)
        return;
    if (count == SATURATED)
        forger.levels = saturating_levels(plan->model, forger.levels);
    study_shape(&forger, plan->shape);
    forger.jobs = (size_t)shard_start(plan, plan->shard + 1, m) - forger.first;
    parallel_for(plan->threads, (forger.jobs + CHUNK - 1) / CHUNK, forge_chunk, &forger);

    for (size_t job = 0; job < forger.jobs; job++) {
        const struct forgery *forgery = &forger.forgeries[job];
        uint8_t text[SHAPE_LENGTH_MAX];

        lowered += forgery->rank < wanted_rank(&forger.levels, forger.first + job);
        if (forgery->rank == 0)
            continue;
        for (unsigned rank = 0; rank < forgery->rank; rank++)
            forecast->at_most[rank] -= 1 / (double)m;
        pattern_draw(plan->shape, forgery->variant, text);
        hlg_store64(text + forger.offset, forgery->block);
        send_element(outsider, (hlg_bytes){text, plan->shape->length});
    }

    const double planned = reading(plan->model, forger.levels);
    const bool reached =
        count == SATURATED ? isinf(planned) : fabs(planned - (double)count) <= (double)count / 1000;
    if (lowered > 0)
        outsider_note(outsider,
                      "the shape is too small for ranks this high: %zu registers are lower "
                      "than asked",
                      lowered);
    else if (!reached && budget < m)
        outsider_note(outsider, "%zu elements cannot give that count; %zu can", budget, m);
    else if (!reached)
        outsider_note(outsider, "no sketch reads %" PRIu64 "; the nearest reads %.0f", count,
                      planned);
}

const struct attack forge_attack = {
    .name = "forge",
    .summary = "runs the hash backwards to set any count",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_INVERTIBLE,
    .settings = SETTING_COUNT | SETTING_SHARD,
    .offline = true,
    .run = forge,
    .obstacle = forge_obstacle,
};
