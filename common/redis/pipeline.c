#include "common/redis/pipeline.h"

#include "common/redis/identity.h"
#include "common/redis/sentinel.h"
#include "common/util/hash_tag.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define PAUSE_SECONDS 0.1

enum {
    FLIGHT_REQUESTS = 512,
    FLIGHT_BYTES = 1 << 17, /* about what a socket takes without making us wait */
    FLUSH_BYTES = 1 << 14,  /* sent at once, so that the server works while we write more */
    NODES_MAX = 1000,
    HOPS_MAX = 8,       /* redirects in a row, beyond which they are taken for a loop */
    RECENT_SECONDS = 5, /* Sentinel learns of a promotion within about one */
    RECENT_BYTES = 32 << 20
};

struct node {
    struct endpoint origin; /* what to connect to again, which may be a Sentinel */
    struct client client;
    bool must_connect;     /* before its next request */
    bool connected;        /* the last attempt to connect succeeded */
    bool was_opened;       /* so a failure to connect is no mistake in the address or the login */
    bool was_written;      /* since it had this identity */
    bool hangs_up_on_info; /* as some proxies do */
    struct identity identity;
};

/* CRC-16/XMODEM of the hash tag, or of the whole name if it has none. */
unsigned key_slot(hlg_bytes key)
{
    const hlg_bytes tag = hash_tag(key);
    unsigned crc = 0;

    for (const uint8_t *at = tag.data, *end = at + tag.size; at < end; at++) {
        crc ^= (unsigned)*at << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 15 & 1) * 0x1021;
    }
    return crc % SLOTS;
}

static void push(struct request_queue *queue, struct request *request)
{
    request->next = NULL;
    *(queue->count++ == 0 ? &queue->first : &queue->last->next) = request;
    queue->last = request;
    queue->size += request->size;
}

static struct request *pop(struct request_queue *queue)
{
    struct request *request = queue->first;

    queue->first = request->next;
    queue->count--;
    queue->size -= request->size;
    return request;
}

static bool is_working(const struct pipeline *pipeline)
{
    return pipeline->problem.cause == CAUSE_NONE;
}

static bool stop(struct pipeline *pipeline, const char *error)
{
    return is_working(pipeline) && incomplete(&pipeline->problem, "%s", error);
}

static void note_change(struct pipeline *pipeline, struct node *node)
{
    pipeline->server_changes += node->was_written;
    node->was_written = false;
}

/* Returns false if the connection failed. */
static bool check_identity(struct pipeline *pipeline, struct node *node, bool same_connection)
{
    struct client *client = &node->client;
    const char *command = node->hangs_up_on_info ? "PING" : "INFO";
    struct identity now = {0};

    client_queue(client, command);

    const redisReply *reply = client_reply(client);
    if (!node->hangs_up_on_info)
        now = identity_of(client, is_reply(reply, REDIS_REPLY_STRING) ? reply->str : "");
    if (client_failed(client))
        return client_refuse(client, NULL, command);
    if (!identity_is_kept(&node->identity, &now, same_connection)) {
        pipeline->lacks_info |= node->was_written && *now.run == '\0' && !same_connection;
        note_change(pipeline, node);
    }
    node->identity = now;
    return true;
}

static void connect_node(struct pipeline *pipeline, struct node *node)
{
    client_close(&node->client);
    node->must_connect = false;
    node->connected = client_open(&node->client, &node->origin);
    if (node->connected && pipeline->writes && !check_identity(pipeline, node, false) &&
        node->client.lost && !node->was_opened) {
        node->hangs_up_on_info = true;
        client_close(&node->client);
        client_open(&node->client, &node->origin);
    }
    node->connected = !client_failed(&node->client);
    if (node->connected)
        node->was_opened = true;
    else if (node->was_opened)
        node->client.transient = true;
}

static bool add_node(struct pipeline *pipeline, const struct endpoint *endpoint)
{
    if (pipeline->nodes.count == NODES_MAX)
        return stop(pipeline, "the cluster redirects to more than 1,000 nodes");

    struct node *node = calloc(1, sizeof *node);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (node == NULL || !array_push(&pipeline->nodes, node)) {
        free(node);
        return stop(pipeline, "out of memory");
    }
    node->origin = *endpoint;
    node->must_connect = true;
    return true;
}

bool pipeline_open(struct pipeline *pipeline, const struct endpoint *endpoint)
{
    if (!add_node(pipeline, endpoint))
        return false;

    struct node *seed = pipeline->nodes.items[0];
    connect_node(pipeline, seed);
    return !client_failed(&seed->client) || stop(pipeline, seed->client.problem.text);
}

