#include "common/redis/feeder.h"

#include <stdlib.h>
#include <string.h>

enum {
    COMMAND_BYTES = 1 << 18 /* long elements end a command early */
};

bool feeder_open(struct feeder *feeder, const struct endpoint *endpoint, const char *key)
{
    *feeder = (struct feeder){.key = key, .sizes = {strlen("PFADD"), strlen(key)}};
    return client_open(&feeder->route.client, endpoint);
}

static void discard(struct flight *flight)
{
    while (flight->count > 0)
        redisFreeCommand(flight->commands[--flight->count]);
}

static bool transmit(struct feeder *feeder)
{
    for (size_t i = 0; i < feeder->sent.count; i++)
        route_queue(&feeder->route, feeder->sent.commands[i], feeder->sent.sizes[i]);
    return client_flush(&feeder->route.client);
}

static bool await_flight(struct feeder *feeder)
{
    struct client *client = &feeder->route.client;

    for (size_t answered = 0; answered < feeder->sent.count && !client_failed(client);) {
        const redisReply *reply = route_reply(&feeder->route);

        if (is_reply(reply, REDIS_REPLY_INTEGER)) {
            answered++;
        } else if (route_follow(&feeder->route, reply)) {
            answered = 0;
            transmit(feeder);
        } else {
            client_refuse(client, reply, "PFADD");
        }
    }
    feeder->route.hops = 0;
    discard(&feeder->sent);
    return !client_failed(client);
}

static bool launch(struct feeder *feeder)
{
    await_flight(feeder);
    feeder->sent = feeder->filling;
    feeder->filling.count = 0;
    return transmit(feeder);
}

static bool end_command(struct feeder *feeder)
{
    const char *words[2 + FEEDER_ELEMENTS] = {"PFADD", feeder->key};
    const size_t count = 2 + feeder->count;
    struct flight *flight = &feeder->filling;

    for (size_t i = 2, offset = 0; i < count; offset += feeder->sizes[i++])
        words[i] = feeder->elements.items + offset;
    feeder->count = 0;
    feeder->elements.count = 0;

    long long size =
        redisFormatCommandArgv(&flight->commands[flight->count], (int)count, words, feeder->sizes);
    if (size < 0)
        return client_fail(&feeder->route.client, "out of memory");
    flight->sizes[flight->count++] = (size_t)size;
    return flight->count < FEEDER_COMMANDS || launch(feeder);
}

bool feeder_add(struct feeder *feeder, const void *element, size_t size)
{
    if (!bytes_append(&feeder->elements, element, size))
        return client_fail(&feeder->route.client, "out of memory");
    feeder->sizes[2 + feeder->count++] = size;
    return (feeder->count < FEEDER_ELEMENTS && feeder->elements.count < COMMAND_BYTES) ||
           end_command(feeder);
}

bool feeder_drain(struct feeder *feeder)
{
    return (feeder->count == 0 || end_command(feeder)) && launch(feeder) && await_flight(feeder);
}

void feeder_close(struct feeder *feeder)
{
    discard(&feeder->filling);
    discard(&feeder->sent);
    array_free(&feeder->elements);
    client_close(&feeder->route.client);
}
