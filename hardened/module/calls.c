#include "hardened/module/calls.h"

#include "hardened/policy/mark.h"

#include <errno.h>
#include <stdio.h>

/* Set just before a call, and obeyed once. The server's NOSELF flag would last for the whole call,
 * and let through a PFADD that another module makes from a keyspace event. */
static bool next_is_ours;

bool call_is_ours(void)
{
    const bool is_ours = next_is_ours;

    next_is_ours = false;
    return is_ours;
}

/* In a format, ! replicates the call, C runs it as the caller, and E makes a failure a reply. */
static struct reply *run(struct context *context, const char *format, struct call call)
{
    next_is_ours = true;
    errno = 0;

    struct reply *reply = api.Call(context, call.command, call.only_reads ? format + 1 : format,
                                   call.key, call.words, call.count);
    next_is_ours = false;
    return reply;
}

/* A call fails either with an error reply, or with none and errno. */
static bool has_failed(struct reply *reply)
{
    return reply == NULL || api.CallReplyType(reply) == REPLY_ERROR;
}

bool succeeded(struct reply *reply)
{
    const bool failed = has_failed(reply);

    if (reply != NULL)
        api.FreeCallReply(reply);
    return !failed;
}

static struct reply *check(struct context *context, const char *command, struct reply *reply)
{
    char error[128];

    if (!has_failed(reply))
        return reply;
    if (reply != NULL) {
        pass_on(context, reply);
        return NULL;
    }
    snprintf(error, sizeof error, "HLLGUARD the server would not run %s: %s", command,
             strerror(errno));
    api.ReplyWithError(context, error);
    return NULL;
}

struct reply *call_as_module(struct context *context, struct call call)
{
    return check(context, call.command, run(context, "!sv", call));
}

struct reply *call_as_caller(struct context *context, struct call call)
{
    struct reply *reply = run(context, "!CEsv", call);

    if (!has_failed(reply) || errno != ENOTSUP)
        return check(context, call.command, reply);
    succeeded(reply); /* the caller is another module, which has no user */
    return call_as_module(context, call);
}

int pass_on(struct context *context, struct reply *reply)
{
    if (reply != NULL) {
        api.ReplyWithCallReply(context, reply);
        api.FreeCallReply(reply);
    }
    return SERVER_OK;
}

bool call_quietly(struct context *context, struct call call)
{
    return succeeded(run(context, "!sv", call));
}

bool call_stamp(struct context *context, struct string *key, unsigned mark)
{
    uint8_t field[MARK_SIZE];

    mark_write(mark, field);
    return succeeded(
        api.Call(context, "SETRANGE", "!slb", key, (long long)MARK_OFFSET, field, sizeof field));
}

bool call_expire(struct context *context, struct string *key, long long seconds)
{
    return succeeded(api.Call(context, "EXPIRE", "!sl", key, seconds));
}

bool call_empty(struct context *context, struct string *key)
{
    static const char empty[] = "HYLL\1\0\0\0"
                                "\0\0\0\0\0\0\0\x80" /* no cached count */
                                "\x7f\xff";

    return succeeded(api.Call(context, "SET", "!sbc", key, empty, sizeof empty - 1, "KEEPTTL"));
}

bool call_unlink(struct context *context, struct string *key)
{
    return succeeded(api.Call(context, "UNLINK", "!s", key));
}
