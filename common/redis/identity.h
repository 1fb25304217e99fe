/* Whether a server can still be trusted to hold the writes that it has acknowledged. */
#ifndef COMMON_REDIS_IDENTITY_H
#define COMMON_REDIS_IDENTITY_H

#include "common/redis/client.h"

struct identity {
    char run[41];      /* new at each start; empty if the server refuses INFO */
    char ancestor[41]; /* the replication ID of the primary that it last took over from */
    bool is_replica;
};

/* Takes the text of INFO, or "" if that was refused. HELLO then gives the role. */
struct identity identity_of(struct client *client, const char *info);

/* Takes the same text. Stops the client and returns false if the server is a replica that is not
 * known to have its primary. */
bool require_link(struct client *client, const char *info);

/* False if the server has restarted, been replaced, or been a replica in between. Without INFO,
 * only an unbroken connection shows that it has not. */
bool identity_is_kept(const struct identity *before, const struct identity *now,
                      bool same_connection);

#endif
