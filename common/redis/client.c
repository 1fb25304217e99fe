#include "common/redis/client.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HIREDIS_MAJOR >= 1
typedef size_t array_length;
#else
typedef int array_length;
#endif

bool client_advise(struct client *client, enum obstacle obstacle)
{
    char *const text = client->problem.text;
    size_t used = strlen(text);

    if (used == 0 || obstacle == OBSTACLE_NONE || client->endpoint.advice == NULL)
        return false;
    used -= text[used - 1] == '.';
    snprintf(text + used, sizeof client->problem.text - used, ". %s",
             client->endpoint.advice[obstacle]);
    return false;
}

bool client_stop(struct client *client, enum obstacle obstacle, const char *format, ...)
{
    const struct endpoint *at = &client->endpoint;
    va_list arguments;

    if (client_failed(client))
        return false;

    const bool named = at->hostname[0] != '\0' && strcmp(at->hostname, at->host) != 0;
    if (at->path[0] != '\0')
        problem_set(&client->problem, CAUSE_INCOMPLETE, "%s: ", at->path);
    else
        problem_set(&client->problem, CAUSE_INCOMPLETE, "%s%s%s:%u: ", named ? at->hostname : "",
                    named ? " at " : "", at->host, at->port);

    const size_t used = strlen(client->problem.text);
    va_start(arguments, format);
    vsnprintf(client->problem.text + used, sizeof client->problem.text - used, format, arguments);
    va_end(arguments);
    return client_advise(client, obstacle);
}

static double deadline(const struct client *client)
{
    return monotonic_seconds() + client->endpoint.timeout_seconds;
}

/* hiredis would allocate whatever an array's header asks for. */
static void *create_bounded_array(const redisReadTask *task, array_length length)
{
    struct client *client = task->privdata;

    if ((size_t)length > REPLY_ITEMS_MAX - client->items) {
        client_fail(client, "a reply has more than %d items", REPLY_ITEMS_MAX);
        return NULL;
    }
    client->items += (size_t)length;
    return client->stock_builders->createArray(task, length);
}

/* `command` may be a format, of which the first words in capitals are the name. */
static bool connection_failed(struct client *client, const char *problem, const char *command)
{
    int size = (int)strspn(command, "ABCDEFGHIJKLMNOPQRSTUVWXYZ. ");

    size -= size > 0 && command[size - 1] == ' ';
    client->lost = client->transient = !client->transport.rejected;
    return client_stop(client, client->transport.obstacle, "%s%s%.*s", problem,
                       size > 0 ? " during " : "", size, command);
}

bool client_dial(struct client *client, const struct endpoint *endpoint)
{
    *client = (struct client){.endpoint = *endpoint, .reader = redisReaderCreate()};
    if (client->reader == NULL)
        return client_fail(client, "out of memory");
    client->stock_builders = client->reader->fn;
    client->builders = *client->stock_builders;
    client->builders.createArray = create_bounded_array;
    client->reader->fn = &client->builders;
    client->reader->privdata = client;
    client->reader->maxbuf = 0; /* keep the buffer between replies */

    const char *problem = transport_open(&client->transport, &client->endpoint, deadline(client));
    client->transient = problem != NULL && !client->transport.rejected;
    return problem == NULL ||
           client_stop(client, client->transport.obstacle, "cannot connect: %s", problem);
}

void client_close(struct client *client)
{
    if (client->reader == NULL)
        return;
    transport_close(&client->transport);
    freeReplyObject(client->reply);
    redisReaderFree(client->reader);
    array_free(&client->queued);
    client->reader = NULL;
    client->reply = NULL;
}

void client_queue_formatted(struct client *client, const char *command, size_t size)
{
    if (!client_failed(client) && !bytes_append(&client->queued, command, size))
        client_fail(client, "out of memory");
}

/* The protocol's line for an array or a string. snprintf is too slow for a line per element. */
static void queue_length(struct client *client, char kind, size_t length)
{
    char line[24], *const end = line + sizeof line, *start = end;

    *--start = '\n';
    *--start = '\r';
    do
        *--start = (char)('0' + length % 10);
    while ((length /= 10) > 0);
    *--start = kind;
    client_queue_formatted(client, start, (size_t)(end - start));
}

void client_queue_count(struct client *client, size_t words)
{
    queue_length(client, '*', words);
}

void client_queue_word(struct client *client, const void *word, size_t size)
{
    queue_length(client, '$', size);
    client_queue_formatted(client, word, size);
    client_queue_formatted(client, "\r\n", 2);
}