/* Returns the index of the node at a cluster's address, which is added if it is new. */
static size_t find_node(struct pipeline *pipeline, const struct endpoint *wanted)
{
    for (size_t i = 0; i < pipeline->nodes.count; i++) {
        const struct endpoint *known = &pipeline->nodes.items[i]->origin;

        if (known->path[0] == '\0' && known->port == wanted->port &&
            strcmp(known->host, wanted->host) == 0)
            return i;
    }
    return add_node(pipeline, wanted) ? pipeline->nodes.count - 1 : 0;
}

/* Gives up a node's connection. Its slots are asked for at the next node, which will know if
 * another has taken them over. */
static void abandon_node(struct pipeline *pipeline, size_t index)
{
    struct node *node = pipeline->nodes.items[index];

    if (node->must_connect)
        return;
    node->must_connect = true;
    pipeline->reconnections += node->connected;
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (pipeline->owners[slot] == index)
            pipeline->owners[slot] = (uint16_t)((index + 1) % pipeline->nodes.count);
}

/* Tells whether a request that has met a passing failure may be sent again. */
static bool may_retry(struct pipeline *pipeline, struct request *request)
{
    const double now = monotonic_seconds();

    if (request->deadline == 0)
        request->deadline = now + pipeline->nodes.items[0]->origin.timeout_seconds;
    else
        pipeline->must_wait = true;
    request->asking = false;
    if (pipeline->never_retry || now >= request->deadline)
        return false;
    request->hops = 0;
    return true;
}

/* Returns false if the reply is no redirect. Nodes may disagree for a while after a failover. */
static bool follow(struct pipeline *pipeline, struct client *client, struct request *request,
                   const redisReply *reply)
{
    request->asking = is_error_reply(reply, "ASK ");
    if (!request->asking && !is_error_reply(reply, "MOVED "))
        return false;

    if (++request->hops > HOPS_MAX && may_retry(pipeline, request))
        return true;

    const char *address = strrchr(reply->str, ' ') + 1;
    struct endpoint next = client->endpoint;

    if (request->hops > HOPS_MAX) {
        client_fail(client, "the cluster redirects in a circle");
        client_advise(client, *address == ':' ? OBSTACLE_NO_ADDRESS : OBSTACLE_NONE);
    } else if (!endpoint_redirect(&next, address)) {
        client_fail(client, "cannot follow the redirect \"%.300s\"", reply->str);
        client_advise(client, *address == '?' ? OBSTACLE_NO_HOSTNAME : OBSTACLE_NONE);
    } else {
        request->node = find_node(pipeline, &next);
        if (!request->asking)
            pipeline->owners[request->slot] = (uint16_t)request->node;
    }
    sodium_memzero(&next, sizeof next);
    return true;
}

/* Returns false if the reply is not a passing refusal, or has been for too long. */
static bool wait_out(struct pipeline *pipeline, struct request *request, const redisReply *reply)
{
    if (is_error_reply(reply, "READONLY")) {
        /* After a failover the same name may lead to the new primary. But a server that has been a
         * replica from the start is simply the wrong one. */
        if (!pipeline->any_done && pipeline->nodes.items[0]->origin.sentinel.service == NULL)
            return false;
        abandon_node(pipeline, request->node);
    }
    return is_transient_reply(reply) && may_retry(pipeline, request);
}

/* Reads all of a request's replies. Returns the first error, or else the last reply. */
static redisReply *read_replies(struct client *client, const struct request *request)
{
    size_t left = request->commands + request->asking;
    redisReply *kept = NULL;

    for (; left > 0; left--) {
        const redisReply *reply = client_reply(client);

        if (kept == NULL && (left == 1 || is_reply(reply, REDIS_REPLY_ERROR)))
            kept = client_take_reply(client);
    }
    return kept;
}

/* Returns whether the request is done. */
static bool receive(struct pipeline *pipeline, struct request *request)
{
    const size_t node = request->node;
    struct client *client = &pipeline->nodes.items[node]->client;
    redisReply *reply = read_replies(client, request);
    bool done = false;

    if (client_failed(client) && client->transient && may_retry(pipeline, request)) {
        abandon_node(pipeline, node);
        freeReplyObject(reply);
        return false;
    }
    if (client_failed(client)) {
        client_refuse(client, reply, pipeline->command);
    } else if (!follow(pipeline, client, request, reply) && !wait_out(pipeline, request, reply)) {
        request->deadline = 0;
        request->hops = 0;
        pipeline->nodes.items[node]->was_written |=
            request->writes && !is_reply(reply, REDIS_REPLY_ERROR);
        done = pipeline->take(pipeline->context, client, request, reply);
        pipeline->any_done |= done;
    }
    freeReplyObject(reply);
    if (client_failed(client))
        stop(pipeline, client->problem.text);
    if (!is_working(pipeline))
        snprintf(pipeline->failed_key, sizeof pipeline->failed_key, "%.*s", (int)request->key.size,
                 (const char *)request->key.data);
    return done;
}

