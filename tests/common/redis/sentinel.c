/* A Sentinel on port 1 and the servers that it names, on a clock that moves only when one hangs or
 * we pause: this file is the transport. */
#include "common/redis/sentinel.h"
#include "tests/support/check.h"

enum port {
    SENTINEL = '1',
    PRIMARY,
    REPLICA,
    HUNG
};

static const struct endpoint sentinel = {
    .host = "sentinel.invalid", .port = 1, .timeout_seconds = 10, .sentinel.service = "shop"};

static double now;
static const char *answers; /* a port for each connection to the Sentinel; the last is repeated */

double monotonic_seconds(void)
{
    return now;
}

void sleep_until(double deadline)
{
    (void)deadline;
    now += 1;
}

const char *transport_open(struct transport *transport, const struct endpoint *endpoint,
                           double deadline)
{
    (void)deadline;
    transport->descriptor = '0' + (int)endpoint->port;
    return NULL;
}

const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline)
{
    (void)transport, (void)bytes, (void)size, (void)deadline;
    return NULL;
}

const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline)
{
    if (transport->descriptor == HUNG) {
        now = deadline;
        return "late";
    }
    if (transport->descriptor == SENTINEL) {
        snprintf(bytes, *size, "*2\r\n$9\r\na.invalid\r\n$1\r\n%c\r\n", *answers);
    } else {
        snprintf(bytes, *size, "*1\r\n%s\r\n",
                 transport->descriptor == PRIMARY ? "$6\r\nmaster" : "$5\r\nslave");
    }
    *size = strlen(bytes);
    return NULL;
}

void transport_close(struct transport *transport)
{
    answers += transport->descriptor == SENTINEL && answers[1] != '\0';
}

static bool opens(const char *ports)
{
    struct client client;

    now = 0;
    answers = ports;

    const bool opened = client_open(&client, &sentinel);
    assert_true(opened ? client.endpoint.port == PRIMARY - '0' : client.transient);
    client_close(&client);
    return opened;
}

TEST(a_failover_is_awaited_until_the_timeout)
{
    assert_true(opens((const char[]){REPLICA, REPLICA, PRIMARY, '\0'}));
    assert_false(opens((const char[]){REPLICA, '\0'}));
    assert_between(now, 10, 11);
}

TEST(a_primary_that_hangs_does_not_use_up_the_only_try)
{
    assert_true(opens((const char[]){HUNG, PRIMARY, '\0'}));
    assert_false(opens((const char[]){HUNG, '\0'}));
    assert_between(now, 10, 11);
    assert_false(opens((const char[]){HUNG, REPLICA, HUNG, REPLICA, HUNG, PRIMARY, '\0'}));
}

TEST(a_change_of_primary_is_noticed)
{
    struct client client;

    answers = (const char[]){PRIMARY, PRIMARY, REPLICA, '\0'};
    assert_true(client_open(&client, &sentinel));
    assert_true(sentinel_still_names(&sentinel, &client));
    assert_false(sentinel_still_names(&sentinel, &client));
    client_close(&client);
}

TEST_MAIN(CASE(a_failover_is_awaited_until_the_timeout),
          CASE(a_primary_that_hangs_does_not_use_up_the_only_try),
          CASE(a_change_of_primary_is_noticed))
