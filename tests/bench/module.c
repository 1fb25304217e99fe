/* The server module: the CPU time of a server that has it, against one that has not. */
#include "common/util/table.h"
#include "tests/bench/bench.h"

#include <hllguard/key.h>

#include <limits.h>
#include <time.h>

#define ELEMENT "user:__rand_int__"

enum {
    ELEMENTS_MAX = 100
};

static const struct load {
    const char *work, *command, *key, *pipeline;
    int requests, elements;
    double target;
} loads[] = {
    /* This key has had a million elements, so that few new ones raise a register. */
    {"module, 1 element", "PFADD", "large:1", "1", 5000, 1, 1.25},
    {"module, pipelined", "PFADD", "large:1", "32", 50000, 1, 2},
    {"module, 100 elements", "PFADD", "large:1", "1", 1000, 100, 1.6},
    /* This one starts empty, so that most do. */
    {"module, new key, 1 element", "PFADD", "new:1", "1", 5000, 1, 1.25},
    {"module, new key, pipelined", "PFADD", "new:1", "32", 50000, 1, 2},
    {"module, new key, 100 elements", "PFADD", "new:1", "1", 500, 100, 1.6},
    {"module, GET", "GET", "text", "1", 5000, 0, 1.05},
    {"module, GET, pipelined", "GET", "text", "32", 100000, 0, 1.05},
};

struct trial {
    const struct server *server;
    const struct load *load;
};

static long long read_info(const struct server *server, const char *section, const char *field)
{
    struct client client;
    char value[32];

    CHECK(client_open(&client, &server->endpoint) &&
          client_info(&client, section, field, value, sizeof value));
    client_close(&client);
    return strtoll(value, NULL, 10);
}

static double cpu_seconds(pid_t process)
{
    struct timespec time;
    clockid_t clock;

    CHECK(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void prepare(const struct server *server)
{
    struct client client;

    CHECK(client_open(&client, &server->endpoint));
    client_queue(&client, "DEL new:1");
    client_queue(&client, "SET text value");
    CHECK(client_expect(&client, REDIS_REPLY_INTEGER, "DEL") &&
          client_expect(&client, REDIS_REPLY_STATUS, "SET"));
    client_close(&client);
}

static double time_load(void *context)
{
    const struct trial *trial = context;
    const struct load *load = trial->load;
    char requests[16];
    const char *words[16 + ELEMENTS_MAX] = {"redis-benchmark",
                                            "-s",
                                            trial->server->endpoint.path,
                                            "-c",
                                            "8",
                                            "-r",
                                            "2000000000",
                                            "-P",
                                            load->pipeline,
                                            "-n",
                                            requests,
                                            load->command,
                                            load->key};
    size_t count = 0;

    while (words[count] != NULL)
        count++;
    for (int i = 0; i < load->elements; i++)
        words[count++] = ELEMENT;
    snprintf(requests, sizeof requests, "%d", load->requests);
    prepare(trial->server);

    const pid_t process = (pid_t)read_info(trial->server, "server", "process_id");
    const double start = cpu_seconds(process);
    time_program(words);
    return (cpu_seconds(process) - start) / load->requests;
}

static void save_text(const char *folder, const char *name, const char *text, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", folder, name);

    FILE *file = fopen(path, "w");
    CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void start_with_module(struct server *server, const char *binary, const char *hllguard,
                              const char *folder)
{
    char text[HLG_KEY_TEXT_MAX], policy[PATH_MAX], module[PATH_MAX], whole_path[PATH_MAX];
    const char *arguments[] = {"--loadmodule", whole_path, policy};
    hlg_key *key;

    snprintf(module, sizeof module, "%s-module.so", hllguard);
    CHECK(realpath(module, whole_path) != NULL &&
          hlg_key_generate(&key, HLG_PRF_SIPHASH24) == HLG_OK);
    hlg_key_format(key, text);
    hlg_key_free(key);
    save_text(folder, "key", text, policy);
    save_text(folder, "policy.json",
              "{\"hllguard_policy\": 1, \"key_file\": \"key\", "
              "\"counters\": [{\"keys\": \"large:<day>\"}, {\"keys\": \"new:<day>\"}]}",
              policy);
    if (!server_start_with(server, &(struct launch){binary, -1, arguments, LENGTH(arguments)}))
        give_up(server->error);
}

void bench_module(const char *hllguard, const char *binary)
{
    enum {
        ROUNDS = 15
    };
    static const struct load filling = {"", "PFADD", "large:1", "32", 10000, 100};
    struct server servers[2];
    long long adds = 0;

    if (!server_start(&servers[1], binary, -1))
        give_up(servers[1].error);
    start_with_module(&servers[0], binary, hllguard, servers[1].child.folder);
    for (size_t i = 0; i < LENGTH(servers); i++)
        time_load(&(struct trial){&servers[i], &filling});
    for (const struct load *load = loads; load < loads + LENGTH(loads); load++) {
        struct trial trials[] = {{&servers[0], load}, {&servers[1], load}};
        struct rival rivals[] = {{time_load, &trials[0]}, {time_load, &trials[1]}};

        contest(rivals, LENGTH(rivals), ROUNDS);
        adds += load->elements > 0 ? (long long)ROUNDS * load->requests : 0;
        /* Adds that were refused, or left plain, would measure nothing. */
        CHECK(read_info(&servers[0], "hllguard", "hllguard_keyed_adds") >= adds);
        report_ratio(load->work, rivals[0].best, "no module", rivals[1].best, TIMES_SLOWER,
                     load->target);
    }
    server_stop(&servers[0]);
    server_stop(&servers[1]);
}
