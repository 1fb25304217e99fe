/* One database, a page of keys at a time. A key passes three steps, any of which may drop it. */
#include "common/redis/scan.h"
#include "common/util/number.h"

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

/* A key of the current page. */
struct item {
    hlg_bytes name;
    bool pending; /* it goes on to the next step */
    bool by_get;
    long long ttl;
};

struct walk {
    struct scan *scan;
    struct client *client;
    ARRAY(struct item) items;
    uint64_t unread;
    struct set refused;
    char refusal[200]; /* the first; the next two fields describe it */
    enum obstacle obstacle;
    bool transient;
};

/* Keys of one name in different databases are different keys. */
static struct fingerprint print_of(const struct walk *walk, const struct set *set, hlg_bytes name)
{
    struct fingerprint print = fingerprint_of(set->key, name);

    print.low ^= walk->client->endpoint.database;
    return print;
}

static bool is_in(const struct walk *walk, const struct set *set, hlg_bytes name)
{
    return set->used > 0 && set_holds(set, print_of(walk, set, name));
}

/* Adds the name to the set if there is room, and tells whether it is new. */
static bool is_new(struct walk *walk, struct set *set, hlg_bytes name, bool is_sketch)
{
    if (walk->scan->constant_memory || (set->used >= SCAN_NAMES_MAX && !is_sketch))
        return !is_in(walk, set, name);

    const bool added = set_insert(set, print_of(walk, set, name));
    if (set->out_of_memory)
        client_fail(walk->client, "out of memory");
    return added;
}

static void vanish(struct walk *walk, const struct item *item)
{
    struct scan *scan = walk->scan;

    if (!is_in(walk, &scan->taken, item->name) && is_new(walk, &scan->gone, item->name, false)) {
        scan->vanished++;
        scan->matched++;
    }
}

/* Returns the reply if it has this type. An error about one key leaves the others to be read. */
static const redisReply *accept_reply(struct walk *walk, const struct item *item,
                                      const redisReply *reply, int type, const char *command)
{
    if (is_reply(reply, type))
        return reply;
    if (is_error_reply(reply, "WRONGTYPE") || is_reply(reply, REDIS_REPLY_NIL)) {
        vanish(walk, item);
    } else if (!is_reply(reply, REDIS_REPLY_ERROR)) {
        client_refuse(walk->client, reply, command);
    } else if (is_new(walk, &walk->refused, item->name, false) && walk->unread++ == 0) {
        snprintf(walk->refusal, sizeof walk->refusal, "%s: %s", command, reply->str);
        walk->obstacle = item->by_get ? OBSTACLE_ONLY_GET : server_state(reply);
        walk->transient = is_transient_reply(reply);
    }
    return NULL;
}

static bool is_sketch(const redisReply *value)
{
    return value != NULL && strncmp(value->str, "HYLL", 4) == 0;
}

/* `value` is NULL unless the key is a string. */
static void deliver(struct walk *walk, const struct item *item, const char *type, uint64_t size,
                    const redisReply *value)
{
    struct scan *scan = walk->scan;
    struct scanned_key key = {&walk->client->endpoint, item->name, type, item->ttl, size,
                              is_sketch(value)};
    struct problem problem;

    if (!is_new(walk, &scan->taken, item->name, key.is_sketch))
        return;
    if (is_in(walk, &scan->gone, item->name)) /* it has come back */
        scan->vanished--;
    else
        scan->matched++;
    if (value != NULL)
        key.value = (hlg_bytes){value->str, key.is_sketch && size <= scan->limit
                                                ? value->len
                                                : smaller(value->len, SCAN_HEAD_SIZE)};
    if (scan->take != NULL && !scan->take(scan->context, &key, &problem))
        client_fail(walk->client, "%s", problem.text);
    if (scan->visit != NULL && key.is_sketch &&
        scan->visit(scan->context, key.node, key.name, key.value, size > scan->limit) != NULL)
        client_fail(walk->client, "out of memory");
}

static void ask_type(struct walk *walk, const struct item *item)
{
    if (walk->scan->with_ttl)
        client_queue(walk->client, "TTL %b", item->name.data, item->name.size);
    client_queue(walk->client, "TYPE %b", item->name.data, item->name.size);
}

static bool take_type(struct walk *walk, struct item *item)
{
    if (walk->scan->with_ttl) {
        const redisReply *ttl =
            accept_reply(walk, item, client_reply(walk->client), REDIS_REPLY_INTEGER, "TTL");

        if (ttl == NULL) {
            client_reply(walk->client);
            return false;
        }
        item->ttl = ttl->integer < 0 ? -1 : ttl->integer;
    }
    const redisReply *type =
        accept_reply(walk, item, client_reply(walk->client), REDIS_REPLY_STATUS, "TYPE");

    if (type == NULL || strcmp(type->str, "string") == 0)
        return type != NULL;
    if (strcmp(type->str, "none") == 0)
        vanish(walk, item);
    else
        deliver(walk, item, type->str, 0, NULL);
    return false;
}

