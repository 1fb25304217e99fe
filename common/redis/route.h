/* A connection that follows one key around a Redis Cluster. */
#ifndef COMMON_REDIS_ROUTE_H
#define COMMON_REDIS_ROUTE_H

#include "common/redis/client.h"

#include <hllguard/base.h>

enum {
    HOPS_MAX = 8 /* redirects in a row, beyond which they go in a circle */
};

struct route {
    struct client client;
    bool asking;   /* the key's slot is being imported here: each command needs ASKING first */
    unsigned hops; /* redirects since the last answer */
};

void route_queue(struct route *route, const char *command, size_t size);

/* The reply to one queued command. */
const redisReply *route_reply(struct route *route);

/* Where a MOVED or ASK sends a command that has now been redirected `hops` times. If that leads
 * nowhere, the client fails. `next` holds the password, so the caller wipes it. */
bool redirect_target(struct client *client, const redisReply *redirect, unsigned hops,
                     struct endpoint *next);

/* If `reply` is MOVED or ASK, reconnects to the node that it names and returns true. Commands
 * that were still unanswered are lost, and the caller sends them again. */
bool route_follow(struct route *route, const redisReply *reply);

/* The first `limit` bytes of a string key, with GETRANGE. An absent key gives an empty string. */
const redisReply *route_fetch_key(struct route *route, hlg_bytes key, size_t limit);

#endif
