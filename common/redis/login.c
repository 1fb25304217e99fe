/* From an endpoint to a connection that is ready for commands. */
#include "common/redis/nodes.h"
#include "common/redis/sentinel.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

static bool needs_no_password(const redisReply *reply)
{
    return is_error_reply(reply, "ERR AUTH <password> called without") ||
           is_error_reply(reply, "ERR Client sent AUTH");
}

bool client_log_in(struct client *client, const char *user, const char *password)
{
    if (*user != '\0')
        client_queue(client, "AUTH %s %s", user, password);
    else
        client_queue(client, "AUTH %s", password);

    const redisReply *reply = client_reply(client);

    /* Behind a Sentinel, the password may have been meant for the Sentinel alone. */
    if (is_reply(reply, REDIS_REPLY_STATUS) ||
        (needs_no_password(reply) && client->endpoint.named_by == NAMED_BY_SENTINEL))
        return true;
    if (!is_reply(reply, REDIS_REPLY_ERROR) || server_state(reply) != OBSTACLE_NONE)
        return client_refuse(client, reply, "AUTH");

    /* No other reply is shown whole: some quote the command's arguments. */
    if (needs_no_password(reply)) {
        client_fail(client, "the login was refused, because the server has no password");
        return client_advise(client, OBSTACLE_PASSWORD_UNWANTED);
    }
    if (is_error_reply(reply, "ERR unknown command"))
        return client_fail(client, "the login was refused, because the server has no AUTH command");
    if (*password == '\0')
        return client_fail(client, "the login was refused. The URI has a user and no password; "
                                   "a password alone is written redis://:PASSWORD@HOST");
    client_fail(client, "the login was refused (%.*s)", (int)strcspn(reply->str, " "), reply->str);
    return client_advise(client, OBSTACLE_WRONG_LOGIN);
}

bool client_select(struct client *client, unsigned database)
{
    if (database == client->endpoint.database)
        return !client_failed(client);
    client->endpoint.database = database;
    client_queue(client, "SELECT %u", database);
    return client_expect(client, REDIS_REPLY_STATUS, "SELECT") != NULL;
}

static bool open_directly(struct client *client, const struct endpoint *at)
{
    if (!client_dial(client, at))
        return false;
    if ((at->user[0] != '\0' || at->password[0] != '\0') &&
        !client_log_in(client, at->user, at->password))
        return false;
    client->endpoint.database = 0; /* where a new connection starts */
    return client_select(client, at->database);
}

/* A redirect gives a node's IP address even where the cluster announces a host name for it.
 * Returns false if the node that redirected us would not say. */
static bool ask_for_hostname(struct endpoint *node)
{
    struct endpoint referrer = *node;
    struct node_line line;
    struct client client;

    memcpy(referrer.host, node->referrer.host, HOST_SIZE);
    memcpy(referrer.hostname, node->referrer.hostname, HOST_SIZE);
    referrer.port = node->referrer.port;
    open_directly(&client, &referrer);
    client_queue(&client, "CLUSTER NODES");

    const redisReply *reply = client_expect(&client, REDIS_REPLY_STRING, "CLUSTER NODES");
    for (char *rest = reply != NULL ? reply->str : NULL; rest != NULL && next_node(&rest, &line);)
        if (line.port == node->port && strcmp(line.ip, node->host) == 0 && *line.hostname != '\0')
            snprintf(node->hostname, sizeof node->hostname, "%s", line.hostname);
    client_close(&client);
    sodium_memzero(&referrer, sizeof referrer);
    return reply != NULL;
}

bool client_open(struct client *client, const struct endpoint *endpoint)
{
    if (endpoint->sentinel.service != NULL)
        return sentinel_open(client, endpoint);
    if (open_directly(client, endpoint) || !client->transport.misnamed ||
        endpoint->referrer.port == 0 || endpoint->hostname[0] != '\0')
        return !client_failed(client);

    struct endpoint named = *endpoint;

    if (!ask_for_hostname(&named)) {
        client_advise(client, OBSTACLE_HOSTNAME_FORBIDDEN);
    } else if (named.hostname[0] != '\0') {
        client_close(client);
        open_directly(client, &named);
    }
    sodium_memzero(&named, sizeof named);
    return !client_failed(client);
}
