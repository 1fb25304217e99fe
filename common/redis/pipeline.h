/*
 * Pipelined requests about many keys, to one server or a cluster.
 *
 * A request goes to the node that last answered for its slot. The pipeline learns that from MOVED
 * and ASK, so it needs no CLUSTER command. One flight of requests is gathered while the servers
 * work on the one before.
 *
 * A request that meets a passing failure, such as a lost connection or LOADING, is sent again for
 * as long as the endpoint's timeout. So requests finish in any order, and each must be harmless to
 * repeat. As with a client, the first failure that does not pass sticks.
 */
#ifndef COMMON_REDIS_PIPELINE_H
#define COMMON_REDIS_PIPELINE_H

#include "common/redis/client.h"
#include "common/redis/nodes.h"

#include <hllguard/base.h>

/* The first member of a struct from malloc, which the pipeline frees when it is done. The caller
 * sets the first two fields, and zeroes the rest. */
struct request {
    hlg_bytes key;
    size_t size; /* roughly, of its command */

    /* pipeline_submit sets the key's. `take` may change it, to send the next step elsewhere. */
    unsigned slot;
    bool writes; /* set by `write`: the command that it queued may change the server */

    struct request *next;
    size_t node;
    unsigned hops;
    bool asking;
    double deadline; /* for passing failures; 0 until it meets one */
    double finished;
};

struct request_queue {
    struct request *first, *last;
    size_t count, size;
};

struct pipeline {
    /* Queues the request's one command. */
    void (*write)(struct client *client, const struct request *request);
    /* Returns false to have the request written again. To stop, it calls client_fail. */
    bool (*take)(void *context, struct client *client, struct request *request,
                 const redisReply *reply);
    void *context;
    const char *command; /* names the requests when a connection is lost */
    /* Some requests write, so watch for servers that may have lost writes. A primary that Sentinel
     * has replaced acknowledges writes for some seconds more, so the latest are sent again. */
    bool writes;
    bool never_retry; /* stop at the first failure, even one that may pass */

    ARRAY(struct node *) nodes;
    uint16_t owners[SLOTS];
    struct request_queue waiting, sent, recent;
    bool must_wait, any_done;
    double sentinel_due;
    uint64_t reconnections; /* connections given up, whichever node then took their requests */
    bool server_changed;    /* one may have lost writes; the caller may clear this */
    bool lacks_info;        /* that is only because a connection broke, and INFO was refused */
    struct problem problem;
    char failed_key[256]; /* the start of the key whose request met the error */
};

unsigned key_slot(hlg_bytes key);

/* Each returns false on failure. The caller first sets the top fields of a zeroed pipeline. */
bool pipeline_open(struct pipeline *pipeline, const struct endpoint *endpoint);
/* Takes the request, even on failure. NULL means that there was no memory for it. */
bool pipeline_submit(struct pipeline *pipeline, struct request *request);
/* Returns once every request is done. */
bool pipeline_drain(struct pipeline *pipeline);
/* Follows the last drain of a pipeline that writes, and brings `server_changed` up to date. */
void pipeline_check_servers(struct pipeline *pipeline);
/* Follows pipeline_open, even one that failed. Does nothing to a zeroed pipeline. */
void pipeline_close(struct pipeline *pipeline);

#endif
