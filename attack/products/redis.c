/* Redis as a product: a private server, with a key and a connection for each counter. */
#include "attack/products/product.h"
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

static const char *problem_of(const struct redis_counter *counter)
{
    return client_failed(&counter->client) ? counter->client.problem.text : NULL;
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

static const char *start(struct product *product, const char *program)
{
    struct server *server = product->state = calloc(1, sizeof *server);

    if (server == NULL)
        return "out of memory";
    if (!server_start(server, program, -1))
        return server->problem.text;
    memcpy(product->version, server->version, sizeof product->version);
    return NULL;
}

static const char *open_counter(const struct product *product, const char *name, const void *base,
                                void **opened)
{
    const struct server *server = product->state;
    const struct redis_counter *source = base;
    struct redis_counter *counter = *opened = calloc(1, sizeof *counter);

    if (counter == NULL)
        return "out of memory";

    struct client *client = &counter->client;
    snprintf(counter->key, sizeof counter->key, "%s", name);
    client_open(client, &server->endpoint);
    client_queue(client, "DEL %s", counter->key);
    client_queue(client, "PFMERGE %s %s", counter->key,
                 source != NULL ? source->key : counter->key);
    client_expect(client, REDIS_REPLY_INTEGER, "DEL");
    client_expect(client, REDIS_REPLY_STATUS, "PFMERGE");
    return problem_of(counter);
}

static const char *add(void *opened, hlg_bytes element)
{
    struct redis_counter *counter = opened;

    if (!list_append(&counter->elements, element))
        return "out of memory";
    if (list_count(&counter->elements) == COMMAND_ELEMENTS)
        send_elements(counter, UNANSWERED_MAX);
    return problem_of(counter);
}

static const char *read_counter(void *opened, struct product_reading *reading)
{
    struct redis_counter *counter = opened;
    struct client *client = &counter->client;
    long long count = 0;

    if (hlg_sketch_new(&reading->registers, HLG_REDIS_PRECISION) != HLG_OK)
        return "out of memory";
    send_elements(counter, 0);
    client_queue(client, "GET %s", counter->key);

    const redisReply *value = client_expect(client, REDIS_REPLY_STRING, "GET");
    if (value != NULL && hlg_sketch_decode(reading->registers, value->str, value->len) != HLG_OK)
        client_fail(client, "its registers for %s do not decode, so they differ from the model's",
                    counter->key);
    client_count_uncached(client, counter->key, &count);
    /* A saturated estimate overflows its conversion, and what comes out depends on the CPU. */
    reading->count = count < 0 || count == INT64_MAX ? UINT64_MAX : (uint64_t)count;
    return problem_of(counter);
}

static void close_counter(void *opened)
{
    struct redis_counter *counter = opened;

    client_close(&counter->client);
    list_free(&counter->elements);
    free(counter);
}

static void stop(struct product *product)
{
    server_stop(product->state);
    free(product->state);
}

const struct driver redis_driver = {"redis",      start,         open_counter, add,
                                    read_counter, close_counter, stop};
