/*
 * Whatever a server replies, we send only the job's own commands, keep TLS, call a cut connection
 * a failure, and do the same however the bytes arrive.
 *
 * This file stands in for common/redis/transport.c, so nothing is dialled. The first byte picks the
 * job, and form feeds divide the rest among the connections, in the order that they are opened.
 *
 * No MSan: hiredis is not built for it.
 */
#include "common/redis/fetch.h"
#include "common/redis/scan.h"
#include "fuzz/fuzz.h"
#include "hardened/backfill/sender.h"

enum {
    CONNECTIONS_MAX = 12,
    VALUE_LIMIT = 20
};

static struct {
    struct input unopened, streams[CONNECTIONS_MAX];
    int opened;
    size_t chunk;
    bool cut;
    const char *allowed;
    byte_array *trace; /* where we went, what we sent, and what we concluded */
} network;

static void trace(const void *bytes, size_t size)
{
    REQUIRE(bytes_append(network.trace, bytes, size));
}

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
    REQUIRE(endpoint->tls && endpoint->host[0] != '\0' && endpoint->path[0] == '\0');
    trace(endpoint->host, strlen(endpoint->host));
    trace(&endpoint->port, sizeof endpoint->port);
    if (network.opened == CONNECTIONS_MAX) {
        network.cut = true;
        return "refused";
    }
    const uint8_t *start = network.unopened.data, *end = memchr(start, '\f', network.unopened.size);
    const hlg_bytes stream =
        take_bytes(&network.unopened, end != NULL ? (size_t)(end - start) : SIZE_MAX);

    take_bytes(&network.unopened, 1);
    transport->descriptor = network.opened++;
    network.streams[transport->descriptor] = (struct input){stream.data, stream.size};
    return NULL;
}

const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline)
{
    redisReader *reader = redisReaderCreate();
    void *parsed = NULL;

    (void)transport;
    (void)deadline;
    REQUIRE(reader != NULL && redisReaderFeed(reader, bytes, size) == REDIS_OK);
    while (reader->pos < reader->len) {
        char word[16];

        REQUIRE(redisReaderGetReply(reader, &parsed) == REDIS_OK);
        const redisReply *command = parsed;
        REQUIRE(is_reply(command, REDIS_REPLY_ARRAY) && command->elements > 0);
        snprintf(word, sizeof word, " %s ", command->element[0]->str);
        REQUIRE(strstr(network.allowed, word) != NULL);
        freeReplyObject(parsed);
    }
    redisReaderFree(reader);
    trace(bytes, size);
    return NULL;
}

const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline)
{
    const hlg_bytes taken = take_bytes(&network.streams[transport->descriptor],
                                       *size < network.chunk ? *size : network.chunk);

    (void)deadline;
    memcpy(bytes, taken.data, *size = taken.size);
    network.cut |= taken.size == 0;
    return taken.size == 0 ? "closed" : NULL;
}

void transport_close(struct transport *transport)
{
    (void)transport;
}

static bool take(void *context, const struct scanned_key *key, struct problem *problem)
{
    (void)context;
    (void)problem;
    REQUIRE(key->is_sketch == (key->value.size >= 4 && memcmp(key->value.data, "HYLL", 4) == 0));
    REQUIRE(key->value.size <=
            (key->is_sketch && key->size <= VALUE_LIMIT ? VALUE_LIMIT : SCAN_HEAD_SIZE));
    trace(key->name.data, key->name.size);
    if (key->value.size > 0)
        trace(key->value.data, key->value.size);
    return true;
}

/* Each job returns whether it succeeded. */
static bool audit(const struct endpoint *endpoint)
{
    struct scan scan = {.pattern = "*",
                        .limit = VALUE_LIMIT,
                        .keys_max = 20000,
                        .every_database = true,
                        .take = take};

    network.allowed = " AUTH CLUSTER INFO HELLO SELECT SCAN TYPE STRLEN GETRANGE GET  ";
    scan_server(&scan, endpoint);
    return scan.problem_count == 0;
}

static bool fetch(const struct endpoint *endpoint)
{
    struct pipeline pipeline = {0};
    struct problem problem;
    char value[VALUE_LIMIT];
    size_t size;

    network.allowed = " AUTH ASKING GETRANGE GET ";
    const bool done =
        fetch_key(&pipeline, endpoint, (hlg_bytes){"key", 3}, value, sizeof value, &size, &problem);
    if (done && size > 0)
        trace(value, size);
    pipeline_close(&pipeline);
    return done;
}

static bool ask_version(const struct endpoint *endpoint)
{
    struct client client;
    char version[8];

    network.allowed = " AUTH INFO ";
    const bool done = client_open(&client, endpoint) &&
                      client_info(&client, "server", "redis_version", version, sizeof version);
    if (done)
        trace(version, strlen(version));
    client_close(&client);
    return done;
}

static bool add(const struct endpoint *endpoint)
{
    static char element[sizeof(uint32_t)]; /* empty, as a backlog holds it */
    struct sender sender = {0};
    hlg_scope *scope = fuzzing_scope();

    network.allowed = " AUTH INFO HELLO PING ASKING EVAL EVALSHA DEL ";

    bool done = sender_open(&sender, endpoint);
    network.cut = false; /* a proxy may hang up on INFO */
    done =
        done &&
        sender_send(&sender,
                    &(struct waiting_key){{element, sizeof element}, .count = 1, .scope = scope}) &&
        pipeline_drain(&sender.pipeline);
    REQUIRE(!done || sender.totals.tallies[KEYS_WRITTEN].names.used == 1);
    sender_close(&sender);
    hlg_scope_free(scope);
    return done;
}

static byte_array run(struct input input, size_t chunk)
{
    static bool (*const jobs[])(const struct endpoint *) = {audit, fetch, ask_version, add};
    static const struct endpoint endpoint = {
        .host = "seed.invalid", .port = 6379, .tls = true, .password = "password"};
    const uint64_t job = take_number(&input, 1) % 4;
    byte_array result = {0};

    memset(&network, 0, sizeof network);
    network.unopened = input;
    network.chunk = chunk;
    network.trace = &result;

    const bool done = jobs[job](&endpoint);
    REQUIRE(!done || !network.cut);
    trace(&done, sizeof done);
    network.trace = NULL;
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const byte_array whole = run((struct input){data, size}, SIZE_MAX);
    const byte_array pieces = run((struct input){data, size}, 3);

    REQUIRE(whole.count == pieces.count && memcmp(whole.items, pieces.items, whole.count) == 0);
    free(whole.items);
    free(pieces.items);
    return 0;
}
