#include "common/redis/sentinel.h"
#include "common/util/number.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct timespec pause_between_tries = {.tv_nsec = 100000000};

static const redisReply *request_address(struct client *client, const char *service)
{
    client_queue(client, "SENTINEL get-master-addr-by-name %s", service);
    return client_reply(client);
}

/* A Sentinel often has no password where its primary has one, so it gets one only if it asks. */
static const redisReply *request_with_login(struct client *client, const struct endpoint *sentinel)
{
    const bool own_login = sentinel->sentinel.password != NULL;
    const char *user = own_login ? sentinel->sentinel.user : sentinel->user;
    const char *password = own_login ? sentinel->sentinel.password : sentinel->password;
    const redisReply *reply = request_address(client, sentinel->sentinel.service);

    if (!is_error_reply(reply, "NOAUTH") && !is_error_reply(reply, "NOPERM"))
        return reply;
    if (*password != '\0' && client_log_in(client, user != NULL ? user : "", password))
        return request_address(client, sentinel->sentinel.service);
    client_fail(client, "the Sentinel wants a password");
    if (!client->transient)
        client_advise(client, OBSTACLE_SENTINEL_LOGIN);
    return NULL;
}

static bool take_address(const redisReply *reply, struct endpoint *primary)
{
    uint64_t port = 0;

    return is_reply(reply, REDIS_REPLY_ARRAY) && reply->elements == 2 &&
           is_reply(reply->element[0], REDIS_REPLY_STRING) &&
           is_reply(reply->element[1], REDIS_REPLY_STRING) &&
           parse_decimal(reply->element[1]->str, 65535, &port) != NULL &&
           endpoint_move(primary, reply->element[0]->str, (long long)port);
}

/* Leaves `client` open to the Sentinel, with the cause of any failure. */
static bool find_primary(struct client *client, const struct endpoint *sentinel,
                         struct endpoint *primary)
{
    client_dial(client, sentinel);

    const redisReply *reply = request_with_login(client, sentinel);

    *primary = *sentinel;
    primary->sentinel.service = NULL;
    if (is_reply(reply, REDIS_REPLY_NIL))
        return client_fail(client,
                           "the Sentinel watches no primary named \"%.200s\"; SENTINEL MASTERS "
                           "lists its names",
                           sentinel->sentinel.service);
    if (is_error_reply(reply, "ERR unknown command")) {
        client_fail(client, "this is not a Sentinel");
        return client_advise(client, OBSTACLE_NOT_SENTINEL);
    }
    if (!take_address(reply, primary))
        return client_refuse(client, reply, "SENTINEL");
    primary->named_by = NAMED_BY_SENTINEL;
    return true;
}

/* If the user may not run ROLE, trust the Sentinel. */
static bool confirm_role(struct client *client)
{
    client_queue(client, "ROLE");

    const redisReply *reply = client_reply(client);
    if (is_error_reply(reply, "NOPERM") || is_error_reply(reply, "ERR unknown command"))
        return true;
    if (!is_reply(reply, REDIS_REPLY_ARRAY) || reply->elements == 0 ||
        !is_reply(reply->element[0], REDIS_REPLY_STRING))
        return client_refuse(client, reply, "ROLE");
    if (strcmp(reply->element[0]->str, "master") == 0)
        return true;
    client->transient = true;
    return client_fail(client, "it is a replica");
}

bool sentinel_open(struct client *client, const struct endpoint *sentinel)
{
    const double deadline = monotonic_seconds() + sentinel->timeout_seconds;
    struct endpoint primary;
    bool was_late = false;

    while (find_primary(client, sentinel, &primary)) {
        client_close(client);
        if ((client_open(client, &primary) && confirm_role(client)) || !client->transient)
            break;

        /* A hung primary uses up the timeout, so a new primary gets one more try. */
        const bool late = monotonic_seconds() >= deadline;
        if (was_late || (late && sentinel_still_names(sentinel, client))) {
            client_advise(client, OBSTACLE_SLOW_FAILOVER);
            break;
        }
        was_late = late;
        client_close(client);
        nanosleep(&pause_between_tries, NULL);
    }
    sodium_memzero(&primary, sizeof primary);
    return !client_failed(client);
}

/* For about a second after it has promoted a replica, a Sentinel still names the old primary. */
static bool is_promoting(struct client *client, const char *service)
{
    client_queue(client, "SENTINEL master %s", service);

    const redisReply *fields = client_reply(client);
    for (size_t i = 0; is_reply(fields, REDIS_REPLY_ARRAY) && i + 1 < fields->elements; i += 2) {
        const redisReply *name = fields->element[i], *state = fields->element[i + 1];

        if (is_reply(name, REDIS_REPLY_STRING) && is_reply(state, REDIS_REPLY_STRING) &&
            strcmp(name->str, "failover-state") == 0)
            return strcmp(state->str, "send_slaveof_noone") == 0 ||
                   strcmp(state->str, "wait_promotion") == 0;
    }
    return false;
}

static bool find_settled_primary(struct client *client, const struct endpoint *sentinel,
                                 struct endpoint *primary)
{
    const double deadline = monotonic_seconds() + sentinel->timeout_seconds;

    if (!find_primary(client, sentinel, primary))
        return false;
    while (is_promoting(client, sentinel->sentinel.service) && monotonic_seconds() < deadline)
        nanosleep(&pause_between_tries, NULL);
    take_address(request_address(client, sentinel->sentinel.service), primary);
    return true;
}

bool sentinel_still_names(const struct endpoint *endpoint, const struct client *client)
{
    struct endpoint primary;
    struct client asker;

    if (endpoint->sentinel.service == NULL)
        return true;

    const bool same =
        !find_settled_primary(&asker, endpoint, &primary) ||
        (primary.port == client->endpoint.port && strcmp(primary.host, client->endpoint.host) == 0);
    client_close(&asker);
    sodium_memzero(&primary, sizeof primary);
    return same;
}
