#include "common/redis/route.h"

#include <sodium.h>
#include <string.h>

void route_queue(struct route *route, const char *command, size_t size)
{
    if (route->asking)
        client_queue(&route->client, "ASKING");
    client_queue_formatted(&route->client, command, size);
}

const redisReply *route_reply(struct route *route)
{
    if (route->asking)
        client_expect(&route->client, REDIS_REPLY_STATUS, "ASKING");
    return client_reply(&route->client);
}

bool redirect_target(struct client *client, const redisReply *redirect, unsigned hops,
                     struct endpoint *next)
{
    const char *address = strrchr(redirect->str, ' ') + 1;

    *next = client->endpoint;
    if (hops > HOPS_MAX) {
        client_fail(client, "the cluster redirects in a circle");
        client_advise(client, *address == ':' ? OBSTACLE_NO_ADDRESS : OBSTACLE_NONE);
    } else if (!endpoint_redirect(next, address)) {
        client_fail(client, "cannot follow the redirect \"%.300s\"", redirect->str);
        client_advise(client, *address == '?' ? OBSTACLE_NO_HOSTNAME : OBSTACLE_NONE);
    }
    return !client_failed(client);
}

bool route_follow(struct route *route, const redisReply *reply)
{
    const bool asking = is_error_reply(reply, "ASK ");
    struct endpoint next;

    if (!asking && !is_error_reply(reply, "MOVED ")) {
        route->hops = 0;
        return false;
    }
    if (redirect_target(&route->client, reply, ++route->hops, &next)) {
        route->asking = asking;
        client_close(&route->client);
        client_open(&route->client, &next);
    }
    sodium_memzero(&next, sizeof next);
    return true;
}

const redisReply *route_fetch_key(struct route *route, hlg_bytes key, size_t limit)
{
    const redisReply *reply;

    do {
        if (route->asking)
            client_queue(&route->client, "ASKING");
        client_queue(&route->client, "GETRANGE %b 0 %u", key.data, key.size, (unsigned)limit - 1);
        reply = route_reply(route);
    } while (route_follow(route, reply));
    if (is_reply(reply, REDIS_REPLY_STRING))
        return reply;
    client_refuse(&route->client, reply, "GETRANGE");
    return NULL;
}
