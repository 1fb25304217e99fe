/*
 * A small server for `hllguard conform --spawn`, which is right unless the variable FAULT names one
 * of the mistakes below. Each is asked about with has(), where it happens.
 */
#include "common/util/array.h"
#include "common/util/table.h"

#include <hllguard/hllguard.h>

#include <hiredis/hiredis.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct key {
    char name[16];
    bool exists, is_cached;
    byte_array value;
    uint64_t count;
} keys[8];

static const char *fault;
static hlg_sketch *sketch;
static FILE *out;

static bool has(const char *name)
{
    return fault != NULL && strcmp(fault, name) == 0;
}

static struct key *key_at(const redisReply *command, size_t index)
{
    struct key *key = keys;

    while (*key->name != '\0' && strcmp(key->name, command->element[index]->str) != 0)
        key++;
    snprintf(key->name, sizeof key->name, "%s", command->element[index]->str);
    return key;
}

static void store(struct key *key, const void *value, size_t size, bool keep_cache)
{
    key->value.count = 0;
    key->exists = bytes_append(&key->value, value, size);
    key->is_cached &= keep_cache;
}

static void save(struct key *key, bool keep_cache)
{
    uint8_t value[HLG_ENCODED_MAX];
    size_t size;

    if (hlg_sketch_encode(sketch, HLG_ENCODING_REDIS, value, sizeof value, &size) == HLG_OK)
        store(key, value, size - has("writes-short"), keep_cache);
    if (has("sets-reserved-byte"))
        key->value.items[7] = 1;
}

/* Merges a key into the sketch. Returns false if its value is invalid. */
static bool fold(const struct key *key)
{
    return !key->exists ||
           hlg_sketch_merge_value(sketch, key->value.items, key->value.count) == HLG_OK;
}

static bool is_sparse(const struct key *key)
{
    return key->exists && key->value.count > 4 && key->value.items[4] == 1;
}

static bool runs_are_long(const struct key *key)
{
    hlg_value_info info;

    hlg_value_inspect(key->value.items, key->value.count, &info);
    return info.reason == HLG_REASON_RUNS_LONG;
}

/* Starts a write from what the key holds. */
static bool open_for_writing(struct key *key)
{
    if (has("loses-long-sparse") && is_sparse(key) && key->value.count > 3016)
        return true;
    if (fold(key) || has("resets-invalid") || (has("resets-long-runs") && runs_are_long(key)))
        return true;
    if (has("deletes-invalid"))
        key->exists = false;
    return false;
}

static bool add_element(const redisReply *element)
{
    const size_t size = has("cuts-at-nul") ? strlen(element->str) : element->len;

    if (size == 0 && has("dies-on-empty"))
        errx(EXIT_FAILURE, "an element is empty");
    if (size == 0 && has("skips-empty"))
        return false;

    const uint64_t hash = hlg_murmur64a(element->str, size, HLG_REDIS_SEED);
    return hlg_sketch_add_hash(sketch, hash | (uint64_t)has("caps-rank")
                                                  << (HLG_REDIS_PRECISION + 31));
}

static bool pfadd(const redisReply *command)
{
    struct key *key = key_at(command, 1);
    const bool was_sparse = is_sparse(key);
    bool changed = !key->exists, last = changed;

    if (!open_for_writing(key))
        return false;
    for (size_t i = 2; i < command->elements; i++)
        changed |= last = add_element(command->element[i]);
    if (!has("stores-nothing"))
        save(key, has("add-keeps-cache"));
    if (has("spoils-first-dense") && was_sparse && !is_sparse(key))
        memset(key->value.items + 16, 0, 300);
    fprintf(out, ":%d\r\n", has("always-replies-1") || (has("replies-for-last") ? last : changed));
    return true;
}

static bool pfmerge(const redisReply *command)
{
    struct key *into = key_at(command, 1);

    if (!has("overwrites-destination") && !open_for_writing(into))
        return false;
    for (size_t i = 2; i < command->elements && (i == 2 || !has("merges-one-source")); i++) {
        struct key *from = key_at(command, i);

        if (from == into && has("empties-own-source"))
            hlg_sketch_clear(sketch);
        else if (!fold(from) && !has("skips-invalid-source"))
            return false;
        if (has("merges-by-halves"))
            save(into, false);
    }
    save(into, has("merge-keeps-cache"));
    fputs("+OK\r\n", out);
    return true;
}

