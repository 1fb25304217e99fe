/*
 * Reads every primary of a cluster, and makes sure that no key slipped between them.
 *
 * Only a node itself knows for certain which slots it holds and which it is moving. So each one is
 * asked for its own line of CLUSTER NODES twice: before its keys are read, and after every node's
 * have been. If no line changed, no slot is moving, and each slot is on exactly one line, then each
 * slot stayed on one node throughout a whole SCAN of that node. A slot that left and came back
 * shows as a new epoch. If a line did change, the cluster is read again.
 *
 * The same line has the node's ID, which proves that an address led to the node that was meant.
 */
#include "common/redis/nodes.h"
#include "common/redis/scan.h"
#include "common/util/number.h"

#include <string.h>

enum {
    ID_SIZE = 64,
    NODES_MAX = SLOTS
};

struct address {
    const char *host; /* empty for the host in the URI */
    long long port;
};

struct primary {
    char id[ID_SIZE], ip[HOST_SIZE], hostname[HOST_SIZE];
    unsigned port;
    bool is_seed, unreachable;
    struct fingerprint holdings; /* its epoch and slots, before its keys were read */
};

/* One reading of the cluster. */
struct round {
    struct scan *scan;
    const struct endpoint *seed;
    redisReply *ranges; /* the seed's reply to CLUSTER SLOTS */
    ARRAY(struct primary) nodes;
    struct set ids;
    ARRAY(struct node_line) view; /* the last reply to CLUSTER NODES */

    /* What the second look found. */
    bool changed, partial;
    uint8_t claims[SLOTS]; /* 0, 1, or 2 for more */
    bool moving[SLOTS];
};

/* A range holds its first and last slots, its primary and its replicas. Each node is a preferred
 * host, a port and, from Redis 4 on, an ID. */
static bool is_range(const redisReply *range)
{
    if (!is_reply(range, REDIS_REPLY_ARRAY) || range->elements < 3)
        return false;

    const redisReply *node = range->element[2];
    return is_reply(node, REDIS_REPLY_ARRAY) && node->elements >= 2 &&
           is_reply(node->element[1], REDIS_REPLY_INTEGER);
}

/* CLUSTER SLOTS gives the address that the cluster wants clients to use. It leaves out a primary
 * that has no slot yet, which then gets the same kind of address as the others. */
static struct address preferred_address(const redisReply *ranges, const struct primary *node)
{
    for (size_t i = 0; i < ranges->elements; i++) {
        const redisReply *primary = ranges->element[i]->element[2];

        if (strcmp(reply_item(primary, 2), node->id) == 0)
            return (struct address){reply_item(primary, 0), primary->element[1]->integer};
    }
    const redisReply *example = ranges->element[0]->element[2]->element[0];

    if (!is_reply(example, REDIS_REPLY_STRING))
        return (struct address){"", node->port};

    const bool by_name = example->len > 0 && !is_ip_address(example->str);
    return (struct address){by_name && *node->hostname != '\0' ? node->hostname : node->ip,
                            node->port};
}

/* The node's own line comes first, and the others in the order of their slots, so that a report
 * lists its problems alike each time. */
static uint64_t place_of(const struct node_line *line)
{
    uint64_t slot = SLOTS;

    parse_decimal(line->slots, SLOTS, &slot);
    return line->myself ? 0 : 1 + slot;
}

static int by_place(const void *first, const void *second)
{
    const struct node_line *a = first, *b = second;

    if (place_of(a) != place_of(b))
        return place_of(a) < place_of(b) ? -1 : 1;
    return strcmp(a->id, b->id);
}

/* Returns the node's own line, which lasts until the client's next reply; or NULL. */
static const struct node_line *read_view(struct round *round, struct client *client)
{
    const redisReply *reply = client_ask(client, "CLUSTER NODES");
    char *rest = is_reply(reply, REDIS_REPLY_STRING) ? reply->str : NULL;
    struct node_line line;

    round->view.count = 0;
    while (rest != NULL && next_node(&rest, &line) && round->view.count < NODES_MAX)
        if (!array_push(&round->view, line))
            client_fail(client, "out of memory");
    if (rest == NULL && round->view.count > 0 && !client_failed(client)) {
        qsort(round->view.items, round->view.count, sizeof line, by_place);
        if (round->view.items[0].myself)
            return round->view.items;
    }
    client_refuse(client, reply, "CLUSTER NODES");
    if (is_error_reply(reply, "NOPERM"))
        client_advise(client, OBSTACLE_CLUSTER_FORBIDDEN);
    return NULL;
}

/* One node may not have heard yet of a primary that another knows. A primary that has failed and
 * has no slots was replaced, and stays listed until someone removes it. */
static void learn_primaries(struct round *round, struct client *client, bool is_seed)
{
    for (size_t i = 0; i < round->view.count && !client_failed(client); i++) {
        const struct node_line *line = &round->view.items[i];
        struct primary node = {.port = line->port, .is_seed = is_seed && line->myself};

        if (!line->primary || (line->given_up && *line->slots == '\0') ||
            !set_add(&round->ids, (hlg_bytes){line->id, strlen(line->id)}))
            continue;
        snprintf(node.id, sizeof node.id, "%s", line->id);
        snprintf(node.ip, sizeof node.ip, "%s", line->ip);
        snprintf(node.hostname, sizeof node.hostname, "%s", line->hostname);
        if (round->nodes.count == NODES_MAX)
            client_fail(client, "the cluster lists more than %d primaries", NODES_MAX);
        else if (!array_push(&round->nodes, node))
            client_fail(client, "out of memory");
    }
    if (round->ids.out_of_memory)
        client_fail(client, "out of memory");
}

