/* The library against Redis's own time for the same work, libsodium and memcpy. */
#include "common/util/random.h"
#include "tests/bench/bench.h"

#include <hllguard/hllguard.h>

#include <math.h>
#include <sodium.h>
#include <string.h>
#include <time.h>

enum {
    ELEMENTS = 1 << 17,
    ELEMENT_SIZE = 16,
    PER_COMMAND = 1024,
    PASSES =
        8, /* so that our elements are in the cache, as those that a server has just read are */
    VALUES = 3,
    CALLS = 500,
    SCOPES = 1000000,
    ROUNDS = 40
};

static struct {
    struct client client;
    char texts[ELEMENTS][ELEMENT_SIZE + 1];
    hlg_bytes elements[ELEMENTS];
    hlg_sketch *sketch;
    hlg_keyed *keyed;
    hlg_scope *scopes[SCOPES];
    uint8_t values[VALUES][HLG_ENCODED_MAX], ascii[HLG_ENCODED_MAX];
    hlg_bytes dense[VALUES];
    uint64_t counts[2]; /* of one value and of the union, as we find them */
} work;

static double time_add(void *unused)
{
    const double start = monotonic_seconds();

    (void)unused;
    for (size_t i = 0; i < (size_t)PASSES * ELEMENTS; i += PER_COMMAND)
        hlg_sketch_add_many(work.sketch, work.elements + i % ELEMENTS, PER_COMMAND);
    return (monotonic_seconds() - start) / PASSES / ELEMENTS;
}

static double time_keyed_add(void *unused)
{
    const double start = monotonic_seconds();

    (void)unused;
    for (size_t i = 0, added; i < ELEMENTS; i += PER_COMMAND)
        CHECK(hlg_keyed_add_many(work.keyed, work.elements + i, PER_COMMAND, &added) == HLG_OK);
    return (monotonic_seconds() - start) / ELEMENTS;
}

static double time_one_keyed_add(void *unused)
{
    const double start = monotonic_seconds();

    (void)unused;
    for (size_t i = 0; i < ELEMENTS; i++)
        CHECK(hlg_keyed_add(work.keyed, work.elements[i].data, work.elements[i].size) == HLG_OK);
    return (monotonic_seconds() - start) / ELEMENTS;
}

/* All of them are live at once. A round is long, so it is timed by the CPU's clock. */
static double time_scopes(void *key)
{
    const clock_t start = clock();

    for (size_t i = 0; i < SCOPES; i++)
        CHECK(hlg_scope_new(&work.scopes[i], key, HLG_CANON_NONE, work.texts[i % ELEMENTS]) ==
              HLG_OK);

    const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    for (size_t i = 0; i < SCOPES; i++)
        hlg_scope_free(work.scopes[i]);
    return seconds / SCOPES;
}

static double time_siphash(void *unused)
{
    const uint8_t key[crypto_shorthash_KEYBYTES] = {1};
    uint8_t tag[crypto_shorthash_BYTES];
    const double start = monotonic_seconds();

    (void)unused;
    for (size_t i = 0; i < ELEMENTS; i++)
        crypto_shorthash_siphash24(tag, work.elements[i].data, work.elements[i].size, key);
    return (monotonic_seconds() - start) / ELEMENTS;
}

static double time_count(void *several)
{
    const double start = monotonic_seconds();

    for (size_t i = 0; i < CALLS; i++)
        CHECK((several
                   ? hlg_value_count_union(work.dense, VALUES, &work.counts[1])
                   : hlg_value_count(work.dense->data, work.dense->size, work.counts)) == HLG_OK);
    return (monotonic_seconds() - start) / CALLS;
}

static double time_ascii_fold(void *unused)
{
    const double start = monotonic_seconds();

    (void)unused;
    for (size_t i = 0; i < CALLS; i++)
        CHECK(hlg_sketch_merge_value(work.sketch, work.ascii, sizeof work.ascii) == HLG_OK);
    return (monotonic_seconds() - start) / CALLS;
}

/* Its speed turns on where the two buffers lie, so it is given the better of two good places. */
static double time_memcpy(void *staggered)
{
    static _Alignas(4096) uint8_t pages[2][5 * 4096];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;

    memcpy(pages[1], work.ascii, sizeof work.ascii);

    const double start = monotonic_seconds();
    for (size_t i = 0; i < CALLS; i++)
        copy(pages[0] + (staggered ? 2048 : 0), pages[1], sizeof work.ascii);
    return (monotonic_seconds() - start) / CALLS;
}

/* The seconds that the server has spent inside a command, by its own clock, since it was last
 * asked. */
static double server_seconds(const char *statistic)
{
    char line[200];

    CHECK(client_info(&work.client, "commandstats", statistic, line, sizeof line));
    client_queue(&work.client, "CONFIG RESETSTAT");

    const char *field = strstr(line, "usec=");
    CHECK(client_expect(&work.client, REDIS_REPLY_STATUS, "CONFIG") != NULL && field != NULL);
    return strtod(field + 5, NULL) * 1e-6;
}

static long long integer_reply(void)
{
    const redisReply *reply = client_expect(&work.client, REDIS_REPLY_INTEGER, "a command");

    if (reply == NULL)
        give_up(work.client.problem.text);
    return reply->integer;
}

