/*
 * One pipelined connection: hiredis's formatter and reader over our transport.
 *
 * The first failure sticks. It is kept in `problem`, and every later call does nothing, so a caller
 * may queue freely and look once.
 */
#ifndef COMMON_REDIS_CLIENT_H
#define COMMON_REDIS_CLIENT_H

#include "common/redis/transport.h"
#include "common/util/array.h"

#include <hiredis/hiredis.h>

enum {
    REPLY_BYTES_MAX = 16 << 20,
    REPLY_ITEMS_MAX = 1 << 18
};

#define RETRY_SECONDS 0.1 /* between tries, while a failure may pass */

struct client {
    struct endpoint endpoint;
    struct transport transport;
    byte_array queued;
    redisReader *reader;
    redisReplyObjectFunctions builders;
    const redisReplyObjectFunctions *stock_builders;
    size_t items; /* that the reply being read has asked room for */
    redisReply *reply;

    struct problem problem;
    bool transient; /* the failure may pass, so a new connection is worth a try */
    bool lost;      /* an open connection was closed, or went silent */
};

/* Connects, logs in and selects the database. The client must not move while it is open.
 * A Sentinel is asked each time, so to follow a failover, open the same endpoint again. */
bool client_open(struct client *client, const struct endpoint *endpoint);
/* Steps of client_open. client_dial only connects, and never through a Sentinel. */
bool client_dial(struct client *client, const struct endpoint *endpoint);
bool client_log_in(struct client *client, const char *user, const char *password);
/* Does nothing if the client is in that database already. */
bool client_select(struct client *client, unsigned database);
/* Follows every client_open, and leaves `problem` readable. Does nothing to a zeroed client. */
void client_close(struct client *client);

/* Records a failure, after the server's address and before the advice for it. Returns false. */
bool client_stop(struct client *client, enum obstacle obstacle, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define client_fail(client, ...) client_stop(client, OBSTACLE_NONE, __VA_ARGS__)
/* Adds the advice to an earlier failure, if there is one. Returns false. */
bool client_advise(struct client *client, enum obstacle obstacle);

static inline bool client_failed(const struct client *client)
{
    return client->problem.cause != CAUSE_NONE;
}

/* Queues a command in hiredis's format language, where %b takes a pointer and a size. */
void client_queue(struct client *client, const char *format, ...);
/* A command in parts: the number of its words, and then each word. */
void client_queue_count(struct client *client, size_t words);
void client_queue_word(struct client *client, const void *word, size_t size);
void client_queue_formatted(struct client *client, const char *command, size_t size);
bool client_flush(struct client *client);

/* The next reply, an error reply included, or NULL on failure. It lasts until the next call. If the
 * connection is lost, the failure names `command`. */
const redisReply *client_await(struct client *client, const char *command);
#define client_reply(client) client_await(client, "")
/* Queues a command, and awaits its reply. */
const redisReply *client_ask(struct client *client, const char *format, ...);
/* Makes the last reply the caller's, to be freed with freeReplyObject. */
redisReply *client_take_reply(struct client *client);
/* As client_await, but a reply of another REDIS_REPLY_ type is a failure that names `command`. */
const redisReply *client_expect(struct client *client, int type, const char *command);
/* Records `reply` as a failure of `command`, with its cause. Returns false. */
bool client_refuse(struct client *client, const redisReply *reply, const char *command);

static inline bool is_reply(const redisReply *reply, int type)
{
    return reply != NULL && reply->type == type;
}

/* The text of a reply, or "" if it is no string. */
static inline const char *reply_text(const redisReply *reply)
{
    return is_reply(reply, REDIS_REPLY_STRING) ? reply->str : "";
}

/* The same for an array's item, if there is one. */
const char *reply_item(const redisReply *array, size_t index);
/* The same for the value of a field, in an array of names and values. */
const char *reply_field(const redisReply *array, const char *name);

/* Whether this is an error reply whose text starts with `prefix`. */
bool is_error_reply(const redisReply *reply, const char *prefix);
/* The server's state, for an error such as LOADING or OOM; otherwise OBSTACLE_NONE. */
enum obstacle server_state(const redisReply *reply);
/* Whether the reply reports a state that may pass by itself. */
bool is_transient_reply(const redisReply *reply);

/* Whether GET may still read a key for which STRLEN or GETRANGE gave this reply. In a Redis
 * Active-Active database, GET and SET are the only string commands that take a sketch. */
bool may_need_get(const redisReply *reply);

/* The count of the registers. A second key, absent, makes PFCOUNT ignore the cache and write
 * nothing. Only for a private server: the reply is negative when the sketch is saturated. */
bool client_count_uncached(struct client *client, const char *key, long long *count);

/* Copies a field from the text of INFO; `value` is empty if there is no such field. */
void info_field(const char *info, const char *field, char *value, size_t capacity);
/* Asks for a section of INFO, and does the same. */
bool client_info(struct client *client, const char *section, const char *field, char *value,
                 size_t capacity);

#endif
