/*
 * sequences SOCKET SEED STEPS [every-key]: a fuzzer of command sequences, for a test's own server
 * that has loaded the module with sequences.json and the vectors' master key.
 *
 * It reads every key after each random command. For the commands that the module handles, a model
 * says what the reply and every register and mark must be. The model shares no code with the module
 * or the policy's matcher. Other commands only stir the keys: they move, spoil and delete them.
 */
#include "common/util/random.h"
#include "common/util/table.h"

#include <hllguard/hllguard.h>

#include <hiredis/hiredis.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

enum {
    REGISTERS = 1 << HLG_REDIS_PRECISION,
    WORDS_MAX = 24,
    WORD_MAX = 40,
    REFUSED = -1,  /* in place of the reply: an error */
    ANY_REPLY = -2 /* anything but an error */
};

static const struct key {
    const char *name, *scope; /* no scope if the policy does not cover it */
    hlg_canon canon;
    unsigned archive, witness; /* or 0 */
    bool is_companion, fresh;
} keys[] = {
    {"day:1", "day:1", HLG_CANON_IP, 2, 4},
    {"day:2", "day:2", HLG_CANON_IP, 3, 5},
    {"arc:1", "arc", HLG_CANON_IP, .is_companion = true},
    {"arc:2", "arc", HLG_CANON_IP, .is_companion = true},
    {"wit:1", "wit:1", HLG_CANON_IP, .is_companion = true},
    {"wit:2", "wit:2", HLG_CANON_IP, .is_companion = true},
    {"day:a:b", "day:a:b", HLG_CANON_IP},
    {"tag:1", "tag"},
    {"tag:2", "tag"},
    {"life:1", "life:1", .fresh = true},
    {"plain"},
    {"other"},
};

#define KEYS (sizeof keys / sizeof *keys)

struct value {
    enum {
        ABSENT,
        SKETCH,
        JUNK
    } kind;
    unsigned mark;
    uint8_t registers[REGISTERS];
};

static struct value expected[KEYS], found[KEYS];
static struct command {
    char words[WORDS_MAX][WORD_MAX];
    size_t count, named[WORDS_MAX], named_count;
} command;
static redisContext *server;
static hlg_key *master;
static uint64_t state, step;
static bool every_key;

static _Noreturn void give_up(const char *what)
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

static size_t say_key(void)
{
    const size_t key = below(KEYS);

    say(keys[key].name);
    return command.named[command.named_count++] = key;
}

static redisReply *next_reply(void)
{
    void *reply = NULL;

    REQUIRE(redisGetReply(server, &reply) == REDIS_OK && reply != NULL);
    return reply;
}

