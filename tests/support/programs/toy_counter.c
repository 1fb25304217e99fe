/*
 * A counter for `evaluate --counter`: toy_counter KEYING PRECISION DIGITS NOISE
 *
 * KEYING says what chooses its hash: fixed, process, name, new, or few for one of three at random.
 * With index, each new counter chooses only which register an element goes to, and not its rank.
 * With rank, it is the other way round.
 * Counts are rounded to DIGITS figures. NOISE is their relative error, drawn at every count; if it
 * is negative, once for each counter.
 */
#include "attack/models/model.h"
#include "common/util/random.h"

#include <hllguard/murmur.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t seed_for(const char *keying, const char *name, uint64_t *random)
{
    if (strcmp(keying, "process") == 0)
        return (uint64_t)getpid();
    if (strcmp(keying, "name") == 0)
        return hlg_murmur64a(name, strlen(name), 1);
    if (strcmp(keying, "few") == 0)
        return random_next(random) % 3;
    return strcmp(keying, "fixed") == 0 ? 0 : random_next(random);
}

int main(int count, char **words)
{
    struct model model = redis_model;
    struct counter counter;
    uint64_t random = 1, seed = 0;
    double drawn = 0;
    char line[4096];

    if (count != 5)
        return 2;
    model.precision = (unsigned)strtoul(words[2], NULL, 10);

    const int digits = (int)strtol(words[3], NULL, 10);
    const double noise = strtod(words[4], NULL);
    const uint64_t index_bits = (UINT64_C(1) << model.precision) - 1;
    const uint64_t keyed_bits = strcmp(words[1], "index") == 0  ? index_bits
                                : strcmp(words[1], "rank") == 0 ? ~index_bits
                                                                : UINT64_MAX;
    if (!counter_open(&counter, &model))
        return 3;
    while (fgets(line, sizeof line, stdin) != NULL) {
        if (*line == 'n' || (*line == 'c' && noise > 0))
            drawn = noise * sqrt(12) * (random_fraction(&random) - 0.5);
        if (*line == 'n') {
            counter_clear(&counter);
            seed = seed_for(words[1], line, &random);
        } else if (*line == 'a') {
            const uint64_t plain = hlg_murmur64a(line, strlen(line), 0);
            uint64_t hash = plain ^ random_fork(seed, 0);

            counter_add(&counter, (random_next(&hash) & keyed_bits) | (plain & ~keyed_bits));
        } else {
            printf("%.*g\n", digits, (double)counter_count(&counter) * (1 + drawn));
            fflush(stdout);
        }
    }
    counter_close(&counter);
    return 0;
}
