/* One node, a page of keys at a time. A key passes three steps, any of which may drop it. */
#include "common/redis/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PAGE_KEYS = 1000,
    FLIGHT = 16, /* keys asked about together; the server holds at most two flights of values */
    CURSOR_SIZE = 24
};

struct walk {
    struct scan *scan;
    struct client *client;
    redisReply **keys; /* the page's; NULL once dropped */
    size_t count;
    char limit[CURSOR_SIZE];
    uint64_t unread;
    struct set refused;
    char refusal[200]; /* the first */
    enum obstacle obstacle;
    bool transient;
};

static hlg_bytes name_of(const redisReply *key)
{
    return (hlg_bytes){key->str, key->len};
}

/* Adds the key to the set, and tells whether it is new. A full set takes all others to be new. */
static bool is_new(struct walk *walk, struct set *set, const redisReply *key)
{
    const bool added =
        set->used < SCAN_NAMES_MAX ? set_add(set, name_of(key)) : !set_has(set, name_of(key));

    if (set->out_of_memory)
        client_fail(walk->client, "out of memory");
    return added;
}

static void vanish(struct walk *walk, const redisReply *key)
{
    struct scan *scan = walk->scan;

    scan->vanished += !set_has(&scan->visited, name_of(key)) && is_new(walk, &scan->gone, key);
}

/* An error about one key leaves the others to be read. */
static const redisReply *answer(struct walk *walk, const redisReply *key, int type,
                                const char *command)
{
    const redisReply *reply = client_reply(walk->client);

    if (is_reply(reply, type))
        return reply;
    if (!is_reply(reply, REDIS_REPLY_ERROR)) {
        client_refuse(walk->client, reply, command);
    } else if (is_error_reply(reply, "WRONGTYPE")) {
        vanish(walk, key);
    } else if (is_new(walk, &walk->refused, key) && walk->unread++ == 0) {
        snprintf(walk->refusal, sizeof walk->refusal, "%s: %s", command, reply->str);
        walk->obstacle = server_state(reply);
        walk->transient = is_transient_reply(reply);
    }
    return NULL;
}

static void visit(struct walk *walk, const redisReply *key, const redisReply *value, bool oversized)
{
    if (!is_new(walk, &walk->scan->visited, key))
        return;
    walk->scan->vanished -= set_has(&walk->scan->gone, name_of(key)); /* it has come back */

    const char *problem =
        walk->scan->visit(walk->scan->context, &walk->client->endpoint, name_of(key),
                          (hlg_bytes){value->str, value->len}, oversized);

    if (problem != NULL)
        client_fail(walk->client, "%s", problem);
}

static bool has_magic(const struct walk *walk, const redisReply *value)
{
    return strncmp(value->str, walk->scan->magic, strlen(walk->scan->magic)) == 0;
}

static void ask_type(struct walk *walk, const redisReply *key)
{
    client_queue(walk->client, "TYPE %b", key->str, key->len);
}

static bool take_type(struct walk *walk, const redisReply *key)
{
    const redisReply *type = answer(walk, key, REDIS_REPLY_STATUS, "TYPE");

    if (type != NULL && strcmp(type->str, "none") == 0)
        vanish(walk, key);
    return type != NULL && strcmp(type->str, "string") == 0;
}

static void ask_head(struct walk *walk, const redisReply *key)
{
    client_queue(walk->client, "STRLEN %b", key->str, key->len);
    client_queue(walk->client, "GETRANGE %b 0 15", key->str, key->len);
}

static bool take_head(struct walk *walk, const redisReply *key)
{
    const redisReply *reply = answer(walk, key, REDIS_REPLY_INTEGER, "STRLEN");

    if (reply == NULL) {
        client_reply(walk->client);
        return false;
    }
    const bool oversized = reply->integer > (long long)walk->scan->limit;

    reply = answer(walk, key, REDIS_REPLY_STRING, "GETRANGE");
    if (reply == NULL || !has_magic(walk, reply))
        return false;
    if (oversized)
        visit(walk, key, reply, true);
    return !oversized;
}

/* A range, not GET, in case the value has grown since its length was read. */
static void ask_value(struct walk *walk, const redisReply *key)
{
    client_queue(walk->client, "GETRANGE %b 0 %s", key->str, key->len, walk->limit);
}

static bool take_value(struct walk *walk, const redisReply *key)
{
    const redisReply *value = answer(walk, key, REDIS_REPLY_STRING, "GETRANGE");

    if (value != NULL && has_magic(walk, value))
        visit(walk, key, value, value->len > walk->scan->limit);
    else if (value != NULL)
        vanish(walk, key);
    return false;
}

/* Both do nothing for a flight that is outside the page. */
static void ask(struct walk *walk, long flight, void (*step)(struct walk *, const redisReply *))
{
    for (long i = flight * FLIGHT; i >= 0 && i < (flight + 1) * FLIGHT && i < (long)walk->count;
         i++)
        if (walk->keys[i] != NULL)
            step(walk, walk->keys[i]);
}

