#include "common/redis/pipeline.h"

#include "common/redis/identity.h"
#include "common/redis/sentinel.h"
#include "common/util/hash_tag.h"

#include <string.h>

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
    struct endpoint origin;      /* what to connect to again, which may be a Sentinel */
    const struct node *referrer; /* that first redirected us here, or NULL */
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
    pipeline->server_changed |= node->was_written;
    node->was_written = false;
}

/* Returns false if the connection failed. */
static bool check_identity(struct pipeline *pipeline, struct node *node, bool same_connection)
{
    struct client *client = &node->client;
    const redisReply *reply = client_ask(client, node->hangs_up_on_info ? "PING" : "INFO");
    const struct identity now =
        node->hangs_up_on_info ? (struct identity){0} : identity_of(client, reply_text(reply));

    if (client_failed(client))
        return false;
    if (!identity_is_kept(&node->identity, &now, same_connection)) {
        pipeline->lacks_info |= node->was_written && *now.run == '\0' && !same_connection;
        note_change(pipeline, node);
    }
    node->identity = now;
    return true;
}

static bool reopen(struct node *node)
{
    client_close(&node->client);
    return client_open(&node->client, &node->origin);
}

/* A redirect gives a node's IP address, even where its certificate has only the host name that the
 * cluster announces for it. */
static void reopen_by_hostname(struct node *node)
{
    struct endpoint *at = &node->origin;
    struct node_line line;
    struct client asker;

    client_open(&asker, &node->referrer->origin);

    const redisReply *reply = client_ask(&asker, "CLUSTER NODES");
    if (!is_reply(reply, REDIS_REPLY_STRING))
        client_advise(&node->client, OBSTACLE_HOSTNAME_FORBIDDEN);
    else
        for (char *rest = reply->str; *at->hostname == '\0' && next_node(&rest, &line);)
            if (line.port == at->port && strcmp(line.ip, at->host) == 0)
                snprintf(at->hostname, HOST_SIZE, "%s", line.hostname);
    client_close(&asker);
    if (*at->hostname != '\0')
        reopen(node);
}

static void connect_node(struct pipeline *pipeline, struct node *node)
{
    struct client *client = &node->client;

    node->must_connect = false;
    if (!reopen(node) && client->transport.misnamed && node->referrer != NULL)
        reopen_by_hostname(node);
    if (!client_failed(client) && pipeline->writes && !check_identity(pipeline, node, false) &&
        client->lost && !node->was_opened) {
        node->hangs_up_on_info = true;
        reopen(node);
    }
    node->connected = !client_failed(client);
    client->transient |= node->was_opened && !node->connected;
    node->was_opened |= node->connected;
}

/* Returns the index of the node at this address, which is added if it is new; or 0 on failure. */
static size_t find_node(struct pipeline *pipeline, const struct endpoint *endpoint,
                        const struct node *referrer)
{
    for (size_t i = 0; i < pipeline->nodes.count; i++)
        if (same_address(&pipeline->nodes.items[i]->origin, endpoint))
            return i;
    if (pipeline->nodes.count == NODES_MAX)
        return stop(pipeline, "the cluster redirects to more than 1,000 nodes");

    struct node *node = malloc(sizeof *node);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (node == NULL || !array_push(&pipeline->nodes, node)) {
        free(node);
        return stop(pipeline, "out of memory");
    }
    *node = (struct node){*endpoint, referrer, .must_connect = true};
    return pipeline->nodes.count - 1;
}

bool pipeline_open(struct pipeline *pipeline, const struct endpoint *endpoint)
{
    find_node(pipeline, endpoint, NULL);
    if (!is_working(pipeline))
        return false;

    struct node *seed = pipeline->nodes.items[0];
    connect_node(pipeline, seed);
    return seed->connected || stop(pipeline, seed->client.problem.text);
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
        client_stop(client, *address == ':' ? OBSTACLE_NO_ADDRESS : OBSTACLE_NONE,
                    "the cluster redirects in a circle");
    } else if (!endpoint_redirect(&next, address)) {
        client_stop(client, *address == '?' ? OBSTACLE_NO_HOSTNAME : OBSTACLE_NONE,
                    "cannot follow the redirect \"%.300s\"", reply->str);
    } else {
        request->node = find_node(pipeline, &next, pipeline->nodes.items[request->node]);
        if (!request->asking)
            pipeline->owners[request->slot] = (uint16_t)request->node;
    }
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

/* Returns whether the request is done. */
static bool receive(struct pipeline *pipeline, struct request *request)
{
    struct node *node = pipeline->nodes.items[request->node];
    struct client *client = &node->client;
    /* If ASKING is refused, that is the request's reply. */
    redisReply *refusal =
        request->asking && is_reply(client_await(client, "ASKING"), REDIS_REPLY_ERROR)
            ? client_take_reply(client)
            : NULL;
    const redisReply *own = client_await(client, pipeline->command),
                     *reply = refusal != NULL ? refusal : own;
    const bool retries = own == NULL && client->transient && may_retry(pipeline, request);
    bool done = false;

    if (retries) {
        abandon_node(pipeline, request->node);
    } else if (own != NULL && !follow(pipeline, client, request, reply) &&
               !wait_out(pipeline, request, reply)) {
        request->deadline = 0;
        request->hops = 0;
        node->was_written |= request->writes && !is_reply(reply, REDIS_REPLY_ERROR);
        done = pipeline->take(pipeline->context, client, request, reply);
        pipeline->any_done |= done;
    }
    freeReplyObject(refusal);
    if (client_failed(client) && !retries)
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
    pipeline->write(&node->client, request);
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
        sleep_until(monotonic_seconds() + RETRY_SECONDS);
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
        client_close(&pipeline->nodes.items[i]->client);
        free(pipeline->nodes.items[i]);
    }
    array_free(&pipeline->nodes);
}
