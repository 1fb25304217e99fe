/* A private Redis server: no TCP port, no saving, and a Unix socket in a folder of its own. */
#ifndef COMMON_REDIS_PRIVATE_SERVER_H
#define COMMON_REDIS_PRIVATE_SERVER_H

#include "common/redis/client.h"
#include "common/util/child.h"

struct server {
    struct endpoint endpoint;
    char version[64]; /* such as "7.0.15", or "valkey 9.1.0" */
    struct child child;

    struct problem problem;
    char reason[400]; /* the part of the problem that is the server's own words; it may be empty */
    bool failed_loading; /* it started, and then stopped while loading its data */
};

struct launch {
    const char *binary;
    int snapshot; /* an open RDB file, of which the server loads a copy; or -1 */
    /* More options for it. They cannot change its port, socket, folder or saving. */
    const char *const *arguments;
    size_t argument_count;
};

/* On failure the cause is in `problem`, and nothing is left to stop. */
bool server_start_with(struct server *server, const struct launch *launch);
#define server_start(server, ...) server_start_with(server, &(struct launch){__VA_ARGS__})

/* Returns when the server and its folder are gone. Does nothing to a zeroed or stopped server. */
void server_stop(struct server *server);

#endif
