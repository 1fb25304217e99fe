/* A scan of a server that never ends, on a clock that never waits: this file is the transport. */
#include "common/redis/scan.h"
#include "tests/support/check.h"

static double now;
static uint64_t pages, last_page;

double monotonic_seconds(void)
{
    return now;
}

void sleep_until(double deadline)
{
    now = deadline > now ? deadline : now;
}

const char *transport_open(struct transport *transport, const struct endpoint *endpoint,
                           double deadline)
{
    (void)transport, (void)endpoint, (void)deadline;
    return NULL;
}

const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline)
{
    (void)transport, (void)bytes, (void)size, (void)deadline;
    return NULL;
}

/* Every page is empty, and has a new cursor. */
const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline)
{
    (void)transport, (void)deadline;
    if (++pages == last_page)
        *size = (size_t)snprintf(bytes, *size, "*2\r\n$1\r\n0\r\n*0\r\n");
    else
        *size = (size_t)snprintf(bytes, *size, "*2\r\n$9\r\n%09u\r\n*0\r\n", (unsigned)pages);
    return NULL;
}

void transport_close(struct transport *transport)
{
    (void)transport;
}

static void walk(struct client *client, uint64_t rate, uint64_t length)
{
    struct scan scan = {.pattern = "*", .limit = 100, .rate = rate, .keys_max = 200000};

    now = 0;
    pages = 0;
    last_page = length;
    assert_true(client_open(client, &(struct endpoint){.host = "endless.invalid"}));
    scan_database(&scan, client);
    client_close(client);
}

TEST(a_scan_stops_after_more_keys_than_a_server_can_hold)
{
    struct client client;

    walk(&client, 0, 5000);
    assert_non_null(strstr(client.problem.text, "SCAN goes on past the 200000 keys"));
    assert_int_equal(pages, 201);
    walk(&client, 990, 5000); /* in pages of 100 */
    assert_true(client_failed(&client));
    assert_int_equal(pages, 2001);
}

TEST(the_rate_counts_keys_that_do_not_match)
{
    struct client client;

    walk(&client, 1000, 31); /* of 101 keys each; the first does not wait */
    assert_false(client_failed(&client));
    assert_near(now, 30 * 101 / 1000.0, 1e-6);
    walk(&client, 50000, 101);
    assert_near(now, 100 * 1000 / 50000.0, 1e-6);
    walk(&client, 0, 101);
    assert_true(now == 0);
}

TEST_MAIN(CASE(a_scan_stops_after_more_keys_than_a_server_can_hold),
          CASE(the_rate_counts_keys_that_do_not_match))