/* Opens a zeroed client, and returns the node's own line or NULL. The URI may name a load balancer,
 * and nodes may announce no address, so there are up to three to try. */
static const struct node_line *reach(struct round *round, const struct primary *node,
                                     struct client *client)
{
    const struct address addresses[] = {
        {NULL}, preferred_address(round->ranges, node), {node->ip, node->port}};

    for (int i = node->is_seed ? 0 : 1; i < (*node->ip != '\0' ? 3 : 2); i++) {
        struct endpoint endpoint = *round->seed;

        if (i > 0 && !endpoint_move(&endpoint, addresses[i].host, addresses[i].port))
            continue;
        if (i > 0)
            memcpy(endpoint.hostname, node->hostname, HOST_SIZE);
        client_close(client);
        client_open(client, &endpoint);

        const struct node_line *self = read_view(round, client);
        if (self != NULL && strcmp(self->id, node->id) == 0)
            return self;
        if (self != NULL)
            client_stop(client, OBSTACLE_SHARED_ADDRESS,
                        "node %.63s answers here in place of primary %s, which was not read",
                        self->id, node->id);
        else if (i == 0 || *addresses[i].host != '\0') /* the fault is not in the address */
            break;
    }
    if (!client_failed(client))
        scan_problem(round->scan, "the cluster has no address for its primary %s", node->id);
    return NULL;
}

/* A digest, since the slots may take 90 KB to list. */
static struct fingerprint holdings_of(const struct round *round, const struct node_line *self)
{
    return fingerprint_of(round->ids.key, (hlg_bytes){self->holdings, strlen(self->holdings)});
}

static void count_claims(struct round *round, const struct node_line *self)
{
    struct slot_range range;

    for (const char *rest = self->slots; next_slots(&rest, &range);) {
        if (range.moving)
            round->moving[range.first] = true;
        else if (self->primary)
            for (unsigned slot = range.first; slot <= range.last; slot++)
                round->claims[slot] = round->claims[slot] == 0 ? 1 : 2;
    }
}

static void read_node(struct round *round, size_t index)
{
    struct client client = {0};
    struct primary *node = &round->nodes.items[index];
    const struct node_line *self = reach(round, node, &client);

    node->unreachable = self == NULL;
    if (self != NULL) {
        node->holdings = holdings_of(round, self);
        learn_primaries(round, &client, false);
        if (self->primary)
            scan_node(round->scan, &client);
    }
    scan_close(round->scan, &client);
}

/* A node that is first heard of now has not been read. Its holdings are zero, so they differ. */
static void look_again(struct round *round, size_t index)
{
    struct client client = {0};
    const struct primary *node = &round->nodes.items[index];
    const struct node_line *self = node->unreachable ? NULL : reach(round, node, &client);

    round->partial |= self == NULL;
    if (self != NULL) {
        const struct fingerprint now = holdings_of(round, self);

        round->changed |= memcmp(&now, &node->holdings, sizeof now) != 0;
        count_claims(round, self);
        learn_primaries(round, &client, false);
    }
    scan_close(round->scan, &client);
}

/* Returns whether the cluster has changed and settled, so that another round may read it whole. */
static bool judge(struct round *round)
{
    unsigned moving = 0, first_moving = 0, unclaimed = 0, disputed = 0;

    for (unsigned slot = 0; slot < SLOTS; slot++) {
        if (round->moving[slot] && moving++ == 0)
            first_moving = slot;
        unclaimed += round->claims[slot] == 0;
        disputed += round->claims[slot] > 1;
    }
    if (moving > 0)
        scan_problem(round->scan,
                     "slot %u%s is half moved, so keys may have been missed. Run this again when "
                     "resharding has ended; if it was cut off, redis-cli --cluster fix HOST:PORT "
                     "finishes it",
                     first_moving, moving > 1 ? ", among others," : "");
    else if (round->changed)
        scan_problem(round->scan, "the cluster's slots kept moving while it was read, so keys may "
                                  "have been missed; run this again when it has settled");
    else if (disputed > 0)
        scan_problem(round->scan, "%u of the cluster's slots have more than one primary", disputed);
    if (unclaimed > 0 && !round->partial)
        scan_problem(round->scan, "%u of the cluster's slots have no primary", unclaimed);
    return round->changed && moving == 0;
}

static bool list_primaries(struct round *round, struct client *seed)
{
    const redisReply *ranges = round->ranges = client_take_reply(seed);

    for (size_t i = 0; i < ranges->elements; i++)
        if (i == SLOTS || !is_range(ranges->element[i]))
            return client_refuse(seed, ranges, "CLUSTER SLOTS");
    if (ranges->elements == 0)
        return client_fail(seed, "all %d of the cluster's slots have no primary", SLOTS);
    if (read_view(round, seed) != NULL)
        learn_primaries(round, seed, true);
    return !client_failed(seed);
}

bool scan_cluster(struct scan *scan, struct client *seed, const struct endpoint *endpoint)
{
    struct round round = {.scan = scan, .seed = endpoint};
    bool again = false;

    scan->is_cluster = true;
    set_open(&round.ids, NULL);

    const bool listed = list_primaries(&round, seed);
    scan_close(scan, seed);
    if (listed) {
        for (size_t i = 0; i < round.nodes.count; i++)
            read_node(&round, i);
        for (size_t i = 0; i < round.nodes.count; i++)
            look_again(&round, i);
        again = judge(&round);
    }
    freeReplyObject(round.ranges);
    array_free(&round.nodes);
    array_free(&round.view);
    set_close(&round.ids);
    return again;
}
