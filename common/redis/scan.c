/* One database, a page of keys at a time. A key passes three steps, any of which may drop it. */
#include "common/redis/scan.h"
#include "common/util/number.h"

#include <math.h>
#include <string.h>

enum {
    PAGE_KEYS = 1000,
    FLIGHT = 16, /* keys asked about together; the server holds at most two flights of values */
    CURSOR_SIZE = 24
};

/* A key of the current page. */
struct item {
    hlg_bytes name;
    enum step {
        STEP_TYPE,
        STEP_HEAD,
        STEP_VALUE,
        STEP_DONE
    } step;
    bool by_get;
    long long ttl;
};

struct key_walk {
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
static struct fingerprint print_of(const struct key_walk *walk, const struct set *set,
                                   hlg_bytes name)
{
    struct fingerprint print = fingerprint_of(set->key, name);

    print.low ^= walk->client->endpoint.database;
    return print;
}

static bool is_in(const struct key_walk *walk, const struct set *set, hlg_bytes name)
{
    return set->used > 0 && set_holds(set, print_of(walk, set, name));
}

/* Adds the name to the set if there is room, and tells whether it is new. */
static bool is_new(struct key_walk *walk, struct set *set, hlg_bytes name, bool is_sketch)
{
    if (walk->scan->constant_memory || (set->used >= SCAN_NAMES_MAX && !is_sketch))
        return !is_in(walk, set, name);

    const bool added = set_insert(set, print_of(walk, set, name));
    if (set->out_of_memory)
        client_fail(walk->client, "out of memory");
    return added;
}

static void vanish(struct key_walk *walk, const struct item *item)
{
    struct scan *scan = walk->scan;

    if (!is_in(walk, &scan->taken, item->name) && is_new(walk, &scan->gone, item->name, false)) {
        scan->vanished++;
        scan->matched++;
    }
}

/* Returns the next reply if it has this type. An error about one key leaves the others to be read.
 * A string whose first bytes are refused gets a second try, by GET. */
static const redisReply *next_reply(struct key_walk *walk, struct item *item, int type,
                                    const char *command)
{
    const redisReply *reply = client_await(walk->client, command);

    if (is_reply(reply, type))
        return reply;
    if (item->step == STEP_HEAD && (item->by_get = may_need_get(reply)))
        return NULL;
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
static void deliver(struct key_walk *walk, const struct item *item, const char *type, uint64_t size,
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
    if (!scan->take(scan->context, &key, &problem))
        client_fail(walk->client, "%s", problem.text);
}

static void ask_about(struct key_walk *walk, struct item *item)
{
    struct client *client = walk->client;
    const hlg_bytes name = item->name;

    if (item->step == STEP_TYPE) {
        if (walk->scan->with_ttl)
            client_queue(client, "TTL %b", name.data, name.size);
        client_queue(client, "TYPE %b", name.data, name.size);
    } else if (item->step == STEP_HEAD) {
        client_queue(client, "STRLEN %b", name.data, name.size);
        client_queue(client, "GETRANGE %b 0 %d", name.data, name.size, SCAN_HEAD_SIZE - 1);
    } else if (item->by_get) {
        client_queue(client, "GET %b", name.data, name.size);
    } else { /* safer than GET, since the value may have grown after its length was read */
        client_queue(client, "GETRANGE %b 0 %u", name.data, name.size, (unsigned)walk->scan->limit);
    }
}

/* Takes the first of a step's two replies. If that fails, it skips the second. */
static bool take_number(struct key_walk *walk, struct item *item, const char *command,
                        long long *number)
{
    const redisReply *reply = next_reply(walk, item, REDIS_REPLY_INTEGER, command);

    if (reply == NULL)
        client_reply(walk->client);
    else
        *number = reply->integer < 0 ? -1 : reply->integer;
    return reply != NULL;
}

/* These three return whether the key goes on to the next step. */

static bool take_type(struct key_walk *walk, struct item *item)
{
    if (walk->scan->with_ttl && !take_number(walk, item, "TTL", &item->ttl))
        return false;

    const redisReply *type = next_reply(walk, item, REDIS_REPLY_STATUS, "TYPE");
    if (type == NULL || strcmp(type->str, "string") == 0)
        return type != NULL;
    if (strcmp(type->str, "none") == 0)
        vanish(walk, item);
    else
        deliver(walk, item, type->str, 0, NULL);
    return false;
}

static bool take_head(struct key_walk *walk, struct item *item)
{
    long long size = 0;
    const redisReply *head = take_number(walk, item, "STRLEN", &size)
                                 ? next_reply(walk, item, REDIS_REPLY_STRING, "GETRANGE")
                                 : NULL;

    if (head == NULL || (is_sketch(head) && (uint64_t)size <= walk->scan->limit))
        return head != NULL || item->by_get;
    if (size != 0 && head->len == 0)
        vanish(walk, item);
    else
        deliver(walk, item, "string", (uint64_t)size, head);
    return false;
}

static bool take_value(struct key_walk *walk, struct item *item)
{
    const redisReply *value =
        next_reply(walk, item, REDIS_REPLY_STRING, item->by_get ? "GET" : "GETRANGE");

    if (value != NULL && (item->by_get || is_sketch(value)))
        deliver(walk, item, "string", value->len, value);
    else if (value != NULL)
        vanish(walk, item);
    return false;
}

static void take_answer(struct key_walk *walk, struct item *item)
{
    static bool (*const takers[])(struct key_walk *, struct item *) = {take_type, take_head,
                                                                       take_value};

    item->step = takers[item->step](walk, item) ? item->step + 1 : STEP_DONE;
}

/* Does nothing for a flight that is outside the page. */
static void for_flight(struct key_walk *walk, long flight,
                       void (*act)(struct key_walk *, struct item *))
{
    for (long i = flight * FLIGHT;
         i >= 0 && i < (flight + 1) * FLIGHT && i < (long)walk->items.count; i++)
        if (walk->items.items[i].step != STEP_DONE)
            act(walk, &walk->items.items[i]);
}

/* Four flights are under way at once, each a step ahead of the next. The new commands go out
 * before the oldest flight's values are read, so that both ends stay busy. */
static void read_keys(struct key_walk *walk)
{
    for (long newest = 0; (newest - 3) * FLIGHT < (long)walk->items.count; newest++) {
        for (long age = 1; age <= 2; age++)
            for_flight(walk, newest - age, take_answer);
        for (long age = 0; age <= 2; age++)
            for_flight(walk, newest - age, ask_about);
        for_flight(walk, newest - 3, take_answer);
    }
}

static bool is_page(const redisReply *page)
{
    const char *cursor = reply_item(page, 0);

    if (*cursor == '\0' || strlen(cursor) >= CURSOR_SIZE ||
        cursor[strspn(cursor, "0123456789")] != '\0' || page->elements != 2 ||
        !is_reply(page->element[1], REDIS_REPLY_ARRAY))
        return false;
    for (size_t i = 0; i < page->element[1]->elements; i++)
        if (!is_reply(page->element[1]->element[i], REDIS_REPLY_STRING))
            return false;
    return true;
}

static void read_page(struct key_walk *walk, char cursor[CURSOR_SIZE], unsigned size)
{
    struct scan *scan = walk->scan;
    const redisReply *reply =
        client_ask(walk->client, "SCAN %s MATCH %s COUNT %u", cursor, scan->pattern, size);

    if (!is_page(reply)) {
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

        if (!array_push(&walk->items, (struct item){{name->str, name->len}, .ttl = -1}))
            client_fail(walk->client, "out of memory");
    }
    if (scan->rate >
        0) { /* the server's work is the keys that it walks, whether or not they match */
        sleep_until(scan->due);
        scan->due = fmax(scan->due, monotonic_seconds()) +
                    (double)larger(walk->items.count, size) / (double)scan->rate;
    }
    read_keys(walk);
    freeReplyObject(page);
}

void scan_database(struct scan *scan, struct client *client)
{
    const uint64_t keys_max = scan->keys_max != 0 ? scan->keys_max : UINT32_MAX;
    struct key_walk walk = {scan, client};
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
        client_stop(client, walk.obstacle, "%llu keys could not be read (%s)",
                    (unsigned long long)walk.unread, walk.refusal);
        client->transient = walk.transient;
    }
    set_close(&walk.refused);
    array_free(&walk.items);
    scan->unread += walk.unread;
    scan->matched += walk.unread;
}