static void read_keys(void)
{
    hlg_sketch *sketch;

    REQUIRE(hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) == HLG_OK);
    for (size_t i = 0; i < KEYS; i++)
        redisAppendCommand(server, "GET %s", keys[i].name);
    for (struct value *value = found; value < found + KEYS; value++) {
        redisReply *reply = next_reply();
        const uint8_t *bytes = (const uint8_t *)reply->str;

        *value = (struct value){reply->type == REDIS_REPLY_NIL ? ABSENT : JUNK};
        if (reply->type == REDIS_REPLY_STRING &&
            hlg_sketch_decode(sketch, bytes, reply->len) == HLG_OK) {
            value->kind = SKETCH;
            value->mark = (unsigned)(bytes[5] << 16 | bytes[6] << 8 | bytes[7]);
            memcpy(value->registers, hlg_sketch_registers(sketch), REGISTERS);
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

/* The model comes after the command has run, so that it can learn a fresh key's new mark. */
static hlg_scope *scope_of(size_t key)
{
    char name[WORD_MAX];
    hlg_scope *scope;

    snprintf(name, sizeof name, "%s#%06x", keys[key].scope, found[key].mark);
    REQUIRE(hlg_scope_new(&scope, master, keys[key].canon,
                          keys[key].fresh ? name : keys[key].scope) == HLG_OK);
    return scope;
}

static unsigned own_mark(size_t key)
{
    char digits[7] = "";
    hlg_scope *scope = scope_of(key);

    memcpy(digits, hlg_scope_key_id(scope), 6);
    hlg_scope_free(scope);
    return keys[key].fresh ? found[key].mark : (unsigned)strtoul(digits, NULL, 16);
}

static bool is_plain(size_t key)
{
    return expected[key].kind == SKETCH && expected[key].mark == 0;
}

static bool takes_tokens(size_t key)
{
    return expected[key].kind == ABSENT ||
           (expected[key].mark != 0 && expected[key].mark == own_mark(key));
}

enum treatment {
    AS_THEY_ARE,
    KEYED
};

/* Adds the words from `first` on, and returns PFADD's reply. */
static long long add_words(size_t key, size_t first, enum treatment treatment)
{
    struct value *value = &expected[key];
    hlg_scope *scope = treatment == KEYED ? scope_of(key) : NULL;
    bool changed = value->kind == ABSENT;

    if (changed && keys[key].scope != NULL) {
        value->mark = own_mark(key);
        REQUIRE(value->mark != 0);
    }
    value->kind = SKETCH;
    for (size_t i = first; i < command.count; i++) {
        char token[HLG_TOKEN_LENGTH + 1];
        const char *word = command.words[i], *element = scope != NULL ? token : word;

        if (scope != NULL && hlg_token(scope, word, strlen(word), token) != HLG_OK)
            continue;

        const uint64_t hash = hlg_murmur64a(element, strlen(element), HLG_REDIS_SEED);
        uint8_t *rank = &value->registers[hlg_hash_index(hash, HLG_REDIS_PRECISION)];
        if (*rank < hlg_hash_rank(hash, HLG_REDIS_PRECISION)) {
            *rank = (uint8_t)hlg_hash_rank(hash, HLG_REDIS_PRECISION);
            changed = true;
        }
    }
    hlg_scope_free(scope);
    return changed;
}

static void make_add(void)
{
    static const char *const spellings[] = {"PFADD", "pfadd", "PfAdD", "PFADD", "pFADd"};

    say(spellings[below(LENGTH(spellings))]);
    say_key();
    for (size_t left = below(3) == 0 ? below(20) : 1; left > 0; left--)
        snprintf(command.words[command.count++], WORD_MAX, "10.0.0.%zu", 240 + below(20));
}

static long long model_add(void)
{
    const size_t key = command.named[0], archive = keys[key].archive;
    const bool plain = is_plain(key);
    const size_t witness = plain ? 0 : keys[key].witness;

    if (expected[key].kind == JUNK)
        return REFUSED;
    if (keys[key].scope == NULL)
        return every_key && expected[key].mark != 0 ? REFUSED : add_words(key, 2, AS_THEY_ARE);
    if (keys[key].is_companion || strcmp(command.words[0], "pFADd") == 0 ||
        !(plain || takes_tokens(key)) || (archive != 0 && !takes_tokens(archive)) ||
        (witness != 0 && !takes_tokens(witness)))
        return REFUSED;
    if (archive != 0)
        add_words(archive, 2, KEYED);
    if (witness != 0)
        add_words(witness, 2, KEYED);
    return add_words(key, 2, plain ? AS_THEY_ARE : KEYED);
}

static void say_key_and_id(void)
{
    const size_t key = say_key();
    hlg_scope *scope = scope_of(keys[key].scope != NULL && below(8) > 0 ? key : 0);

    say(hlg_scope_key_id(scope));
    hlg_scope_free(scope);
}

static bool has_right_id(size_t key)
{
    if (keys[key].scope == NULL || keys[key].fresh)
        return false;

    hlg_scope *scope = scope_of(key);
    const bool right = strcmp(command.words[2], hlg_scope_key_id(scope)) == 0;
    hlg_scope_free(scope);
    return right;
}

static void make_tokens(void)
{
    say("HLLGUARD.TOKENS");
    say_key_and_id();
    for (size_t left = below(6); left > 0; left--)
        snprintf(command.words[command.count++], WORD_MAX, "%0*zx", below(30) == 0 ? 15 : 16,
                 below(20));
}

static long long model_tokens(void)
{
    const size_t key = command.named[0];

    for (size_t i = 3; i < command.count; i++)
        if (strlen(command.words[i]) != HLG_TOKEN_LENGTH)
            return REFUSED;
    return has_right_id(key) && takes_tokens(key) ? add_words(key, 3, AS_THEY_ARE) : REFUSED;
}

static void make_adopt(void)
{
    say("HLLGUARD.ADOPT");
    say_key_and_id();
}

static long long model_adopt(void)
{
    const size_t key = command.named[0];

    if (!has_right_id(key) || expected[key].kind != SKETCH)
        return REFUSED;
    if (!is_plain(key))
        return takes_tokens(key) ? 0 : REFUSED;
    expected[key].mark = own_mark(key);
    return 1;
}

static void make_union(void)
{
    say(below(2) ? "PFCOUNT" : "PFMERGE");
    for (size_t left = 1 + below(3); left > 0; left--)
        say_key();
}

static long long count_registers(const uint8_t *registers)
{
    hlg_histogram histogram = {HLG_REDIS_PRECISION, 64};
    uint64_t count;

    for (size_t i = 0; i < REGISTERS; i++)
        histogram.ranks[registers[i]]++;
    REQUIRE(hlg_estimate_count(&histogram, HLG_ESTIMATOR_ERTL, &count) == HLG_OK);
    return (long long)count;
}

static bool is_blank(size_t key)
{
    return is_plain(key) && count_registers(expected[key].registers) == 0;
}

static long long model_union(void)
{
    const size_t into = command.named[0];
    struct value all = {ABSENT};
    bool guarded = every_key, mixed = false;

    for (size_t i = 0; i < command.named_count; i++) {
        const struct value *value = &expected[command.named[i]];

        guarded |= keys[command.named[i]].scope != NULL;
        if (value->kind == JUNK)
            return REFUSED;
        if (value->kind == ABSENT || is_blank(command.named[i]))
            continue;
        mixed |= all.kind == SKETCH && all.mark != value->mark;
        all.kind = SKETCH;
        all.mark = value->mark;
        for (size_t j = 0; j < REGISTERS; j++)
            all.registers[j] =
                all.registers[j] > value->registers[j] ? all.registers[j] : value->registers[j];
    }
    if (guarded && mixed)
        return REFUSED;
    if (strcmp(command.words[0], "PFCOUNT") == 0)
        return count_registers(all.registers);
    if ((expected[into].kind == ABSENT || (is_blank(into) && all.mark != 0)) &&
        keys[into].scope != NULL) {
        if (all.kind == SKETCH && (keys[into].fresh || all.mark != own_mark(into)))
            return REFUSED;
        all.mark = own_mark(into);
    } else if (!guarded) {
        all.mark = expected[into].mark;
    }
    all.kind = SKETCH;
    expected[into] = all;
    return ANY_REPLY;
}

/* The module's commands, called directly with any words. Only a refusal is judged. */
static void make_nonsense(void)
{
    static const char *const names[] = {"hllguard.pfadd",
                                        "hllguard.pFADd",
                                        "hllguard.pfcount",
                                        "hllguard.pfmerge",
                                        "hllguard.tokens",
                                        "hllguard.adopt",
                                        "pfadd",
                                        "pfmerge",
                                        "pfcount"};
    static const char *const words[] = {
        "", ":", "day:", "arc:", "%s%n", "\r\n+OK", "0123456789abcdef", "{}", "\xff"};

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
    long long (*model)(void);
    size_t weight, accepted, refused;
} kinds[] = {
    {make_add, model_add, 8},     {make_tokens, model_tokens, 2}, {make_adopt, model_adopt, 1},
    {make_union, model_union, 3}, {make_nonsense, NULL, 2},       {make_stir, NULL, 4},
};

static struct kind *pick_kind(void)
{
    for (;;) {
        struct kind *kind = &kinds[below(LENGTH(kinds))];

        if (below(kinds[0].weight) < kind->weight)
            return kind;
    }
}

static void take_step(void)
{
    struct kind *kind = pick_kind();

    command = (struct command){0};
    memcpy(expected, found, sizeof found);
    kind->make();

    const long long reply = run();
    if (kind->model != NULL)
        REQUIRE(reply == kind->model());
    if (kind->model != NULL || reply == REFUSED)
        REQUIRE(memcmp(found, expected, sizeof found) == 0);
    kind->refused += reply == REFUSED;
    kind->accepted += reply != REFUSED;
}

int main(int argc, char **argv)
{
    uint8_t bytes[HLG_KEY_BYTES];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    REQUIRE(argc >= 4 && hlg_key_import(&master, HLG_PRF_SIPHASH24, bytes) == HLG_OK);
    server = redisConnectUnix(argv[1]);
    REQUIRE(server != NULL && server->err == 0);
    state = strtoull(argv[2], NULL, 10);
    every_key = argc > 4;
    read_keys();
    for (const uint64_t steps = strtoull(argv[3], NULL, 10); step < steps; step++)
        take_step();
    for (size_t i = 0; i < LENGTH(kinds); i++)
        REQUIRE(kinds[i].accepted > 0 && kinds[i].refused > 0);
    redisFree(server);
    hlg_key_free(master);
    return EXIT_SUCCESS;
}