static void ask_head(struct walk *walk, const struct item *item)
{
    client_queue(walk->client, "STRLEN %b", item->name.data, item->name.size);
    client_queue(walk->client, "GETRANGE %b 0 %d", item->name.data, item->name.size,
                 SCAN_HEAD_SIZE - 1);
}

static const redisReply *head_reply(struct walk *walk, struct item *item, int type,
                                    const char *command)
{
    const redisReply *reply = client_reply(walk->client);

    item->by_get = may_need_get(reply);
    return item->by_get ? NULL : accept_reply(walk, item, reply, type, command);
}

static bool take_head(struct walk *walk, struct item *item)
{
    const redisReply *reply = head_reply(walk, item, REDIS_REPLY_INTEGER, "STRLEN");

    if (reply == NULL) {
        client_reply(walk->client);
        return item->by_get;
    }
    const uint64_t size = (uint64_t)reply->integer;

    reply = head_reply(walk, item, REDIS_REPLY_STRING, "GETRANGE");
    if (reply == NULL)
        return item->by_get;
    if (is_sketch(reply) && size <= walk->scan->limit)
        return true;
    if (size > 0 && reply->len == 0)
        vanish(walk, item);
    else
        deliver(walk, item, "string", size, reply);
    return false;
}

/* A range is safer than GET, since the value may have grown after its length was read. */
static void ask_value(struct walk *walk, const struct item *item)
{
    if (item->by_get)
        client_queue(walk->client, "GET %b", item->name.data, item->name.size);
    else
        client_queue(walk->client, "GETRANGE %b 0 %u", item->name.data, item->name.size,
                     (unsigned)walk->scan->limit);
}

static bool take_value(struct walk *walk, struct item *item)
{
    const redisReply *value = accept_reply(walk, item, client_reply(walk->client),
                                           REDIS_REPLY_STRING, item->by_get ? "GET" : "GETRANGE");

    if (value != NULL && (item->by_get || is_sketch(value)))
        deliver(walk, item, "string", value->len, value);
    else if (value != NULL)
        vanish(walk, item);
    return false;
}

/* Both do nothing for a flight that is outside the page. */
static void ask(struct walk *walk, long flight, void (*step)(struct walk *, const struct item *))
{
    for (long i = flight * FLIGHT;
         i >= 0 && i < (flight + 1) * FLIGHT && i < (long)walk->items.count; i++)
        if (walk->items.items[i].pending)
            step(walk, &walk->items.items[i]);
}

static void take(struct walk *walk, long flight, bool (*step)(struct walk *, struct item *))
{
    for (long i = flight * FLIGHT;
         i >= 0 && i < (flight + 1) * FLIGHT && i < (long)walk->items.count; i++)
        if (walk->items.items[i].pending)
            walk->items.items[i].pending = step(walk, &walk->items.items[i]);
}

/* Four flights are under way at once, each a step ahead of the next. The new commands go out
 * before the oldest flight's values are read, so that both ends stay busy. */
static void read_keys(struct walk *walk)
{
    const long flights = (long)(walk->items.count + FLIGHT - 1) / FLIGHT;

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
    walk->items.count = 0;
    for (size_t i = 0; i < page->element[1]->elements; i++) {
        const redisReply *name = page->element[1]->element[i];

        if (!array_push(&walk->items, (struct item){{name->str, name->len}, true, .ttl = -1}))
            client_fail(walk->client, "out of memory");
    }
    if (scan->rate > 0)
        pace(scan, walk->items.count > size ? walk->items.count : size);
    read_keys(walk);
    freeReplyObject(page);
}

void scan_database(struct scan *scan, struct client *client)
{
    const uint64_t keys_max = scan->keys_max != 0 ? scan->keys_max : UINT32_MAX;
    struct walk walk = {scan, client};
    char cursor[CURSOR_SIZE] = "0", landmark[CURSOR_SIZE] = "";
    const unsigned size =
        scan->rate == 0 || scan->rate / 10 >= PAGE_KEYS ? PAGE_KEYS : 1 + (unsigned)scan->rate / 10;

    set_open(&walk.refused, NULL);
    /* Brent's way to find a cycle: compare with the cursor of the last power-of-two page. */
    for (uint64_t pages = 1; !client_failed(client); pages++) {
        read_page(&walk, cursor, size);
        if (strcmp(cursor, "0") == 0)
            break;
        if (strcmp(cursor, landmark) == 0)
            client_fail(client, "SCAN goes round in a circle");
        if (pages * size > keys_max)
            client_fail(client, "SCAN goes on past the %llu keys that a server can hold",
                        (unsigned long long)keys_max);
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
    array_free(&walk.items);
    scan->unread += walk.unread;
    scan->matched += walk.unread;
}
