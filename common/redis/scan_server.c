/* What a scan must read: one server or a cluster, which databases, and whether to start again. */
#include "common/redis/identity.h"
#include "common/redis/scan.h"
#include "common/util/number.h"

#include <string.h>

enum {
    ROUNDS_MAX = 3,
    DATABASES_MAX = 100000
};

void scan_problem(struct scan *scan, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (scan->problem_count < SCAN_PROBLEMS_MAX)
        vsnprintf(scan->problems[scan->problem_count], PROBLEM_SIZE, format, arguments);
    va_end(arguments);
    scan->problem_count++;
}

void scan_close(struct scan *scan, struct client *client)
{
    if (client_failed(client))
        scan_problem(scan, "%s", client->problem.text);
    client_close(client);
}

/* INFO lists the databases that hold keys. Without it, try each until there is no such database. */
static void read_databases(struct scan *scan, struct client *client, const char *info)
{
    const bool is_listed = strstr(info, "# Keyspace") != NULL;
    uint64_t number = 0;

    while (is_listed && !client_failed(client) && (info = strstr(info, "\ndb")) != NULL) {
        const char *after = parse_decimal(info += strlen("\ndb"), UINT32_MAX, &number);

        if (after != NULL && *after == ':' && client_select(client, (unsigned)number))
            scan_database(scan, client);
        else if (is_error_reply(client->reply, "NOPERM"))
            client_advise(client, OBSTACLE_DATABASES_FORBIDDEN);
    }
    while (!is_listed && !client_failed(client)) {
        scan_database(scan, client);

        const redisReply *reply = client_ask(client, "SELECT %u", ++client->endpoint.database);
        if (is_error_reply(reply, "ERR"))
            return;
        if (!is_reply(reply, REDIS_REPLY_STATUS))
            client_refuse(client, reply, "SELECT");
        if (is_error_reply(reply, "NOPERM"))
            client_advise(client, OBSTACLE_DATABASES_FORBIDDEN);
        if (client->endpoint.database == DATABASES_MAX)
            client_fail(client, "it has more than %d databases", DATABASES_MAX);
    }
}

void scan_node(struct scan *scan, struct client *client)
{
    if (client_ask(client, "INFO") == NULL && client->lost)
        client_advise(client, OBSTACLE_PROXY_SCAN);

    redisReply *reply = client_take_reply(client);
    const char *info = reply_text(reply);

    if (scan->every_database && !client->endpoint.names_database)
        read_databases(scan, client, info);
    else
        scan_database(scan, client);
    require_link(client, info);
    freeReplyObject(reply);
    scan->nodes++;
}

/* CLUSTER may be renamed or forbidden on a cluster too, so its refusal proves nothing. */
static void confirm_no_cluster(struct client *client)
{
    redisReply *refusal = client_take_reply(client);
    const redisReply *reply = client_ask(client, "INFO");
    const char *info = reply_text(reply);

    if (strstr(info, "\ncluster_enabled:1") || strstr(info, "_mode:cluster\r"))
        client_stop(client, OBSTACLE_CLUSTER_FORBIDDEN,
                    "this is a node of a cluster, but CLUSTER SLOTS was refused (%.200s)",
                    refusal->str);
    else if (strstr(info, "_mode:sentinel\r"))
        client_stop(client, OBSTACLE_MAYBE_SENTINEL, "this is a Sentinel");
    else if (server_state(reply) != OBSTACLE_NONE)
        client_refuse(client, reply, "INFO");
    else if (reply == NULL)
        client_advise(client, OBSTACLE_MAYBE_CLUSTER);
    else if (!strstr(info, "\ncluster_enabled:0") && !strstr(info, "_mode:standalone\r"))
        client_stop(
            client, OBSTACLE_MAYBE_CLUSTER,
            "CLUSTER SLOTS was refused (%.200s), and INFO does not say whether this is a cluster",
            refusal->str);
    freeReplyObject(refusal);
}

/* On a cluster, leaves the reply to CLUSTER SLOTS in the client. If it cannot tell, the client
 * fails. */
static bool is_cluster(struct client *client)
{
    const redisReply *reply = client_ask(client, "CLUSTER SLOTS");

    if (is_reply(reply, REDIS_REPLY_ARRAY) ||
        is_error_reply(reply, "ERR This instance has cluster support disabled"))
        return reply->type == REDIS_REPLY_ARRAY;
    if (client->lost)
        client_advise(client, OBSTACLE_PROXY_CLUSTER);
    else if (!is_reply(reply, REDIS_REPLY_ERROR) || server_state(reply) != OBSTACLE_NONE ||
             is_error_reply(reply, "NOAUTH"))
        client_refuse(client, reply, "CLUSTER SLOTS");
    else
        confirm_no_cluster(client);
    return false;
}

/* Returns whether the server changed under the scan, so that another round may do better. */
static bool scan_once(struct scan *scan, const struct endpoint *endpoint)
{
    struct client client;
    bool again = false;

    if (client_open(&client, endpoint) && !endpoint->standalone && is_cluster(&client))
        return scan_cluster(scan, &client, endpoint);
    if (!client_failed(&client)) {
        scan_node(scan, &client);
        again = client.transient && endpoint->sentinel.service != NULL;
    }
    scan_close(scan, &client);
    return again;
}

void scan_server(struct scan *scan, const struct endpoint *endpoint)
{
    const size_t nodes = scan->nodes, problem_count = scan->problem_count;
    const uint64_t unread = scan->unread;

    set_open(&scan->taken, NULL);
    set_open(&scan->gone, NULL);
    /* Only the last round's problems count, but no key is taken twice. */
    for (int round = 1; scan_once(scan, endpoint) && round < ROUNDS_MAX && !scan->constant_memory;
         round++) {
        scan->nodes = nodes;
        scan->problem_count = problem_count;
        scan->matched -= scan->unread - unread;
        scan->unread = unread;
    }
    set_close(&scan->taken);
    set_close(&scan->gone);
}
