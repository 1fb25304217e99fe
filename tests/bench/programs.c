/* Whole programs: count against wc, and audit against redis-benchmark. */
#include "attack/models/simulate.h"
#include "common/util/random.h"
#include "tests/bench/bench.h"

#include <hllguard/value.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LINES = 10000000,
    KEYS = 100000
};

double time_program(void *context)
{
    const char *const *words = context;
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0) == 0);

    const double start = monotonic_seconds();
    if (posix_spawnp(&child, *words, &actions, NULL, (char *const *)words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        give_up(*words);
    posix_spawn_file_actions_destroy(&actions);
    return monotonic_seconds() - start;
}

/* By time(1), because a child of ours would be charged with our own memory. */
double peak_kilobytes(const char *const *words, const char *folder)
{
    char path[256], line[32];
    const char *timed[16] = {"time", "-f", "%M", "-o", path};

    snprintf(path, sizeof path, "%s/peak", folder);
    for (size_t i = 0; words[i] != NULL; i++)
        timed[5 + i] = words[i];
    time_program(timed);

    FILE *file = fopen(path, "r");
    CHECK(file != NULL && fgets(line, sizeof line, file) != NULL && fclose(file) == 0);
    unlink(path);
    return strtod(line, NULL);
}

/* user:0 to user:9999999, shuffled, so that a line's length cannot be predicted. */
static void write_lines(const char *path, const char *tenth_path)
{
    uint32_t *order = calloc(LINES, sizeof *order);
    FILE *all = fopen(path, "w"), *tenth = fopen(tenth_path, "w");
    uint64_t random = 1;

    CHECK(order != NULL && all != NULL && tenth != NULL);
    for (uint32_t i = 0; i < LINES; i++) {
        const size_t other = (size_t)(random_next(&random) % (i + 1));

        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < LINES + LINES / 10; i++)
        fprintf(i < LINES ? all : tenth, "user:%u\n", order[i % LINES]);
    CHECK(fclose(all) == 0 && fclose(tenth) == 0);
    free(order);
}

void bench_count(const char *hllguard, const char *folder)
{
    char path[256], tenth[256];
    const char *words[][6] = {{hllguard, "count", path, "--threads", "1"},
                              {"wc", "-l", path},
                              {hllguard, "count", path, "--threads", "2"},
                              {hllguard, "count", tenth, "--threads", "1"}};
    struct rival rivals[4];

    snprintf(path, sizeof path, "%s/lines", folder);
    snprintf(tenth, sizeof tenth, "%s/tenth", folder);
    write_lines(path, tenth);
    for (size_t i = 0; i < 4; i++)
        rivals[i] = (struct rival){time_program, words[i]};
    contest(rivals, 4, 30);
    report_ratio("count, 10 M lines", rivals[0].best, "wc -l", rivals[1].best, TIMES_SLOWER, 4);
    report_ratio("count, 2 threads", rivals[2].best, "1 thread", rivals[0].best, TIMES_FASTER, 1.6);
    report_ratio("count, 10 M lines", rivals[0].best, "1 M", rivals[3].best, TIMES_ABOUT, 10);
    report_memory("count, 10 M lines", peak_kilobytes(words[0], folder), 16);
    report_memory("count, 1 M lines", peak_kilobytes(words[3], folder), 16);
    unlink(path);
    unlink(tenth);
}

/* Dense values, under the names that redis-benchmark's __rand_int__ gives. */
static void store_keys(const struct server *server, int database, int keys)
{
    struct client client;
    uint8_t value[HLG_ENCODED_MAX];
    uint64_t random = 1;
    hlg_sketch *sketch;
    size_t size = 0;

    CHECK(client_open(&client, &server->endpoint) &&
          hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) == HLG_OK);
    client_queue(&client, "SELECT %d", database);
    for (int key = 0; key < keys && client_expect(&client, REDIS_REPLY_STATUS, "SET"); key++) {
        if (key % 100 == 0) {
            hlg_sketch_clear(sketch);
            simulate_elements(sketch, 10000 + random_next(&random) % 1000000, &random);
            CHECK(hlg_sketch_encode(sketch, 0, value, sizeof value, &size) == HLG_OK);
        }
        client_queue(&client, "SET key:%012d %b", key, value, size);
    }
    CHECK(client_expect(&client, REDIS_REPLY_STATUS, "SET") != NULL);
    hlg_sketch_free(sketch);
    client_close(&client);
}

void bench_audit(const char *hllguard, const struct server *server)
{
    const char *socket = server->endpoint.path;
    char uri[256], tenth[256];
    const char *words[][20] = {{hllguard, "audit", "-u", uri},
                               {"redis-benchmark", "-s", socket, "--dbnum", "1", "-c", "1", "-P",
                                "32", "-n", "100000", "-r", "100000", "GET", "key:__rand_int__"},
                               {hllguard, "audit", "-u", tenth},
                               {"redis-benchmark", "-s", socket, "--dbnum", "1", "-n", "100000",
                                "-r", "100000", "GET", "key:__rand_int__"}};
    struct rival rivals[4];

    snprintf(uri, sizeof uri, "unix://%s?db=1", socket);
    snprintf(tenth, sizeof tenth, "unix://%s?db=2", socket);
    store_keys(server, 1, KEYS);
    store_keys(server, 2, KEYS / 10);
    for (size_t i = 0; i < 4; i++)
        rivals[i] = (struct rival){time_program, words[i]};
    contest(rivals, 4, 5);
    report_ratio("audit, 100,000 dense", rivals[0].best, "redis-benchmark", rivals[3].best,
                 TIMES_SLOWER, 2);
    report_ratio("audit, 100,000 dense", rivals[0].best, "the same, -P 32", rivals[1].best,
                 TIMES_SLOWER, 2);
    report_ratio("audit, 100,000 dense", rivals[0].best, "10,000", rivals[2].best, TIMES_ABOUT, 10);
    report_memory("audit, 100,000 dense", peak_kilobytes(words[0], server->child.folder), 100);
}
