/* Whether a scan must read one server or a cluster, and whether it must start again. */
#include "common/redis/scan.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    ROUNDS_MAX = 3
};

void scan_problem(struct scan *scan, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (scan->problem_count < SCAN_PROBLEMS_MAX)
        vsnprintf(scan->problems[scan->problem_count], CLIENT_ERROR_SIZE, format, arguments);
    va_end(arguments);
    scan->problem_count++;
}

void scan_close(struct scan *scan, struct client *client)
{
    if (client_failed(client))
        scan_problem(scan, "%s", client->problem.text);
    client_close(client);
}

static bool info_says(const redisReply *info, const char *line)
{
    return is_reply(info, REDIS_REPLY_STRING) && strstr(info->str, line) != NULL;
}

/* CLUSTER may be renamed or forbidden on a cluster too, so its refusal proves nothing. */
static void confirm_no_cluster(struct client *client, const redisReply *refusal)
{
    char words[200];

    snprintf(words, sizeof words, "%s", refusal->str);
    client_queue(client, "INFO");

    const redisReply *info = client_reply(client);
    const bool clustered =
        info_says(info, "\ncluster_enabled:1") || info_says(info, "_mode:cluster\r");

    if (clustered) {
        client_fail(client, "this is a node of a cluster, but CLUSTER SLOTS was refused (%s)",
                    words);
        client_advise(client, OBSTACLE_CLUSTER_FORBIDDEN);
    } else if (info_says(info, "_mode:sentinel\r")) {
        client_fail(client, "this is a Sentinel");
        client_advise(client, OBSTACLE_MAYBE_SENTINEL);
    } else if (server_state(info) != OBSTACLE_NONE) {
        client_refuse(client, info, "INFO");
    } else if (!info_says(info, "\ncluster_enabled:0") && !info_says(info, "_mode:standalone\r")) {
        if (info == NULL)
            client_refuse(client, info, "INFO");
        client_fail(client,
                    "CLUSTER SLOTS was refused (%s), and INFO does not say whether this is "
                    "a cluster",
                    words);
        client_advise(client, OBSTACLE_MAYBE_CLUSTER);
    }
}

/* On a cluster, leaves the reply to CLUSTER SLOTS in the client. If it cannot tell, the client
 * fails. */
static bool is_cluster(struct client *client)
{
    client_queue(client, "CLUSTER SLOTS");

    const redisReply *reply = client_reply(client);
    if (is_reply(reply, REDIS_REPLY_ARRAY))
        return true;
    if (is_error_reply(reply, "ERR This instance has cluster support disabled"))
        return false;
    if (is_reply(reply, REDIS_REPLY_ERROR) && server_state(reply) == OBSTACLE_NONE &&
        !is_error_reply(reply, "NOAUTH")) {
        confirm_no_cluster(client, reply);
        return false;
    }
    client_refuse(client, reply, "CLUSTER SLOTS");
    if (client->lost)
        client_advise(client, OBSTACLE_PROXY_CLUSTER);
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
    /* Only the last round's problems count, but keys that an earlier one read are not taken again.
     */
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