static void queue_list(struct client *client, const char *format, va_list arguments)
{
    char *command = NULL;
    const int size = redisvFormatCommand(&command, format, arguments);

    if (size < 0)
        client_fail(client, "out of memory");
    client_queue_formatted(client, command, (size_t)size);
    redisFreeCommand(command);
}

void client_queue(struct client *client, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    queue_list(client, format, arguments);
    va_end(arguments);
}

const redisReply *client_ask(struct client *client, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    queue_list(client, format, arguments);
    va_end(arguments);
    return client_await(client, format);
}

/* A server that turns a new connection away says why and hangs up, perhaps before we have written.
 * Report its reason, and not our failure to write. */
static void read_greeting_error(struct client *client)
{
    char bytes[2048];
    size_t size = sizeof bytes;
    void *reply = NULL;
    const char *problem =
        transport_read(&client->transport, bytes, &size, monotonic_seconds() + 0.1);

    if (problem != NULL && client->transport.rejected)
        connection_failed(client, problem, "");
    else if (problem == NULL && redisReaderFeed(client->reader, bytes, size) == REDIS_OK &&
             redisReaderGetReply(client->reader, &reply) == REDIS_OK &&
             is_reply(reply, REDIS_REPLY_ERROR))
        client_refuse(client, reply, "the connection");
    freeReplyObject(reply);
}

static bool flush(struct client *client, const char *command)
{
    if (client_failed(client) || client->queued.count == 0)
        return !client_failed(client);

    const char *problem = transport_write(&client->transport, client->queued.items,
                                          client->queued.count, deadline(client));
    client->queued.count = 0;
    if (problem != NULL && !client->transport.heard)
        read_greeting_error(client);
    return problem == NULL ||
           (!client_failed(client) && connection_failed(client, problem, command));
}

bool client_flush(struct client *client)
{
    return flush(client, "");
}

const redisReply *client_await(struct client *client, const char *command)
{
    char bytes[1 << 14]; /* no more, since the reader moves what is left after every reply */
    size_t received = 0;

    freeReplyObject(client->reply);
    client->reply = NULL;
    client->items = 0;
    flush(client, command);
    for (const double until = deadline(client); !client_failed(client);) {
        size_t size = sizeof bytes;
        void *reply = NULL;
        const char *problem;

        if (redisReaderGetReply(client->reader, &reply) != REDIS_OK)
            client_fail(client, "the reply is not Redis's protocol (%s)", client->reader->errstr);
        else if (reply != NULL)
            return client->reply = reply;
        else if (received > REPLY_BYTES_MAX)
            client_fail(client, "a reply is longer than %d MiB", REPLY_BYTES_MAX >> 20);
        else if ((problem = transport_read(&client->transport, bytes, &size, until)) != NULL)
            connection_failed(client, problem, command);
        else if (redisReaderFeed(client->reader, bytes, size) != REDIS_OK)
            client_fail(client, "out of memory");
        received += size;
    }
    return NULL;
}

redisReply *client_take_reply(struct client *client)
{
    redisReply *reply = client->reply;

    client->reply = NULL;
    return reply;
}

const redisReply *client_expect(struct client *client, int type, const char *command)
{
    const redisReply *reply = client_await(client, command);

    return is_reply(reply, type) || client_refuse(client, reply, command) ? reply : NULL;
}

bool client_count_uncached(struct client *client, const char *key, long long *count)
{
    client_queue(client, "PFCOUNT %s hllguard:absent", key);

    const redisReply *reply = client_expect(client, REDIS_REPLY_INTEGER, "PFCOUNT");
    if (reply != NULL)
        *count = reply->integer;
    return reply != NULL;
}

const char *reply_item(const redisReply *array, size_t index)
{
    return is_reply(array, REDIS_REPLY_ARRAY) && index < array->elements
               ? reply_text(array->element[index])
               : "";
}

const char *reply_field(const redisReply *array, const char *name)
{
    size_t index = 0;

    while (*reply_item(array, index) != '\0' && strcmp(reply_item(array, index), name) != 0)
        index += 2;
    return reply_item(array, index + 1);
}

void info_field(const char *info, const char *field, char *value, size_t capacity)
{
    char label[64];
    const int label_size = snprintf(label, sizeof label, "\n%s:", field);
    const char *found = strstr(info, label), *start = found != NULL ? found + label_size : "";

    snprintf(value, capacity, "%.*s", (int)strcspn(start, "\r\n"), start);
}

bool client_info(struct client *client, const char *section, const char *field, char *value,
                 size_t capacity)
{
    client_queue(client, "INFO %s", section);

    const redisReply *reply = client_expect(client, REDIS_REPLY_STRING, "INFO");
    info_field(reply_text(reply), field, value, capacity);
    return reply != NULL;
}
