#include "common/redis/identity.h"

#include <string.h>

struct identity identity_of(struct client *client, const char *info)
{
    struct identity identity;

    info_field(info, "run_id", identity.run, sizeof identity.run);
    info_field(info, "master_replid2", identity.ancestor, sizeof identity.ancestor);
    /* HELLO needs no permission. A proxy may not have it, and is then taken for a primary. */
    identity.is_replica =
        *info != '\0' ? strstr(info, "\nrole:slave") != NULL
                      : strcmp(reply_field(client_ask(client, "HELLO 2"), "role"), "replica") == 0;
    return identity;
}

bool require_link(struct client *client, const char *info)
{
    if (strstr(info, "\nmaster_link_status:down") != NULL)
        return client_stop(client, OBSTACLE_LINK_DOWN,
                           "its link to its primary is down, so its keys may be out of date");
    return *info != '\0' || !identity_of(client, info).is_replica ||
           client_stop(client, OBSTACLE_LINK_UNKNOWN,
                       "it is a replica, and refuses INFO, so its keys may be out of date");
}

bool identity_is_kept(const struct identity *before, const struct identity *now,
                      bool same_connection)
{
    /* A primary's first replica resets the ancestor to zeros, which loses nothing. */
    const bool was_promoted = now->ancestor[strspn(now->ancestor, "0")] != '\0' &&
                              strcmp(now->ancestor, before->ancestor) != 0;

    if (now->is_replica && !before->is_replica)
        return false;
    if (*before->run == '\0' || *now->run == '\0')
        return same_connection;
    return strcmp(now->run, before->run) == 0 && !was_promoted;
}
