/* From an endpoint to a connection that is ready for commands. */
#include "common/redis/sentinel.h"

#include <string.h>

bool client_log_in(struct client *client, const char *user, const char *password)
{
    const redisReply *reply = *user != '\0' ? client_ask(client, "AUTH %s %s", user, password)
                                            : client_ask(client, "AUTH %s", password);
    const bool needs_none = is_error_reply(reply, "ERR AUTH <password> called without") ||
                            is_error_reply(reply, "ERR Client sent AUTH");

    /* Behind a Sentinel, the password may have been meant for the Sentinel alone. */
    if (is_reply(reply, REDIS_REPLY_STATUS) ||
        (needs_none && client->endpoint.named_by == NAMED_BY_SENTINEL))
        return true;
    if (!is_reply(reply, REDIS_REPLY_ERROR) || server_state(reply) != OBSTACLE_NONE)
        return client_refuse(client, reply, "AUTH");

    /* No other reply is shown whole: some quote the command's arguments. */
    if (needs_none)
        return client_stop(client, OBSTACLE_PASSWORD_UNWANTED,
                           "the login was refused, because the server has no password");
    if (is_error_reply(reply, "ERR unknown command"))
        return client_fail(client, "the login was refused, because the server has no AUTH command");
    return client_stop(client, *password == '\0' ? OBSTACLE_USER_ALONE : OBSTACLE_WRONG_LOGIN,
                       "the login was refused (%.*s)", (int)strcspn(reply->str, " "), reply->str);
}

bool client_select(struct client *client, unsigned database)
{
    if (database == client->endpoint.database)
        return !client_failed(client);
    client->endpoint.database = database;
    client_queue(client, "SELECT %u", database);
    return client_expect(client, REDIS_REPLY_STATUS, "SELECT") != NULL;
}

bool client_open(struct client *client, const struct endpoint *endpoint)
{
    if (endpoint->sentinel.service != NULL)
        return sentinel_open(client, endpoint);
    if (client_dial(client, endpoint) &&
        (endpoint->user[0] != '\0' || endpoint->password[0] != '\0'))
        client_log_in(client, endpoint->user, endpoint->password);
    client->endpoint.database = 0; /* where a new connection starts */
    return client_select(client, endpoint->database);
}
