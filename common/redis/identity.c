#include "common/redis/identity.h"

#include <string.h>

/* HELLO needs no permission. A proxy may not have it, and is then taken for a primary. */
static bool hello_says_replica(struct client *client)
{
    client_queue(client, "HELLO 2");

    const redisReply *fields = client_reply(client);
    for (size_t i = 1; is_reply(fields, REDIS_REPLY_ARRAY) && i < fields->elements; i += 2)
        if (is_reply(fields->element[i], REDIS_REPLY_STRING) &&
            strcmp(fields->element[i]->str, "replica") == 0)
            return true;
    return false;
}

struct identity identity_of(struct client *client, const char *info)
{
    struct identity identity;

    info_field(info, "run_id", identity.run, sizeof identity.run);
    info_field(info, "master_replid2", identity.ancestor, sizeof identity.ancestor);
    identity.is_replica =
        *info != '\0' ? strstr(info, "\nrole:slave") != NULL : hello_says_replica(client);
    return identity;
}

bool identity_is_kept(const struct identity *before, const struct identity *now,
                      bool same_connection)
{
    /* A primary resets the ancestor to zeros when it gets its first replica, which loses nothing.
     */
    const bool was_promoted = now->ancestor[strspn(now->ancestor, "0")] != '\0' &&
                              strcmp(now->ancestor, before->ancestor) != 0;

    if (now->is_replica && !before->is_replica)
        return false;
    if (*before->run == '\0' || *now->run == '\0')
        return same_connection;
    return strcmp(now->run, before->run) == 0 && !was_promoted;
}
