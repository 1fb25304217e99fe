/* Redis's driver: a private server, with a key and a connection for each counter. */
#include "attack/drivers/driver.h"
#include "common/redis/private_server.h"
#include "common/util/list.h"

#include <hllguard/value.h>

#include <stdio.h>
#include <string.h>

enum {
    COMMAND_ELEMENTS = 1024,
    UNANSWERED_MAX = 16 /* commands that the server works on while we make more */
};

struct redis_counter {
    struct client client;
    char key[96];
    struct list elements; /* of the next PFADD */
    size_t unanswered;
};

static bool check_client(const struct redis_counter *counter, struct problem *problem)
{
    return !client_failed(&counter->client) ||
           incomplete(problem, "%s", counter->client.problem.text);
}

static void send_elements(struct redis_counter *counter, size_t unanswered_max)
{
    struct client *client = &counter->client;
    const size_t count = list_count(&counter->elements);

    client_queue_count(client, 2 + count);
    client_queue_word(client, "PFADD", strlen("PFADD"));
    client_queue_word(client, counter->key, strlen(counter->key));
    for (size_t i = 0; i < count; i++) {
        const hlg_bytes element = list_at(&counter->elements, i);

        client_queue_word(client, element.data, element.size);
    }
    list_free(&counter->elements);
    client_flush(client);
    for (counter->unanswered++; counter->unanswered > unanswered_max; counter->unanswered--)
        client_expect(client, REDIS_REPLY_INTEGER, "PFADD");
}

static bool start(struct program *program, const char *binary, struct problem *problem)
{
    struct server *server = program->state = calloc(1, sizeof *server);

    if (server == NULL)
        return no_memory(problem);
    if (!server_start(server, binary != NULL ? binary : "redis-server", -1))
        return incomplete(problem, "%s", server->problem.text);
    memcpy(program->version, server->version, sizeof program->version);
    return true;
}

static bool open_counter(const struct program *program, const struct model *model, const char *name,
                         const void *base, void **opened, struct problem *problem)
{
    const struct server *server = program->state;
    const struct redis_counter *source = base;
    struct redis_counter *counter = *opened = calloc(1, sizeof *counter);

    (void)model;
    if (counter == NULL)
        return no_memory(problem);

    struct client *client = &counter->client;
    snprintf(counter->key, sizeof counter->key, "%s", name);
    client_open(client, &server->endpoint);
    client_queue(client, "DEL %s", counter->key);
    client_queue(client, "PFMERGE %s %s", counter->key,
                 source != NULL ? source->key : counter->key);
    client_expect(client, REDIS_REPLY_INTEGER, "DEL");
    client_expect(client, REDIS_REPLY_STATUS, "PFMERGE");
    return check_client(counter, problem);
}

static bool add(void *opened, hlg_bytes element, struct problem *problem)
{
    struct redis_counter *counter = opened;

    if (!list_append(&counter->elements, element))
        return no_memory(problem);
    if (list_count(&counter->elements) == COMMAND_ELEMENTS)
        send_elements(counter, UNANSWERED_MAX);
    return check_client(counter, problem);
}

static bool read_counter(void *opened, uint64_t *count, hlg_sketch **registers,
                         struct problem *problem)
{
    struct redis_counter *counter = opened;
    struct client *client = &counter->client;
    long long reply = 0;

    if (hlg_sketch_new(registers, HLG_REDIS_PRECISION) != HLG_OK)
        return no_memory(problem);
    send_elements(counter, 0);
    client_queue(client, "GET %s", counter->key);

    const redisReply *value = client_expect(client, REDIS_REPLY_STRING, "GET");
    if (value != NULL && hlg_sketch_decode(*registers, value->str, value->len) != HLG_OK)
        client_fail(client, "its registers for %s do not decode, so they differ from the model's",
                    counter->key);
    client_count_uncached(client, counter->key, &reply);
    /* A saturated estimate overflows its conversion, and what comes out depends on the CPU. */
    *count = reply < 0 || reply == INT64_MAX ? SATURATED : (uint64_t)reply;
    return check_client(counter, problem);
}

static void close_counter(void *opened)
{
    struct redis_counter *counter = opened;

    client_close(&counter->client);
    list_free(&counter->elements);
    free(counter);
}

static void stop(struct program *program)
{
    server_stop(program->state);
    free(program->state);
}

const struct driver redis_driver = {"redis",      start,         open_counter, add,
                                    read_counter, close_counter, stop};
