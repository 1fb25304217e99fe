/* A backfill by `hllguard add --policy`, against redis-cli --pipe with the same adds unkeyed. */
#include "common/util/random.h"
#include "tests/bench/bench.h"

#include <limits.h>
#include <string.h>

#define POLICY                                                                                     \
    "{\"hllguard_policy\": 2, \"key_file\": \"add.key\", \"previous\": [], \"counters\": [{"       \
    "\"window\": 604800, "                                                                         \
    "\"keys\": \"visitors:<site>:<day>\", \"canon\": \"ip64\", \"archive\": {"                     \
    "\"key\": \"archive:<site>:<day>\", \"scope\": \"archive:<site>\", \"expire\": 34560000}}]}"

/* Scripts for sh, which get the program, the socket and a folder. */
static const char keygen[] = "\"$0\" keygen -o \"$2/add.key\" 2>/dev/null";
static const char add[] = "exec \"$0\" add -u \"unix://$1\" 'visitors:<site>:<time:%Y-%m-%d>' "
                          "--column ip --policy \"$2/add.json\" \"$2/add.csv\" 2>/dev/null";
static const char cli_pipe[] = "exec redis-cli -s \"$1\" --pipe <\"$2/add.resp\"";
static const char clean_up[] = "rm \"$2\"/add.*";

enum {
    ROWS = 1000000,
    KEYS = 5000,
    DAYS = 10
};

struct backfill {
    struct client *client;
    const char *words[7];
};

static FILE *create(const char *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);

    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    return file;
}

static void write_pfadd(FILE *file, const char *role, unsigned site, unsigned day, const char *ip)
{
    char key[64];
    const int size = snprintf(key, sizeof key, "%s:site%u:2026-12-%02u", role, site, day);

    fprintf(file, "*3\r\n$5\r\nPFADD\r\n$%d\r\n%s\r\n$%zu\r\n%s\r\n", size, key, strlen(ip), ip);
}

/* Rows in no order of key, each with a random address. Closes `log` and `commands`, if given. */
static void write_rows(FILE *log, FILE *commands, unsigned scale)
{
    uint64_t random = 1;

    fputs("time,site,ip\n", log);
    for (unsigned row = 0; row < ROWS * scale; row++) {
        const unsigned key = (unsigned)(random_next(&random) % ((uint64_t)KEYS * scale));
        const unsigned site = key / DAYS, day = 1 + key % DAYS;
        const unsigned host = (unsigned)random_next(&random);
        char ip[16];

        snprintf(ip, sizeof ip, "10.%u.%u.%u", host >> 16 & 255, host >> 8 & 255, host & 255);
        fprintf(log, "2026-12-%02uT%02u:%02u:00Z,site%u,%s\n", day, row % 24, row % 59, site, ip);
        if (commands != NULL) {
            write_pfadd(commands, "visitors", site, day, ip);
            write_pfadd(commands, "archive", site, day, ip);
        }
    }
    CHECK(fclose(log) == 0 && (commands == NULL || fclose(commands) == 0));
}

/* Empties the database, and returns how many keys it had. */
static long long flush(struct client *client)
{
    client_queue(client, "DBSIZE");
    client_queue(client, "FLUSHDB");

    const redisReply *reply = client_expect(client, REDIS_REPLY_INTEGER, "DBSIZE");
    CHECK(reply != NULL);

    const long long keys = reply->integer;
    CHECK(client_expect(client, REDIS_REPLY_STATUS, "FLUSHDB") != NULL);
    return keys;
}

static double time_backfill(void *context)
{
    struct backfill *backfill = context;
    const double seconds = time_program(backfill->words);

    CHECK(flush(backfill->client) == 2LL * KEYS);
    return seconds;
}

void bench_add(const char *hllguard, const struct server *server)
{
    const char *socket = server->endpoint.path, *folder = server->child.folder;
    struct client client;
    struct backfill ours = {&client, {"sh", "-c", add, hllguard, socket, folder}};
    struct backfill theirs = {&client, {"sh", "-c", cli_pipe, hllguard, socket, folder}};
    struct rival rivals[] = {{time_backfill, &ours}, {time_backfill, &theirs}};
    FILE *policy = create(folder, "add.json");

    CHECK(fputs(POLICY, policy) >= 0 && fclose(policy) == 0);
    time_program((const char *[]){"sh", "-c", keygen, hllguard, socket, folder, NULL});
    write_rows(create(folder, "add.csv"), create(folder, "add.resp"), 1);
    CHECK(client_open(&client, &server->endpoint));
    flush(&client);
    contest(rivals, 2, 3);
    report_ratio("add --policy, 1 M rows", rivals[0].best, "redis-cli --pipe", rivals[1].best,
                 TIMES_SLOWER, 1);

    write_rows(create(folder, "add.csv"), NULL, 10);
    report_memory("add --policy, 10 M rows", peak_kilobytes(ours.words, folder), 100);
    CHECK(flush(&client) == 20LL * KEYS);
    time_program((const char *[]){"sh", "-c", clean_up, hllguard, socket, folder, NULL});
    client_close(&client);
}
