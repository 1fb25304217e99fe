/* The library against a real redis-server. REDIS_SERVER names another binary. */
#include "common/redis/private_server.h"
#include "tests/support/trial.h"

#include <signal.h>
#include <unistd.h>

static struct server server;
static struct client connection;
static struct client *const client = &connection;
static size_t unanswered;

static void connect_to_server(void)
{
    const char *binary = getenv("REDIS_SERVER");

    signal(SIGPIPE, SIG_IGN);
    unanswered = 0;
    client_close(client);
    if (server.child.keeper == 0 &&
        !server_start(&server, binary != NULL ? binary : "redis-server", -1))
        fail_msg("%s", server.problem.text);
    assert_true(client_open(client, &server.endpoint));
}

static void await_adds(void)
{
    for (; unanswered > 0; unanswered--)
        if (client_expect(client, REDIS_REPLY_INTEGER, "PFADD") == NULL)
            fail_msg("%s", client->problem.text);
}

static void add(const char *key, const void *element, size_t size)
{
    client_queue_count(client, 3);
    client_queue_word(client, "PFADD", strlen("PFADD"));
    client_queue_word(client, key, strlen(key));
    client_queue_word(client, element, size);
    if (++unanswered == 4096)
        await_adds();
}

static long long server_count(const char *key)
{
    long long count = 0;

    assert_true(client_count_uncached(client, key, &count));
    return count;
}

/* Returns the value's format. */
static hlg_format assert_server_holds(const char *key, const hlg_sketch *ours)
{
    hlg_sketch *theirs = new_sketch(14);
    hlg_value_info info;

    assert_int_equal(server_count(key), count_of(ours));
    client_queue(client, "GET %s", key);

    const redisReply *value = present((void *)client_expect(client, REDIS_REPLY_STRING, "GET"));
    hlg_value_inspect(value->str, value->len, &info);
    assert_int_equal(info.verdict, HLG_VERDICT_VALID);
    assert_ok(hlg_sketch_decode(theirs, value->str, value->len));
    assert_true(hlg_sketch_equal(ours, theirs));
    hlg_sketch_free(theirs);
    return info.format;
}

static void store(const char *key, const hlg_sketch *sketch)
{
    uint8_t value[HLG_ENCODED_MAX];
    size_t size;

    assert_ok(hlg_sketch_encode(sketch, HLG_ENCODING_REDIS, value, sizeof value, &size));
    client_queue(client, "SET %s %b", key, value, size);
    assert_non_null(client_expect(client, REDIS_REPLY_STATUS, "SET"));
}

TEST(counts_and_registers_agree_from_0_to_a_million_binary_elements)
{
    hlg_sketch *sketch = new_sketch(14);

    connect_to_server();
    client_queue(client, "PFADD binary");
    assert_non_null(client_expect(client, REDIS_REPLY_INTEGER, "PFADD"));
    for (uint64_t random = 1, added = 0, next = 0; added <= 1000000; added++) {
        uint8_t element[40];
        const size_t size = added % sizeof element;

        if (added == next || added == 1000000) {
            await_adds();
            assert_server_holds("binary", sketch);
            store("ours", sketch);
            client_queue(client, "PFCOUNT ours");
            assert_int_equal(client_expect(client, REDIS_REPLY_INTEGER, "PFCOUNT")->integer,
                             count_of(sketch));
            assert_server_holds("ours", sketch);
            next += next / 8 + 1;
        }
        random_fill(&random, element, size);
        hlg_sketch_add(sketch, element, size);
        add("binary", element, size);
    }
    hlg_sketch_free(sketch);
}

TEST(every_reply_and_count_agrees_across_the_change_to_dense)
{
    hlg_sketch *sketch = new_sketch(14);
    char element[32];

    connect_to_server();
    for (int i = 0; i < 1750; i++) {
        const size_t size = (size_t)snprintf(element, sizeof element, "elem:%d", i);

        client_queue(client, "PFADD steps %s", element);
        assert_int_equal(client_expect(client, REDIS_REPLY_INTEGER, "PFADD")->integer,
                         hlg_sketch_add(sketch, element, size));
        assert_int_equal(assert_server_holds("steps", sketch),
                         i < 1660 ? HLG_FORMAT_REDIS_SPARSE : HLG_FORMAT_REDIS_DENSE);
    }
    hlg_sketch_free(sketch);
}

TEST(merges_agree_at_any_ranks)
{
    connect_to_server();
    for (uint64_t random = 2, round = 0; round < 200; round++) {
        hlg_sketch *parts[2] = {new_sketch(14), new_sketch(14)};

        for (size_t part = 0; part < 2; part++) {
            const unsigned floor = (unsigned)(round % 45),
                           span = 1 + (unsigned)(random_next(&random) % (51 - floor));

            for (uint64_t i = random_next(&random) % (round % 3 ? 150000 : 900); i > 0; i--)
                set_register(parts[part], random_next(&random) % 16384,
                             1 + (i % 64 ? floor + (unsigned)(random_next(&random) % span) : 0));
            store(part ? "right" : "left", parts[part]);
        }
        client_queue(client, "PFMERGE left right");
        assert_non_null(client_expect(client, REDIS_REPLY_STATUS, "PFMERGE"));
        assert_ok(hlg_sketch_merge(parts[0], parts[1]));
        assert_server_holds("left", parts[0]);
        hlg_sketch_free(parts[0]);
        hlg_sketch_free(parts[1]);
    }
}

static long long count_on_server(struct trial *trial, const struct attack *attack, const char *key)
{
    trial_run(trial, attack);
    connect_to_server();
    for (size_t i = 0; i < list_count(&trial->sent); i++)
        add(key, list_at(&trial->sent, i).data, list_at(&trial->sent, i).size);
    await_adds();
    return server_count(key);
}

TEST(the_papers_selections_read_as_published)
{
    struct trial *trial = trial_new(&redis_model, "u32le:0-1048574");

    trial->plan.registers = 8192;
    assert_int_equal(count_on_server(trial, &few_registers_attack, "half"), 13185);
    assert_int_equal(list_count(&trial->sent), 524210);
    trial->plan.registers = 12288;
    assert_int_equal(count_on_server(trial, &few_registers_attack, "most"), 35938);
    assert_int_equal(list_count(&trial->sent), 785920);
    trial_free(trial);
}

TEST(a_forged_saturation_leaves_the_server_without_a_count)
{
    struct trial *trial = trial_new(&redis_model, "bytes:8");

    trial->plan.count = SATURATED;

    const long long count = count_on_server(trial, &forge_attack, "saturated");
    assert_true(count == INT64_MIN || count == INT64_MAX);
    trial_free(trial);
}

TEST(a_stopped_server_leaves_nothing_and_its_client_says_so)
{
    connect_to_server();
    assert_int_equal(access(server.child.folder, F_OK), 0);
    server_stop(&server);
    assert_int_not_equal(access(server.child.folder, F_OK), 0);
    add("last", "a", 1);
    assert_null(client_reply(client));
    assert_non_null(strstr(client->problem.text, "closed the connection"));
    client_close(client);
}

TEST_MAIN(CASE(counts_and_registers_agree_from_0_to_a_million_binary_elements),
          CASE(every_reply_and_count_agrees_across_the_change_to_dense),
          CASE(merges_agree_at_any_ranks), CASE(the_papers_selections_read_as_published),
          CASE(a_forged_saturation_leaves_the_server_without_a_count),
          CASE(a_stopped_server_leaves_nothing_and_its_client_says_so))
