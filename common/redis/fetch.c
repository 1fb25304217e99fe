#include "common/redis/fetch.h"
#include "common/util/number.h"

#include <string.h>

struct key_fetch {
    struct request request;
    void *value;
    size_t capacity, *size;
    bool by_get;
};

static void write_fetch(struct client *client, const struct request *request)
{
    const struct key_fetch *fetch = (const struct key_fetch *)request;

    if (fetch->by_get)
        client_queue(client, "GET %b", request->key.data, request->key.size);
    else
        client_queue(client, "GETRANGE %b 0 %u", request->key.data, request->key.size,
                     (unsigned)fetch->capacity - 1);
}

static bool take_fetch(void *context, struct client *client, struct request *request,
                       const redisReply *reply)
{
    struct key_fetch *fetch = (struct key_fetch *)request;

    (void)context;
    if (!fetch->by_get && may_need_get(reply)) {
        fetch->by_get = true;
        return false;
    }
    if (fetch->by_get && is_reply(reply, REDIS_REPLY_NIL))
        return true;
    if (!is_reply(reply, REDIS_REPLY_STRING))
        return client_refuse(client, reply, fetch->by_get ? "GET" : "GETRANGE") ||
               client_advise(client, fetch->by_get && is_error_reply(reply, "NOPERM")
                                         ? OBSTACLE_ONLY_GET
                                         : OBSTACLE_NONE);
    memcpy(fetch->value, reply->str, *fetch->size = smaller(reply->len, fetch->capacity));
    return true;
}

bool fetch_key(struct pipeline *pipeline, const struct endpoint *endpoint, hlg_bytes key,
               void *value, size_t capacity, size_t *size, struct problem *problem)
{
    struct key_fetch *fetch = malloc(sizeof *fetch);

    if (fetch == NULL)
        return no_memory(problem);
    *size = 0;
    *fetch = (struct key_fetch){{key}, value, capacity, size};
    if (pipeline->nodes.count == 0) {
        *pipeline = (struct pipeline){
            .write = write_fetch, .take = take_fetch, .command = "GETRANGE", .never_retry = true};
        pipeline_open(pipeline, endpoint);
    }
    if (pipeline_submit(pipeline, &fetch->request) && pipeline_drain(pipeline))
        return true;
    *problem = pipeline->problem;
    return false;
}
