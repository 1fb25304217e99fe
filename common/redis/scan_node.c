/* One server of a scan: whether its data is current, and which of its databases hold keys. */
#include "common/redis/identity.h"
#include "common/redis/scan.h"
#include "common/util/number.h"

#include <string.h>

enum {
    DATABASES_MAX = 100000
};

static void read_listed_databases(struct scan *scan, struct client *client, const char *info)
{
    uint64_t number;

    while (!client_failed(client) && (info = strstr(info, "\ndb")) != NULL) {
        const char *after = parse_decimal(info += strlen("\ndb"), UINT32_MAX, &number);

        if (after != NULL && *after == ':' && client_select(client, (unsigned)number))
            scan_database(scan, client);
        else if (is_error_reply(client->reply, "NOPERM"))
            client_advise(client, OBSTACLE_DATABASES_FORBIDDEN);
    }
}

/* Without INFO, try each number until the server has no such database. */
static void read_each_database(struct scan *scan, struct client *client)
{
    for (unsigned next = 1; next <= DATABASES_MAX; next++) {
        scan_database(scan, client);
        client_queue(client, "SELECT %u", next);

        const redisReply *reply = client_reply(client);
        if (is_error_reply(reply, "ERR"))
            return;
        if (!is_reply(reply, REDIS_REPLY_STATUS)) {
            client_refuse(client, reply, "SELECT");
            if (is_error_reply(reply, "NOPERM"))
                client_advise(client, OBSTACLE_DATABASES_FORBIDDEN);
            return;
        }
        client->endpoint.database = next;
    }
    client_fail(client, "it has more than %d databases", DATABASES_MAX);
}

void scan_node(struct scan *scan, struct client *client)
{
    client_queue(client, "INFO");
    if (client_reply(client) == NULL) {
        client_refuse(client, NULL, "INFO");
        client_advise(client, client->lost ? OBSTACLE_PROXY_SCAN : OBSTACLE_NONE);
    }

    redisReply *reply = client_take_reply(client);
    const char *info = is_reply(reply, REDIS_REPLY_STRING) ? reply->str : "";
    const bool link_unknown = *info == '\0' && identity_of(client, info).is_replica;

    if (!scan->every_database || client->endpoint.names_database)
        scan_database(scan, client);
    else if (strstr(info, "# Keyspace") != NULL)
        read_listed_databases(scan, client, info);
    else
        read_each_database(scan, client);
    if (!client_failed(client) && strstr(info, "\nmaster_link_status:down") != NULL) {
        client_fail(client, "its link to its primary is down, so its keys may be out of date");
        client_advise(client, OBSTACLE_LINK_DOWN);
    } else if (!client_failed(client) && link_unknown) {
        client_fail(client, "it is a replica, and refuses INFO, so its keys may be out of date");
        client_advise(client, OBSTACLE_LINK_UNKNOWN);
    }
    freeReplyObject(reply);
    scan->nodes++;
}
