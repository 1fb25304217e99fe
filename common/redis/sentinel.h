/* The primary that a Sentinel names. client_open comes here for an endpoint that has a service. */
#ifndef COMMON_REDIS_SENTINEL_H
#define COMMON_REDIS_SENTINEL_H

#include "common/redis/client.h"

/* Keeps asking, for the endpoint's timeout, while the server that is named is down or a replica. */
bool sentinel_open(struct client *client, const struct endpoint *sentinel);

/* False if the Sentinel now names another server than the one that `client` reached through it.
 * For some seconds after a failover, the old primary still acknowledges writes that it will lose.
 * A promotion that is under way is awaited, for the endpoint's timeout. True if `endpoint` is no
 * Sentinel, or it cannot be asked. */
bool sentinel_still_names(const struct endpoint *endpoint, const struct client *client);

#endif