static bool pfcount(const redisReply *command)
{
    struct key *first = key_at(command, 1);
    const bool alone = command->elements == 2;
    uint64_t count = UINT64_C(1) << 63;

    for (size_t i = 1; i < command->elements; i++)
        if (!fold(key_at(command, i)))
            return false;
    if (alone && first->is_cached)
        count = first->count + has("miscaches");
    else if (hlg_sketch_count(sketch, &count) == HLG_OK && first->exists &&
             (alone || has("caches-union")))
        first->is_cached = true, first->count = count;
    fprintf(out, "%c%" PRId64 "\r\n", has("garbles-count") ? '?' : ':', (int64_t)count);
    return true;
}

static bool get(const redisReply *command)
{
    const struct key *key = key_at(command, 1);

    fprintf(out, "$%ld\r\n", key->exists ? (long)key->value.count : -1);
    if (key->exists && key->value.count > 0)
        fwrite(key->value.items, 1, key->value.count, out);
    fputs(key->exists ? "\r\n" : "", out);
    return true;
}

static bool set(const redisReply *command)
{
    if (has("limits-values") && command->element[2]->len > 100000)
        return fputs("-ERR value too large\r\n", out) >= 0;
    store(key_at(command, 1), command->element[2]->str, command->element[2]->len, false);
    return fputs("+OK\r\n", out) >= 0;
}

static bool restore(const redisReply *command)
{
    struct key *key = key_at(command, 1);

    if (!key->exists || !has("restore-keeps-old"))
        store(key, command->element[3]->str, command->element[3]->len, has("restore-keeps-cache"));
    return fputs("+OK\r\n", out) >= 0;
}

static bool del(const redisReply *command)
{
    struct key *key = key_at(command, 1);

    key->exists = key->is_cached = false;
    return fputs(":1\r\n", out) >= 0;
}

static void refuse(const redisReply *command)
{
    if (has("failure-deletes-source") && strcmp(command->element[0]->str, "PFMERGE") == 0)
        key_at(command, 2)->exists = false;
    fputs("-INVALIDOBJ\r\n", out);
}

static void answer(const redisReply *command)
{
    static const struct {
        const char *name;
        bool (*run)(const redisReply *command);
    } commands[] = {{"PFADD", pfadd}, {"PFMERGE", pfmerge}, {"PFCOUNT", pfcount}, {"GET", get},
                    {"DUMP", get},    {"SET", set},         {"RESTORE", restore}, {"DEL", del}};
    const char *name = command->element[0]->str;

    hlg_sketch_clear(sketch);
    if (strcmp(name, "DBSIZE") == 0)
        fputs(":0\r\n", out);
    if (strcmp(name, "INFO") == 0)
        fputs("$21\r\n\nredis_version:faulty\r\n", out);
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(name, commands[i].name) == 0 && !commands[i].run(command))
            refuse(command);
}

static void serve(int peer)
{
    redisReader *reader = redisReaderCreate();
    static char bytes[1 << 16];

    out = fdopen(peer, "w");
    for (ssize_t size; (size = read(peer, bytes, sizeof bytes)) > 0; fflush(out)) {
        void *command;

        redisReaderFeed(reader, bytes, (size_t)size);
        while (redisReaderGetReply(reader, &command) == REDIS_OK && command != NULL) {
            answer(command);
            freeReplyObject(command);
        }
    }
    redisReaderFree(reader);
    fclose(out);
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);

    fault = getenv("FAULT");
    for (int i = 1; i + 1 < argc; i++)
        if (strcmp(argv[i], "--unixsocket") == 0)
            snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[i + 1]);
    if (hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) != HLG_OK ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 8) != 0)
        return EXIT_FAILURE;
    for (int peer; (peer = accept(listener, NULL, NULL)) >= 0;)
        serve(peer);
    return EXIT_FAILURE;
}