static double time_pfadd(void *unused)
{
    const char *words[2 + PER_COMMAND] = {"PFADD", "added"};

    (void)unused;
    for (size_t first = 0; first < ELEMENTS; first += PER_COMMAND) {
        char *command;

        for (size_t i = 0; i < PER_COMMAND; i++)
            words[2 + i] = work.texts[first + i];

        const int size = redisFormatCommandArgv(&command, 2 + PER_COMMAND, words, NULL);
        CHECK(size > 0);
        client_queue_formatted(&work.client, command, (size_t)size);
        redisFreeCommand(command);
        integer_reply();
    }
    return server_seconds("cmdstat_pfadd") / ELEMENTS;
}

/* Each count starts with the cache marked stale. */
static double time_pfcount(void *keys)
{
    for (size_t i = 0; i < CALLS; i++) {
        client_queue(&work.client, "SETBIT v0 120 1");
        client_queue(&work.client, keys);
    }
    for (size_t i = 0; i < CALLS; i++) {
        integer_reply();
        CHECK((uint64_t)integer_reply() == work.counts[strstr(keys, "v2") != NULL]);
    }
    return server_seconds("cmdstat_pfcount") / CALLS;
}

static void prepare(void)
{
    uint64_t random = 1;
    size_t size;

    for (size_t i = 0; i < ELEMENTS; i++) {
        snprintf(work.texts[i], ELEMENT_SIZE + 1, "%016llx",
                 (unsigned long long)random_next(&random));
        work.elements[i] = (hlg_bytes){work.texts[i], ELEMENT_SIZE};
    }
    for (size_t i = 0; i < VALUES; i++) {
        hlg_sketch_clear(work.sketch);
        for (size_t n = 0; n < 1000000; n++)
            hlg_sketch_add_hash(work.sketch, random_next(&random));
        CHECK(hlg_sketch_encode(work.sketch, HLG_ENCODING_REDIS, work.values[i], HLG_ENCODED_MAX,
                                &size) == HLG_OK);
        work.dense[i] = (hlg_bytes){work.values[i], size};
        client_queue(&work.client, "SET v%d %b", (int)i, work.values[i], size);
        CHECK(client_expect(&work.client, REDIS_REPLY_STATUS, "SET") != NULL);
    }
    CHECK(hlg_sketch_encode(work.sketch, HLG_ENCODING_ASCII, work.ascii, sizeof work.ascii,
                            &size) == HLG_OK);
}

void bench_library(const struct server *server)
{
    struct rival adds[] = {
        {time_add}, {time_keyed_add}, {time_siphash}, {time_pfadd}, {time_one_keyed_add}};
    struct rival unions[] = {{time_count, "several"}, {time_pfcount, "PFCOUNT v0 v1 v2"}};
    /* A server has two ways to an uncached count, and is given the faster. */
    struct rival counts[] = {
        {time_count}, {time_pfcount, "PFCOUNT v0"}, {time_pfcount, "PFCOUNT v0 absent"}};
    struct rival folds[] = {{time_ascii_fold}, {time_memcpy}, {time_memcpy, "staggered"}};
    hlg_key *key;
    hlg_scope *scope;

    CHECK(client_open(&work.client, &server->endpoint) &&
          hlg_sketch_new(&work.sketch, HLG_REDIS_PRECISION) == HLG_OK &&
          hlg_key_generate(&key, HLG_PRF_SIPHASH24) == HLG_OK &&
          hlg_scope_new(&scope, key, HLG_CANON_NONE, "bench") == HLG_OK &&
          hlg_keyed_new(&work.keyed, scope) == HLG_OK);
    prepare();

    struct rival scopes = {time_scopes, key};
    contest(&scopes, 1, 3);
    contest(adds, 5, ROUNDS);
    contest(unions, 2, ROUNDS);
    contest(counts, 3, ROUNDS);
    contest(folds, 3, 10 * ROUNDS);
    report_ratio("add, 16 bytes", adds[0].best, "PFADD", adds[3].best, TIMES_FASTER, 4);
    report_ratio("keyed add", adds[1].best, "SipHash", adds[2].best, TIMES_SLOWER, 1.4);
    report_ratio("keyed add", adds[1].best, "PFADD", adds[3].best, TIMES_SLOWER, 1);
    report_ratio("one keyed add", adds[4].best, "SipHash", adds[2].best, TIMES_SLOWER, 1.6);
    report_ratio("new scope, of a million", scopes.best, "the limit", 3e-6, TIMES_SLOWER, 1);
    report_ratio("union of 3 dense", unions[0].best, "PFCOUNT", unions[1].best, TIMES_FASTER, 4);
    report_ratio("count of 1 dense", counts[0].best, "PFCOUNT",
                 fmin(counts[1].best, counts[2].best), TIMES_FASTER, 6);
    report_ratio("fold of ASCII dense", folds[0].best, "memcpy", fmin(folds[1].best, folds[2].best),
                 TIMES_SLOWER, 3);
    hlg_keyed_free(work.keyed);
    hlg_scope_free(scope);
    hlg_key_free(key);
    hlg_sketch_free(work.sketch);
    client_close(&work.client);
}
