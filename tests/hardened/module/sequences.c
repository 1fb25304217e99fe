/*
 * sequences SOCKET SEED STEPS: a fuzzer of command sequences, for a test's own server whose module
 * reads policy.json in this folder.
 *
 * It reads every key after each random command, and checks adds and unions against model.h. Other
 * commands only stir things up: they move, spoil and delete keys, and change the policy.
 */
#include "common/util/random.h"
#include "common/util/table.h"
#include "tests/hardened/module/model.h"

#include <hiredis/hiredis.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct command command;
static redisContext *server;
static uint64_t state, step;

_Noreturn void give_up(const char *what)
{
    fprintf(stderr, "step %llu fails %s:", (unsigned long long)step, what);
    for (size_t i = 0; i < command.count; i++)
        fprintf(stderr, " \"%s\"", command.words[i]);
    fprintf(stderr, "\n%s\n", server != NULL ? server->errstr : "");
    exit(EXIT_FAILURE);
}

static size_t below(size_t bound)
{
    return (size_t)(random_next(&state) % bound);
}

static void say(const char *word)
{
    snprintf(command.words[command.count++], WORD_MAX, "%s", word);
}

/* Mostly the keys that an application names, and often two of one counter. */
static size_t say_key(void)
{
    static const size_t days[] = {1, 2}, tags[] = {7, 8};
    const size_t *pair = step / 4 % 2 ? days : tags;
    const size_t key = below(3) == 0 ? 1 + below(KEYS - 1) : pair[below(2)];

    say(key_name(key));
    return command.named[command.named_count++] = key;
}

static redisReply *next_reply(void)
{
    void *reply = NULL;

    REQUIRE(redisGetReply(server, &reply) == REDIS_OK && reply != NULL);
    return reply;
}

static unsigned word_at(const redisReply *reply, size_t offset)
{
    unsigned word = 0;

    for (size_t i = offset; i < offset + 3; i++)
        word = word << 8 | (i < reply->len ? (uint8_t)reply->str[i] : 0);
    return word;
}

static void read_keys(void)
{
    hlg_sketch *sketch;

    REQUIRE(hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) == HLG_OK);
    for (size_t i = 1; i < KEYS; i++)
        redisAppendCommand(server, "GET %s", key_name(i));
    for (struct value *value = found + 1; value < found + KEYS; value++) {
        redisReply *reply = next_reply();

        *value = (struct value){reply->type == REDIS_REPLY_NIL ? ABSENT : JUNK, .seal = 1};
        if (reply->type == REDIS_REPLY_STRING &&
            hlg_sketch_decode(sketch, reply->str, reply->len) == HLG_OK) {
            value->kind = word_at(reply, 16) == 0x7fff00 && reply->len == 18 ? EMPTY : FILLED;
            value->mark = word_at(reply, 5);
            value->is_dense = reply->str[4] == 0;
            memcpy(value->registers, hlg_sketch_registers(sketch), REGISTERS);
            for (size_t offset = 16; offset < 256; offset += 3)
                value->seal =
                    (unsigned)((value->seal * 65599ULL + word_at(reply, offset)) % 16777213);
        }
        freeReplyObject(reply);
    }
    hlg_sketch_free(sketch);
}

/* Runs the command by itself, in a transaction or from Lua, and then reads the keys. */
static long long run(void)
{
    const char *words[3 + WORDS_MAX] = {"EVAL", "return redis.pcall(unpack(ARGV))", "0"};
    const size_t way = below(4), skipped = way == 0 ? 0 : 3;
    const bool transaction = way == 1;

    command.from_script = way == 0;
    for (size_t i = 0; i < command.count; i++)
        words[3 + i] = command.words[i];
    if (transaction)
        redisAppendCommand(server, "MULTI");
    redisAppendCommandArgv(server, (int)(3 + command.count - skipped), words + skipped, NULL);
    if (transaction) {
        redisAppendCommand(server, "EXEC");
        freeReplyObject(next_reply());
        freeReplyObject(next_reply());
    }

    redisReply *whole = next_reply();
    const redisReply *reply = transaction && whole->elements == 1 ? whole->element[0] : whole;
    const long long result = reply->type == REDIS_REPLY_ERROR     ? REFUSED
                             : reply->type == REDIS_REPLY_INTEGER ? reply->integer
                                                                  : ANY_REPLY;
    freeReplyObject(whole);
    read_keys();
    return result;
}

