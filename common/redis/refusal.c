/* Turns an unexpected reply into a failure with its cause. */
#include "common/redis/client.h"
#include "common/util/table.h"

#include <stdio.h>
#include <string.h>

/* States of the server, which have nothing to do with who asked. None of them quotes a command. */
static const struct state {
    const char *prefix;
    bool transient;
    enum obstacle obstacle;
} states[] = {
    {"LOADING ", true, OBSTACLE_LOADING},
    {"BUSY ", true, OBSTACLE_BUSY},
    {"TRYAGAIN ", true, OBSTACLE_SLOT_MOVING},
    {"CLUSTERDOWN ", true, OBSTACLE_CLUSTER_DOWN},
    {"MASTERDOWN ", true, OBSTACLE_LINK_DOWN},
    {"READONLY ", true, OBSTACLE_READ_ONLY},
    {"NOREPLICAS ", true, OBSTACLE_TOO_FEW_REPLICAS},
    {"OOM ", false, OBSTACLE_OUT_OF_MEMORY},
    {"MISCONF ", false, OBSTACLE_CANNOT_SAVE},
    {"DENIED ", false, OBSTACLE_PROTECTED_MODE},
    {"ERR max number of clients", true, OBSTACLE_TOO_MANY_CLIENTS},
};

static const struct state *state_of(const redisReply *reply)
{
    for (size_t i = 0; i < LENGTH(states); i++)
        if (is_error_reply(reply, states[i].prefix))
            return &states[i];
    return NULL;
}

bool is_error_reply(const redisReply *reply, const char *prefix)
{
    return is_reply(reply, REDIS_REPLY_ERROR) && strncmp(reply->str, prefix, strlen(prefix)) == 0;
}

enum obstacle server_state(const redisReply *reply)
{
    const struct state *state = state_of(reply);

    return state != NULL ? state->obstacle : OBSTACLE_NONE;
}

bool is_transient_reply(const redisReply *reply)
{
    const struct state *state = state_of(reply);

    return state != NULL && state->transient;
}

bool may_need_get(const redisReply *reply)
{
    return is_error_reply(reply, "WRONGTYPE") ||
           (is_error_reply(reply, "ERR") && !is_error_reply(reply, "ERR unknown command") &&
            state_of(reply) == NULL);
}

bool client_advise(struct client *client, enum obstacle obstacle)
{
    char *const text = client->problem.text;
    size_t used = strlen(text);

    if (used == 0 || obstacle == OBSTACLE_NONE || client->endpoint.advice == NULL)
        return false;
    used -= text[used - 1] == '.';
    snprintf(text + used, sizeof client->problem.text - used, ". %s",
             client->endpoint.advice[obstacle]);
    return false;
}

/* The command's name goes before the advice. */
static void name_lost_command(struct client *client, const char *command)
{
    snprintf(client->problem.text + client->lost_at, sizeof client->problem.text - client->lost_at,
             " during %s", command);
    client->lost_at = 0;
    client_advise(client, client->transport.obstacle);
}

bool client_refuse(struct client *client, const redisReply *reply, const char *command)
{
    const struct state *state = state_of(reply);

    if (client->lost_at != 0)
        name_lost_command(client, command);
    if (client_failed(client))
        return false;
    if (is_error_reply(reply, "NOAUTH") ||
        is_error_reply(reply, "ERR Protocol error: unauthenticated")) {
        client_fail(client, "the server wants a password");
        return client_advise(client, OBSTACLE_PASSWORD_NEEDED);
    }
    if (!is_reply(reply, REDIS_REPLY_ERROR))
        return client_fail(client, "the reply to %s is not of the kind that Redis gives", command);
    client_fail(client, "%s was refused: %.300s", command, reply->str);
    if (state != NULL) {
        client->transient = state->transient;
        client_advise(client, state->obstacle);
    } else if (is_error_reply(reply, "ERR unknown command") && client->endpoint.path[0] == '\0' &&
               client->endpoint.named_by == NAMED_BY_USER) {
        client_advise(client, OBSTACLE_MAYBE_SENTINEL);
    }
    return false;
}
