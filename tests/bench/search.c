/* The whole of `inflate`, against the loop that one would write first. */
#include "attack/referee.h"
#include "tests/bench/bench.h"

#include <hllguard/murmur.h>

enum {
    TRIES = 1 << 26 /* the default */,
    NAIVE_TRIES = 1 << 19,
    ROUNDS = 12
};

struct search {
    const struct contestant *contestant;
    unsigned threads;
    uint64_t tries;
};

typedef int formatter(char *text, size_t size, unsigned number);

/* Each formats only what changes, which is the least that snprintf can be asked to do. */
static int format_uuid(char *text, size_t size, unsigned number)
{
    return snprintf(text, size, "123e4567-e89b-42d3-a456-4266%08x", number);
}

static int format_mask(char *text, size_t size, unsigned number)
{
    return snprintf(text, size, "user-%09u", number);
}

static int format_block(char *text, size_t size, unsigned number)
{
    return snprintf(text, size, "session-%08x", number);
}

static int format_mail(char *text, size_t size, unsigned number)
{
    return snprintf(text, size, "u%09u@example.org", number);
}

static int format_address(char *text, size_t size, unsigned number)
{
    return snprintf(text, size, "10.%u.%u.%u", number >> 16 & 255, number >> 8 & 255, number & 255);
}

static const struct contestant {
    const char *name, *shape;
    formatter *format;
    double target;
} contestants[] = {
    {"search, uuid4", "uuid4", format_uuid, 25},
    {"search, mask of 14", "mask:user-?d?d?d?d?d?d?d?d?d", format_mask, 25},
    {"search, mask of 16", "mask:session-?h?h?h?h?h?h?h?h", format_block, 25},
    {"search, mask with a suffix", "mask:u?d?d?d?d?d?d?d?d?d@example.org", format_mail, 25},
    {"search, IPv4", "ipv4:10.0.0.0/8", format_address, 10},
};

static double time_naive(void *context)
{
    const struct search *search = context;
    hlg_sketch *best;
    char text[64];

    CHECK(hlg_sketch_new(&best, HLG_REDIS_PRECISION) == HLG_OK);

    const double start = monotonic_seconds();
    for (unsigned number = 0; number < NAIVE_TRIES; number++)
        hlg_sketch_add(best, text, (size_t)search->contestant->format(text, sizeof text, number));
    hlg_sketch_free(best);
    return (monotonic_seconds() - start) / NAIVE_TRIES;
}

static bool discard(void *context, const struct parcel *parcel)
{
    (void)context, (void)parcel;
    return true;
}

static double time_inflate(void *context)
{
    const struct search *search = context;
    struct shape shape;
    struct effort effort;
    struct problem problem;
    const struct plan plan = {
        &shape, &redis_model, {UINT64_MAX, search->tries}, .threads = search->threads, .shards = 1};

    CHECK(shape_parse(&shape, search->contestant->shape, &problem));

    const double start = monotonic_seconds();
    CHECK(attack_run(&inflate_attack, &plan, &(struct target){.deliver = discard}, &effort,
                     &problem));

    return (monotonic_seconds() - start) / (double)effort.cost.hashes;
}

void bench_search(void)
{
    struct search searches[] = {{contestants, 1, TRIES},
                                {contestants, 1, 10 * (uint64_t)TRIES},
                                {contestants, 2, 10 * (uint64_t)TRIES}};
    struct rival scales[] = {
        {time_inflate, &searches[0]}, {time_inflate, &searches[1]}, {time_inflate, &searches[2]}};

    for (size_t i = 0; i < sizeof contestants / sizeof *contestants; i++) {
        struct search search = {&contestants[i], 1, TRIES};
        struct rival rivals[] = {{time_inflate, &search}, {time_naive, &search}};

        contest(rivals, 2, ROUNDS);
        report_ratio(contestants[i].name, rivals[0].best, "snprintf and hash", rivals[1].best,
                     TIMES_FASTER, contestants[i].target);
    }
    contest(scales, 3, ROUNDS / 2);
    report_ratio("search, 2 threads", scales[2].best, "1 thread", scales[1].best, TIMES_FASTER,
                 1.8);
    report_ratio("search, 10 x the tries", scales[1].best * 10 * TRIES, "a tenth",
                 scales[0].best * TRIES, TIMES_ABOUT, 10);
}