static void finish(struct pipeline *pipeline, struct request *request)
{
    if (!receive(pipeline, request)) {
        push(&pipeline->waiting, request);
    } else if (pipeline->writes && pipeline->nodes.items[0]->origin.sentinel.service != NULL) {
        request->finished = monotonic_seconds();
        push(&pipeline->recent, request);
    } else {
        free(request);
    }
}

/* Has the recent writes sent again if the connection is gone or Sentinel names another primary.
 * Otherwise forgets the oldest. */
static void check_sentinel(struct pipeline *pipeline)
{
    struct node *primary = pipeline->nodes.items[0];
    struct request_queue *recent = &pipeline->recent;
    const double now = monotonic_seconds();

    pipeline->sentinel_due = now + 1;
    if (primary->must_connect || !sentinel_still_names(&primary->origin, &primary->client)) {
        abandon_node(pipeline, 0);
        while (recent->count > 0)
            push(&pipeline->waiting, pop(recent));
    }
    while (recent->count > 0 &&
           (recent->first->finished < now - RECENT_SECONDS || recent->size > RECENT_BYTES))
        free(pop(recent));
}

static void launch(struct pipeline *pipeline, struct request *request)
{
    if (!request->asking)
        request->node = pipeline->owners[request->slot];

    struct node *node = pipeline->nodes.items[request->node];
    if (node->must_connect)
        connect_node(pipeline, node);
    if (request->asking)
        client_queue(&node->client, "ASKING");
    request->commands = pipeline->write(&node->client, request);
    if (node->client.queued.count >= FLUSH_BYTES)
        client_flush(&node->client);
    push(&pipeline->sent, request);
}

/* Finishes one flight and sends the next. A failure to send is met when its reply is wanted. */
static void turn(struct pipeline *pipeline, bool draining)
{
    pipeline->must_wait = false;
    while (is_working(pipeline) && pipeline->sent.count > 0)
        finish(pipeline, pop(&pipeline->sent));
    if (is_working(pipeline) && pipeline->recent.count > 0 &&
        (pipeline->nodes.items[0]->must_connect || (draining && pipeline->waiting.count == 0) ||
         monotonic_seconds() >= pipeline->sentinel_due))
        check_sentinel(pipeline);
    if (is_working(pipeline) && pipeline->must_wait)
        sleep_until(monotonic_seconds() + PAUSE_SECONDS);
    while (is_working(pipeline) && pipeline->waiting.count > 0)
        launch(pipeline, pop(&pipeline->waiting));
    for (size_t i = 0; is_working(pipeline) && i < pipeline->nodes.count; i++)
        if (!pipeline->nodes.items[i]->must_connect)
            client_flush(&pipeline->nodes.items[i]->client);
}

bool pipeline_submit(struct pipeline *pipeline, struct request *request)
{
    if (request == NULL)
        return stop(pipeline, "out of memory");
    request->slot = key_slot(request->key);
    push(&pipeline->waiting, request);
    if (pipeline->waiting.count >= FLIGHT_REQUESTS || pipeline->waiting.size >= FLIGHT_BYTES)
        do /* nothing new is taken while a failure lasts, so that memory stays bounded */
            turn(pipeline, false);
        while (is_working(pipeline) && pipeline->must_wait);
    return is_working(pipeline);
}

bool pipeline_drain(struct pipeline *pipeline)
{
    do
        turn(pipeline, true);
    while (is_working(pipeline) && pipeline->waiting.count + pipeline->sent.count > 0);
    return is_working(pipeline);
}

void pipeline_check_servers(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->nodes.count; i++) {
        struct node *node = pipeline->nodes.items[i];

        if (!node->was_written)
            continue;
        if (node->must_connect || !sentinel_still_names(&node->origin, &node->client) ||
            !check_identity(pipeline, node, true))
            connect_node(pipeline, node);
        if (!node->connected)
            note_change(pipeline, node);
    }
}

static void free_queue(struct request_queue *queue)
{
    while (queue->count > 0)
        free(pop(queue));
}

void pipeline_close(struct pipeline *pipeline)
{
    free_queue(&pipeline->waiting);
    free_queue(&pipeline->sent);
    free_queue(&pipeline->recent);
    for (size_t i = 0; i < pipeline->nodes.count; i++) {
        struct node *node = pipeline->nodes.items[i];

        client_close(&node->client);
        sodium_memzero(&node->origin, sizeof node->origin);
        free(node);
    }
    array_free(&pipeline->nodes);
}
