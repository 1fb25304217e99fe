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
    bool is_keyed;
} loads[] =
    {
        /* These keys have had a million elements, so that few new ones raise a register. */
        {"module, 1 element", "PFADD", "large:1", "1", 5000, 1, 1.25, true},
        {"module, pipelined", "PFADD", "large:1", "32", 50000, 1, 2, true},
        {"module, 100 elements", "PFADD", "large:1", "1", 1000, 100, 1.6, true},
        {"module, uncovered, 1 element", "PFADD", "uncovered:1", "1", 5000, 1, 1.25},
        {"module, uncovered, pipelined", "PFADD", "uncovered:1", "32", 50000, 1, 2},
        {"module, bridge, 1 element", "PFADD", "bridged:1", "1", 5000, 1, 1.25, true},
        {"module, bridge, pipelined", "PFADD", "bridged:1", "32", 50000, 1, 3, true},
        /* These start empty, so that most do. */
        {"module, new key, 1 element", "PFADD", "new:1", "1", 5000, 1, 1.25, true},
        {"module, new key, pipelined", "PFADD", "new:1", "32", 50000, 1, 2, true},
        {"module, new key, 100 elements", "PFADD", "new:1", "1", 500, 100, 1.6, true},
        {"module, new uncovered, pipelined", "PFADD", "uncovered:new", "32", 50000, 1, 2},
        {"module, GET", "GET", "text", "1", 5000, 0, 1.05},
        {"module, GET, pipelined", "GET", "text", "32", 100000, 0, 1.05},
},
  crowded_loads[] = {
      {"256 counters, 1 element", "PFADD", "large:1", "1", 5000, 1, 1.25, true},
      {"256 counters, pipelined", "PFADD", "large:1", "32", 50000, 1, 2, true},
      {"256 counters, uncovered, pipelined", "PFADD", "uncovered:1", "32", 50000, 1, 2},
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

/* Runs a command that must succeed, and returns its reply if that is a number. */
static long long ask(const struct server *server, const char *command)
{
    redisContext *connection = redisConnectUnix(server->endpoint.path);
    redisReply *reply = connection != NULL ? redisCommand(connection, command) : NULL;

    CHECK(reply != NULL && reply->type != REDIS_REPLY_ERROR);

    const long long number = reply->integer;
    freeReplyObject(reply);
    redisFree(connection);
    return number;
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
    ask(trial->server, "DEL new:1 uncovered:new");
    ask(trial->server, "SET text value");

    const pid_t process = (pid_t)read_info(trial->server, "server", "process_id");
    const double start = cpu_seconds(process);
    time_program(words);
    return (cpu_seconds(process) - start) / load->requests;
}

/* The three counters that are used come last, after others whose names are much like theirs. */
static void save_policy(const char *folder, int counters, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/policy.json", folder);

    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    fputs("{\"hllguard_policy\": 2, \"key_file\": \"key\", \"counters\": [", file);
    for (int i = 3; i < counters; i++)
        fprintf(file, "{\"keys\": \"%s%d:<day>\"},", i % 2 ? "large" : "uncovered", i);
    fputs("{\"keys\": \"bridged:<day>\", \"scope\": \"bridged\", \"window\": 86400},"
          "{\"keys\": \"new:<day>\"}, {\"keys\": \"large:<day>\"}]}",
          file);
    CHECK(fclose(file) == 0);
}

static void start_with_module(struct server *server, const char *binary, const char *hllguard,
                              const char *folder)
{
    char text[HLG_KEY_TEXT_MAX], path[PATH_MAX], module[PATH_MAX];
    const char *arguments[] = {"--loadmodule", module, path};
    hlg_key *key;

    snprintf(path, sizeof path, "%s-module.so", hllguard);
    CHECK(realpath(path, module) != NULL && hlg_key_generate(&key, HLG_PRF_SIPHASH24) == HLG_OK);
    hlg_key_format(key, text);
    hlg_key_free(key);
    snprintf(path, sizeof path, "%s/key", folder);

    FILE *file = fopen(path, "w");
    CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
    save_policy(folder, 3, path);
    if (!server_start_with(server, &(struct launch){binary, -1, arguments, LENGTH(arguments)}))
        give_up(server->problem.text);
}

/* The first server has the module. */
static void compare(const struct server servers[2], const struct load *load)
{
    enum {
        ROUNDS = 15
    };
    struct trial trials[] = {{&servers[0], load}, {&servers[1], load}};
    struct rival rivals[] = {{time_load, &trials[0]}, {time_load, &trials[1]}};
    const long long before = read_info(servers, "hllguard", "hllguard_keyed_adds");

    contest(rivals, LENGTH(rivals), ROUNDS);

    /* Adds that were refused, or left plain, would measure nothing. */
    const long long keyed = read_info(servers, "hllguard", "hllguard_keyed_adds") - before;
    CHECK(load->is_keyed ? keyed >= (long long)ROUNDS * load->requests : keyed == 0);
    report_ratio(load->work, rivals[0].best, "no module", rivals[1].best, TIMES_SLOWER,
                 load->target);
}

void bench_module(const char *hllguard, const char *binary)
{
    static const char *const large_keys[] = {"large:1", "uncovered:1", "bridged:1"};
    struct server servers[2];
    char policy[PATH_MAX];

    if (!server_start(&servers[1], binary, -1))
        give_up(servers[1].problem.text);
    start_with_module(&servers[0], binary, hllguard, servers[1].child.folder);
    for (size_t i = 0; i < 2 * LENGTH(large_keys); i++)
        time_load(&(struct trial){
            &servers[i % 2], &(struct load){"", "PFADD", large_keys[i / 2], "32", 10000, 100}});
    CHECK(ask(servers, "EXISTS hllguard:bridge{bridged:1}#") == 1);
    for (size_t i = 0; i < LENGTH(loads); i++)
        compare(servers, &loads[i]);
    save_policy(servers[1].child.folder, 256, policy);
    ask(servers, "HLLGUARD.RELOAD");
    for (size_t i = 0; i < LENGTH(crowded_loads); i++)
        compare(servers, &crowded_loads[i]);
    server_stop(&servers[0]);
    server_stop(&servers[1]);
}
