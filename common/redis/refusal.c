/* What a reply that was not the one hoped for means, and what to do about it. */
#include "common/redis/client.h"
#include "common/util/table.h"

#include <stdio.h>
#include <string.h>

/* States of the server, which have nothing to do with who asked. None of them quotes a command. */
static const struct state {
    const char *prefix;
    bool transient;
    const char *advice;
} states[] = {
    {"LOADING ", true, "Try again when the server has loaded its data"},
    {"BUSY ", true, "Try again when the script that holds up the server has ended"},
    {"TRYAGAIN ", true, "A slot is being moved; try again when it has arrived"},
    {"CLUSTERDOWN ", true, "redis-cli --cluster check HOST:PORT shows what the cluster lacks"},
    {"MASTERDOWN ", true, "This is a replica that has lost its primary; name the primary"},
    {"READONLY ", true, "Name the primary, or a Sentinel with --sentinel NAME"},
    {"OOM ", false, "Free some of the server's memory, or raise its maxmemory"},
    {"MISCONF ", false, "The server cannot save its data; its log says why"},
    {"DENIED ", false, "Give the server a password, or connect from its own machine"},
    {"ERR max number of clients", true, "Try again later, or raise the server's maxclients"},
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

const char *state_advice(const redisReply *reply)
{
    const struct state *state = state_of(reply);

    return state != NULL ? state->advice : NULL;
}

bool is_transient_reply(const redisReply *reply)
{
    const struct state *state = state_of(reply);

    return state != NULL && state->transient;
}

void client_advise(struct client *client, const char *advice)
{
    size_t used = strlen(client->error);

    if (used == 0 || advice == NULL)
        return;
    used -= client->error[used - 1] == '.';
    snprintf(client->error + used, sizeof client->error - used, ". %s", advice);
}

/* The command's name goes before the transport's advice. */
static void name_lost_command(struct client *client, const char *command)
{
    snprintf(client->error + client->lost_at, sizeof client->error - client->lost_at, " during %s",
             command);
    client->lost_at = 0;
    client_advise(client, client->transport.advice);
}

bool client_refuse(struct client *client, const redisReply *reply, const char *command)
{
    const struct state *state = state_of(reply);

    if (client->lost_at != 0)
        name_lost_command(client, command);
    if (client_failed(client))
        return false;
    if (is_error_reply(reply, "NOAUTH") ||
        is_error_reply(reply, "ERR Protocol error: unauthenticated"))
        return client_fail(client, "the server wants a password; set REDISCLI_AUTH");
    if (!is_reply(reply, REDIS_REPLY_ERROR))
        return client_fail(client, "the reply to %s is not of the kind that Redis gives", command);
    client_fail(client, "%s was refused: %.300s", command, reply->str);
    if (state != NULL) {
        client->transient = state->transient;
        client_advise(client, state->advice);
    } else if (is_error_reply(reply, "ERR unknown command") && client->endpoint.path[0] == '\0' &&
               client->endpoint.named_by == NAMED_BY_USER) {
        client_advise(client, "If this is a Sentinel, add --sentinel NAME");
    }
    return false;
}