static void take(struct walk *walk, long flight, bool (*step)(struct walk *, const redisReply *))
{
    for (long i = flight * FLIGHT; i >= 0 && i < (flight + 1) * FLIGHT && i < (long)walk->count;
         i++) {
        if (walk->keys[i] != NULL && !step(walk, walk->keys[i])) {
            freeReplyObject(walk->keys[i]);
            walk->keys[i] = NULL;
        }
    }
}

/* Four flights are under way at once, each a step ahead of the next. The new questions go out
 * before the oldest flight's values are read, so that both ends stay busy. */
static void read_keys(struct walk *walk)
{
    const long flights = (long)(walk->count + FLIGHT - 1) / FLIGHT;

    for (long newest = 0, oldest = -3; oldest < flights; newest++, oldest++) {
        const long typed = newest - 1, headed = newest - 2;

        take(walk, typed, take_type);
        take(walk, headed, take_head);
        ask(walk, newest, ask_type);
        ask(walk, typed, ask_head);
        ask(walk, headed, ask_value);
        take(walk, oldest, take_value);
    }
}

static bool is_page(const redisReply *page)
{
    if (page->elements != 2 || !is_reply(page->element[0], REDIS_REPLY_STRING) ||
        !is_reply(page->element[1], REDIS_REPLY_ARRAY))
        return false;
    for (size_t i = 0; i < page->element[1]->elements; i++)
        if (!is_reply(page->element[1]->element[i], REDIS_REPLY_STRING))
            return false;

    const redisReply *cursor = page->element[0];
    return cursor->len > 0 && cursor->len < CURSOR_SIZE &&
           strspn(cursor->str, "0123456789") == cursor->len;
}

/* The server's work is the keys that it walks, whether or not they match. */
static void pace(struct scan *scan, size_t keys)
{
    const double now = monotonic_seconds();
    double whole;
    const double part = modf(fmax(0, scan->due - now), &whole);

    nanosleep(&(struct timespec){(time_t)whole, (long)(part * 1e9)}, NULL);
    scan->due = fmax(scan->due, now) + (double)keys / (double)scan->rate;
}

static void read_page(struct walk *walk, char cursor[CURSOR_SIZE], unsigned size)
{
    struct scan *scan = walk->scan;

    client_queue(walk->client, "SCAN %s MATCH %s COUNT %u", cursor, scan->pattern, size);

    const redisReply *reply = client_reply(walk->client);
    if (!is_reply(reply, REDIS_REPLY_ARRAY) || !is_page(reply)) {
        client_refuse(walk->client, reply, "SCAN");
        if (walk->client->lost && strcmp(cursor, "0") == 0)
            client_advise(walk->client, OBSTACLE_PROXY_SCAN);
        return;
    }
    redisReply *page = client_take_reply(walk->client);

    snprintf(cursor, CURSOR_SIZE, "%s", page->element[0]->str);
    walk->keys = page->element[1]->element;
    walk->count = page->element[1]->elements;
    for (size_t i = 0; i < walk->count; i++)
        scan->matched += is_new(walk, &scan->listed, walk->keys[i]);
    if (scan->rate > 0)
        pace(scan, walk->count > size ? walk->count : size);
    read_keys(walk);
    freeReplyObject(page);
}

void scan_node(struct scan *scan, struct client *client)
{
    struct walk walk = {scan, client};
    char cursor[CURSOR_SIZE] = "0", landmark[CURSOR_SIZE] = "";
    const unsigned size =
        scan->rate == 0 || scan->rate / 10 >= PAGE_KEYS ? PAGE_KEYS : 1 + (unsigned)scan->rate / 10;

    set_open(&walk.refused, NULL);
    snprintf(walk.limit, sizeof walk.limit, "%zu", scan->limit);
    /* Brent's way to find a cycle: compare with the cursor of the last power-of-two page. */
    for (uint64_t pages = 1; !client_failed(client); pages++) {
        read_page(&walk, cursor, size);
        if (strcmp(cursor, "0") == 0)
            break;
        if (strcmp(cursor, landmark) == 0)
            client_fail(client, "SCAN goes round in a circle");
        if (pages * size > scan->keys_max)
            client_fail(client, "SCAN goes on past the %llu keys that a server can hold",
                        (unsigned long long)scan->keys_max);
        if ((pages & (pages - 1)) == 0)
            memcpy(landmark, cursor, sizeof landmark);
    }
    if (walk.unread > 0 && !client_failed(client)) {
        client_fail(client, "%llu keys could not be read (%s)", (unsigned long long)walk.unread,
                    walk.refusal);
        client_advise(client, walk.obstacle);
        client->transient = walk.transient;
    }
    set_close(&walk.refused);
    scan->nodes++;
}
