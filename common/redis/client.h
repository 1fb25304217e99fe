/*
 * One pipelined connection: hiredis's formatter and reader over our transport.
 *
 * The first failure sticks. It is kept in `error`, and every later call does nothing, so a caller
 * may queue freely and look once.
 */
#ifndef COMMON_REDIS_CLIENT_H
#define COMMON_REDIS_CLIENT_H

#include "common/redis/transport.h"
#include "common/util/array.h"

#include <hiredis/hiredis.h>

enum {
    REPLY_BYTES_MAX = 16 << 20,
    REPLY_ITEMS_MAX = 1 << 18,
    CLIENT_ERROR_SIZE = 768
};

struct client {
    struct endpoint endpoint;
    struct transport transport;
    byte_array queued;
    redisReader *reader;
    redisReplyObjectFunctions builders;
    const redisReplyObjectFunctions *stock_builders;
    size_t items; /* that the reply being read has asked room for */
    redisReply *reply;

    char error[CLIENT_ERROR_SIZE];
    bool transient; /* the failure may pass, so a new connection is worth a try */
    bool lost;      /* it is that an open connection was closed, or went silent */
    size_t lost_at; /* where in `error` the command that it cut off is still to be named, or 0 */
};

/* Connects, logs in and selects the database. The client must not move while it is open.
 * A Sentinel is asked each time, so to follow a failover, open the same endpoint again. */
bool client_open(struct client *client, const struct endpoint *endpoint);
/* Two of its steps. The first only connects, and to the endpoint's own address. */
bool client_dial(struct client *client, const struct endpoint *endpoint);
bool client_log_in(struct client *client, const char *user, const char *password);
/* Follows every client_open, and leaves `error` readable. Does nothing to a zeroed client. */
void client_close(struct client *client);

/* Records a failure, after the server's address. Returns false. */
bool client_fail(struct client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds a sentence to the failure, if there is one. `advice` may be NULL. */
void client_advise(struct client *client, const char *advice);

static inline bool client_failed(const struct client *client)
{
    return client->error[0] != '\0';
}

/* Queues a command in hiredis's format language, where %b takes a pointer and a size. */
void client_queue(struct client *client, const char *format, ...);
void client_queue_formatted(struct client *client, const char *command, size_t size);
bool client_flush(struct client *client);

/* The next reply, an error reply included, or NULL on failure. It lasts until the next call. */
const redisReply *client_reply(struct client *client);

/* Makes the last reply the caller's, to be freed with freeReplyObject. */
redisReply *client_take_reply(struct client *client);

/* As client_reply, but a reply of another REDIS_REPLY_ type is a failure that names `command`. */
const redisReply *client_expect(struct client *client, int type, const char *command);
/* Records `reply` as a failure of `command`, with advice. If the connection was lost and there is
 * no reply, it adds the command's name to that failure. Returns false. */
bool client_refuse(struct client *client, const redisReply *reply, const char *command);

static inline bool is_reply(const redisReply *reply, int type)
{
    return reply != NULL && reply->type == type;
}

/* Whether this is an error reply whose text starts with `prefix`. */
bool is_error_reply(const redisReply *reply, const char *prefix);
/* What to do about an error such as LOADING or OOM, which tells of the server's state. NULL for
 * any other reply. */
const char *state_advice(const redisReply *reply);
/* Whether it tells of a state that may pass by itself. */
bool is_transient_reply(const redisReply *reply);

/* The count of the registers. A second key, absent, makes PFCOUNT ignore the cache and write
 * nothing. Only for a private server: the reply is negative when the sketch is saturated. */
bool client_count_uncached(struct client *client, const char *key, long long *count);

/* Copies a field of an INFO section; `value` is empty if there is no such field. */
bool client_info(struct client *client, const char *section, const char *field, char *value,
                 size_t capacity);

#endif
