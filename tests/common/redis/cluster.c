/* Clusters in states that a real one passes through too quickly to test: this file is the
 * transport. The node on port 1 is named a, that on 2 b, and so on. Each holds one sketch, named
 * like itself. */
#include "common/redis/nodes.h"
#include "common/redis/scan.h"
#include "tests/support/check.h"

#define LINE(id, port, flags, epoch, slots)                                                        \
    id " 192.0.2.1:" #port "@9 " flags " - 0 0 " #epoch " connected" slots "\n"
#define A(flags) LINE("a", 1, flags, 1, " 0-99")
#define B(flags) LINE("b", 2, flags, 2, " 100-16383")
#define ME "myself,master"

enum {
    PORTS = 4,
    VIEWS = 8,
    BALANCER = 9 /* a port that leads to a and b in turn */
};

/* A node's replies to CLUSTER NODES, in order. The last is repeated. Without any, it is down. */
typedef const char *const views[PORTS][VIEWS];

static struct {
    views *views;
    size_t asked[PORTS];
    unsigned balanced;
    char replies[4096], visited[16];
} network;

double monotonic_seconds(void)
{
    return 0;
}

void sleep_until(double deadline)
{
    (void)deadline;
}

const char *transport_open(struct transport *transport, const struct endpoint *endpoint,
                           double deadline)
{
    (void)deadline;
    transport->descriptor =
        (int)(endpoint->port == BALANCER ? network.balanced++ % 2 : endpoint->port - 1);
    return (*network.views)[transport->descriptor][0] != NULL ? NULL : "refused";
}

static void answer(int node, const redisReply *command)
{
    const char *name = command->element[0]->str;
    char *end = strchr(network.replies, '\0');
    const size_t room = sizeof network.replies - strlen(network.replies);

    if (strcmp(name, "SCAN") == 0) {
        snprintf(end, room, "*2\r\n$1\r\n0\r\n*1\r\n$1\r\n%c\r\n", 'a' + node);
    } else if (strcmp(name, "CLUSTER") != 0) {
        snprintf(end, room, "%s\r\n",
                 *name == 'T'   ? "+string"
                 : *name == 'S' ? ":4"
                                : "$4\r\nHYLL");
    } else if (strcmp(command->element[1]->str, "SLOTS") == 0) {
        snprintf(end, room, "*1\r\n*3\r\n:0\r\n:99\r\n*3\r\n$9\r\n192.0.2.1\r\n:1\r\n$1\r\na\r\n");
    } else {
        const char *const *view = &(*network.views)[node][network.asked[node]];

        snprintf(end, room, "$%zu\r\n%s\r\n", strlen(*view), *view);
        network.asked[node] += view[1] != NULL;
    }
}

const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline)
{
    redisReader *reader = present(redisReaderCreate());
    void *command;

    (void)deadline;
    redisReaderFeed(reader, bytes, size);
    while (redisReaderGetReply(reader, &command) == REDIS_OK && command != NULL) {
        answer(transport->descriptor, command);
        freeReplyObject(command);
    }
    redisReaderFree(reader);
    return NULL;
}

const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline)
{
    (void)transport, (void)deadline;
    *size = (size_t)snprintf(bytes, *size, "%s", network.replies);
    *network.replies = '\0';
    return *size > 0 ? NULL : "silent";
}

void transport_close(struct transport *transport)
{
    (void)transport;
}

static bool take(void *context, const struct scanned_key *key, struct problem *problem)
{
    (void)context, (void)problem;
    strncat(network.visited, key->name.data, 1);
    return true;
}

/* `problem` is part of the first problem, or NULL if the scan must be complete. */
static void check(views *cluster, unsigned port, const char *visited, const char *problem)
{
    struct scan scan = {.pattern = "*", .limit = 100, .take = take};

    memset(&network, 0, sizeof network);
    network.views = cluster;
    scan_server(&scan, &(struct endpoint){.host = "192.0.2.1", .port = port});
    assert_string_equal(network.visited, visited);
    assert_int_equal(scan.matched, strlen(visited));
    if (problem == NULL)
        assert_string_equal(scan.problem_count > 0 ? scan.problems[0] : "none", "none");
    else if (scan.problem_count == 0 || strstr(scan.problems[0], problem) == NULL)
        fail_msg("the problem is not \"%s\", but \"%s\"", problem, scan.problems[0]);
}

TEST(any_node_or_a_load_balancer_may_be_named)
{
    static views cluster = {{A(ME) B("master")},
                            {A("master") B(ME)},
                            {A("master") B("master") LINE("c", 3, "myself,slave", 1, "")}};

    check(&cluster, 2, "ba", NULL);
    check(&cluster, 3, "ab", NULL);
    check(&cluster, BALANCER, "ab", NULL);
}

