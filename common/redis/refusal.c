/* Turns an unexpected reply into a failure with its cause. */
#include "common/redis/client.h"
#include "common/util/table.h"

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

bool is_error_reply(const redisReply *reply, const char *prefix)
{
    return is_reply(reply, REDIS_REPLY_ERROR) && strncmp(reply->str, prefix, strlen(prefix)) == 0;
}

static struct state state_of(const redisReply *reply)
{
    for (size_t i = 0; i < LENGTH(states); i++)
        if (is_error_reply(reply, states[i].prefix))
            return states[i];
    return (struct state){0};
}

enum obstacle server_state(const redisReply *reply)
{
    return state_of(reply).obstacle;
}

bool is_transient_reply(const redisReply *reply)
{
    return state_of(reply).transient;
}

bool may_need_get(const redisReply *reply)
{
    return is_error_reply(reply, "WRONGTYPE") ||
           (is_error_reply(reply, "ERR") && !is_error_reply(reply, "ERR unknown command") &&
            server_state(reply) == OBSTACLE_NONE);
}

bool client_refuse(struct client *client, const redisReply *reply, const char *command)
{
    const bool may_be_sentinel = is_error_reply(reply, "ERR unknown command") &&
                                 client->endpoint.path[0] == '\0' &&
                                 client->endpoint.named_by == NAMED_BY_USER;

    if (client_failed(client))
        return false;
    if (is_error_reply(reply, "NOAUTH") ||
        is_error_reply(reply, "ERR Protocol error: unauthenticated"))
        return client_stop(client, OBSTACLE_PASSWORD_NEEDED, "the server wants a password");
    if (!is_reply(reply, REDIS_REPLY_ERROR))
        return client_fail(client, "the reply to %s is not of the kind that Redis gives", command);
    client->transient = is_transient_reply(reply);
    return client_stop(client, may_be_sentinel ? OBSTACLE_MAYBE_SENTINEL : server_state(reply),
                       "%s was refused: %.300s", command, reply->str);
}