static void make_add(void)
{
    static const char *const spellings[] = {"PFADD", "pfadd", "PfAdD", "PFADD",
                                            "PFADD", "PFADD", "pFADd"};

    say(spellings[below(LENGTH(spellings))]);
    say_key();
    for (size_t left = below(3) == 0 ? below(20) : 1; left > 0; left--)
        snprintf(command.words[command.count++], WORD_MAX, "10.0.0.%zu", 240 + below(20));
}

static void make_union(void)
{
    say(below(2) ? "PFCOUNT" : "PFMERGE");
    for (size_t left = 1 + below(3); left > 0; left--)
        say_key();
}

/* The module's commands, called directly with any words. Only a refusal is judged. */
static void make_nonsense(void)
{
    static const char *const names[] = {"hllguard.pfadd",   "hllguard.pFADd", "hllguard.pfcount",
                                        "hllguard.pfmerge", "pfadd",          "pfmerge",
                                        "pfcount",          "rename",         "acl"};
    static const char *const words[] = {
        "", ":", "day:", "arc:", "%s%n", "\r\n+OK", "hllguard:bridge", "{}", "\xff"};

    say(names[below(LENGTH(names))]);
    for (size_t left = below(5); left > 0; left--)
        if (below(2))
            say_key();
        else
            say(words[below(LENGTH(words))]);
}

static void make_stir(void)
{
    static const char *const names[] = {"DEL",    "DEL",  "DEL", "DEL",  "RENAME",
                                        "RENAME", "COPY", "SET", "LPUSH"};

    say(names[below(LENGTH(names))]);
    say_key();
    say_key();
}

static struct kind {
    void (*make)(void);
    long long (*model)(const struct command *);
    size_t weight, accepted, refused;
} kinds[] = {
    {make_add, model_add, 8},
    {make_union, model_union, 5},
    {make_nonsense, NULL, 1},
    {make_stir, NULL, 3},
};

static struct kind *pick_kind(void)
{
    for (;;) {
        struct kind *kind = &kinds[below(LENGTH(kinds))];

        if (below(kinds[0].weight) < kind->weight)
            return kind;
    }
}

static void compare_keys(void)
{
    for (size_t i = 1; i < KEYS; i++)
        if (found[i].kind != expected[i].kind || found[i].mark != expected[i].mark ||
            memcmp(found[i].registers, expected[i].registers, REGISTERS) != 0)
            give_up(key_name(i));
}

static void change_policy(uint64_t choice)
{
    model_change_policy(choice);

    redisReply *reply = redisCommand(server, "HLLGUARD.RELOAD");
    REQUIRE(reply != NULL && reply->type == REDIS_REPLY_STATUS);
    freeReplyObject(reply);
    /* These are born again under the new policy, beside the old day:1 and tag:1. */
    freeReplyObject(redisCommand(server, "DEL day:2 arc:2 tag:2"));
    read_keys();
}

static void take_step(void)
{
    struct kind *kind = pick_kind();

    if (step % 30 == 0)
        change_policy(random_next(&state));
    command = (struct command){0};
    memcpy(expected, found, sizeof found);
    kind->make();

    const long long reply = run();
    if (kind->model != NULL)
        REQUIRE(reply == kind->model(&command));
    if (kind->model != NULL || reply == REFUSED)
        compare_keys();
    kind->refused += reply == REFUSED;
    kind->accepted += reply != REFUSED;
}

int main(int argc, char **argv)
{
    const struct model_counts *counts = &model_counts;

    REQUIRE(argc == 4);
    model_start();
    server = redisConnectUnix(argv[1]);
    REQUIRE(server != NULL && server->err == 0);
    state = strtoull(argv[2], NULL, 10);
    read_keys();
    for (const uint64_t steps = strtoull(argv[3], NULL, 10); step < steps; step++)
        take_step();
    printf("%zu lives, %zu bridges fed, %zu unions by bridge; merged %zu bridges, %zu archives and "
           "%zu witnesses\n",
           counts->lives, counts->bridges_fed, counts->unions_by_bridge, counts->bridges_merged,
           counts->archives_merged, counts->witnesses_merged);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        REQUIRE(kinds[i].accepted > 0 && kinds[i].refused > 0);
    redisFree(server);
    model_end();
    return EXIT_SUCCESS;
}
