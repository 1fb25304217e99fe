#include "common/redis/sentinel.h"
#include "common/util/number.h"

#include <string.h>

static const redisReply *request_address(struct client *client, const char *service)
{
    return client_ask(client, "SENTINEL get-master-addr-by-name %s", service);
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

    return parse_decimal(reply_item(reply, 1), 65535, &port) != NULL &&
           endpoint_move(primary, reply_item(reply, 0), (long long)port);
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
        return client_stop(client, OBSTACLE_NO_SUCH_SERVICE,
                           "the Sentinel watches no primary named \"%.200s\"",
                           sentinel->sentinel.service);
    if (is_error_reply(reply, "ERR unknown command"))
        return client_stop(client, OBSTACLE_NOT_SENTINEL, "this is not a Sentinel");
    if (!take_address(reply, primary))
        return client_refuse(client, reply, "SENTINEL");
    primary->named_by = NAMED_BY_SENTINEL;
    return true;
}

/* If the user may not run ROLE, trust the Sentinel. */
static bool confirm_role(struct client *client)
{
    const redisReply *reply = client_ask(client, "ROLE");

    if (is_error_reply(reply, "NOPERM") || is_error_reply(reply, "ERR unknown command") ||
        strcmp(reply_item(reply, 0), "master") == 0)
        return true;
    if (*reply_item(reply, 0) == '\0')
        return client_refuse(client, reply, "ROLE");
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
        if (was_late || (late && sentinel_still_names(sentinel, client)))
            return client_advise(client, OBSTACLE_SLOW_FAILOVER);
        was_late = late;
        client_close(client);
        sleep_until(monotonic_seconds() + RETRY_SECONDS);
    }
    return !client_failed(client);
}

/* For about a second after it has promoted a replica, a Sentinel still names the old primary. */
static bool is_promoting(struct client *client, const char *service)
{
    const char *state =
        reply_field(client_ask(client, "SENTINEL master %s", service), "failover-state");

    return strcmp(state, "send_slaveof_noone") == 0 || strcmp(state, "wait_promotion") == 0;
}

bool sentinel_still_names(const struct endpoint *endpoint, const struct client *client)
{
    const double deadline = monotonic_seconds() + endpoint->timeout_seconds;
    const char *service = endpoint->sentinel.service;
    struct endpoint primary;
    struct client asker = {0};
    const bool answered = service != NULL && find_primary(&asker, endpoint, &primary);

    while (answered && is_promoting(&asker, service) && monotonic_seconds() < deadline)
        sleep_until(monotonic_seconds() + RETRY_SECONDS);
    if (answered)
        take_address(request_address(&asker, service), &primary);
    client_close(&asker);
    return !answered || same_address(&primary, &client->endpoint);
}