TEST(a_primary_is_read_if_any_node_knows_it)
{
    static views cluster = {{A(ME) B("master")},
                            {A("master") B(ME) LINE("c", 3, "master,nofailover", 0, "")},
                            {LINE("c", 3, ME, 0, "")}};
    static views late = {{A(ME) B("master")},
                         {B(ME), B(ME) LINE("c", 3, "master", 0, "")},
                         {LINE("c", 3, ME, 0, "")}};

    check(&cluster, 1, "abc", NULL);
    check(&late, 1, "abc", NULL);
}

TEST(only_a_primary_that_was_replaced_may_be_down)
{
    static views replaced = {{A(ME) B("master") LINE("c", 3, "master,fail", 0, "") LINE(
                                 "d", 0, "master,noaddr", 0, "") LINE("e", 4, "handshake", 0, "")},
                             {B(ME)}};
    static views suspected = {{A(ME) B("master") LINE("c", 3, "master,fail?", 0, "")}, {B(ME)}};
    static views failed = {{A(ME) B("master,fail")}};
    static views unplaced = {{A(ME) "b :0@0 master,noaddr - 0 0 2 disconnected 100-16383\n"}};

    check(&replaced, 1, "ab", NULL);
    check(&suspected, 1, "ab", ":3: cannot connect");
    check(&failed, 1, "a", ":2: cannot connect");
    check(&unplaced, 1, "a", "no address for its primary b");
}

TEST(a_node_that_answers_for_another_is_not_taken_for_it)
{
    static views cluster = {{A(ME) LINE("b", 1, "master", 2, " 100-16383")}};

    check(&cluster, 1, "a", "node a answers here in place of primary b");
}

TEST(each_slot_needs_one_primary_that_claims_it_itself)
{
    static views unclaimed = {{A(ME) B("master")}, {LINE("b", 2, ME, 2, " 102-16383")}};
    static views disputed = {{A(ME) B("master")}, {LINE("b", 2, ME, 2, " 97 100-16383")}};
    static views demoted = {{A(ME) B("master")}, {LINE("b", 2, "myself,slave", 2, "")}};
    static views moving = {{A(ME) B("master")}, {LINE("b", 2, ME, 2, " 100-16383 [7-<-a]")}};

    check(&unclaimed, 1, "ab", "2 of the cluster's slots have no primary");
    check(&disputed, 1, "ab", "1 of the cluster's slots have more than one");
    check(&demoted, 1, "a", "16284 of the cluster's slots have no primary");
    check(&moving, 1, "ab", "slot 7 is half moved");
}

/* A new epoch is all that shows of a slot that left and came back. */
#define B_AT(epoch) LINE("b", 2, ME, epoch, " 100-16383")

TEST(a_cluster_that_changes_is_read_three_times_at_most)
{
    static views settling = {{A(ME) B("master")}, {B_AT(2), B_AT(3), B_AT(4), B_AT(5)}};
    static views restless = {{A(ME) B("master")},
                             {B_AT(2), B_AT(3), B_AT(4), B_AT(5), B_AT(6), B_AT(7)}};

    check(&settling, 1, "ab", NULL);
    check(&restless, 1, "ab", "kept moving");
}

TEST(a_malformed_line_is_not_passed_over)
{
    static views clusters[] = {{{A(ME) "b 192.0.2.1:2@9 master\n"}},
                               {{A(ME) LINE("b", 2, "master", 2, " 100-16384")}},
                               {{A(ME) LINE("b", 2, "master", 2, " 200-100")}},
                               {{A(ME) LINE("b", 2, "master", 2, " [7->-a")}},
                               {{A(ME) LINE("b", x, "master", 2, "")}},
                               {{A("master")}}};

    for (size_t i = 0; i < LENGTH(clusters); i++)
        check(&clusters[i], 1, "", "CLUSTER NODES is not of the kind");
}

TEST(every_form_of_address_is_read)
{
    char text[] = "a 192.0.2.1:7000 master - 0 0 1 connected\r\n"
                  "b 2001:db8::1:7001@17001,b.invalid,shard-id=9 master - 0 0 1 connected 5\n"
                  "c :7002@17002,,tls-port=0 master - 0 0 1 connected";
    char *rest = text, read[200] = "";
    struct node_line node;

    while (next_node(&rest, &node))
        snprintf(strchr(read, '\0'), 60, "%s|%u|%s|%s;", node.ip, node.port, node.hostname,
                 node.slots);
    assert_null(rest);
    assert_string_equal(read, "192.0.2.1|7000||;2001:db8::1|7001|b.invalid|5;|7002||;");
}

TEST_MAIN(CASE(any_node_or_a_load_balancer_may_be_named),
          CASE(a_primary_is_read_if_any_node_knows_it),
          CASE(only_a_primary_that_was_replaced_may_be_down),
          CASE(a_node_that_answers_for_another_is_not_taken_for_it),
          CASE(each_slot_needs_one_primary_that_claims_it_itself),
          CASE(a_cluster_that_changes_is_read_three_times_at_most),
          CASE(a_malformed_line_is_not_passed_over), CASE(every_form_of_address_is_read))
