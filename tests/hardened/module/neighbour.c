/*
 * Another module, which makes PFADDs in the ways that modules can.
 *
 *     NEIGHBOUR.CALL key element        replicates the PFADD
 *     NEIGHBOUR.VERBATIM key element    replicates itself
 *     NEIGHBOUR.AFTER command key word  runs that from the next keyspace event of a PFADD
 *
 * NEIGHBOUR.SHARED gives the most commands in a row whose names were one string in memory.
 */
#include "hardened/module/server.h"

#include <string.h>

HLG_API command_function RedisModule_OnLoad;

static int (*replicate_verbatim)(struct context *);
static struct string *waiting[3];
static long long longest_run;

static int add(struct context *context, struct string **words, const char *format)
{
    struct reply *reply = api.Call(context, "PFADD", format, words[1], words[2]);

    api.ReplyWithCallReply(context, reply);
    api.FreeCallReply(reply);
    return SERVER_OK;
}

static int call(struct context *context, struct string **words, int count)
{
    return count == 3 ? add(context, words, "!ss") : api.WrongArity(context);
}

static int verbatim(struct context *context, struct string **words, int count)
{
    if (count != 3)
        return api.WrongArity(context);
    add(context, words, "ss");
    return replicate_verbatim(context);
}

static int after(struct context *context, struct string **words, int count)
{
    if (count != 4)
        return api.WrongArity(context);
    for (size_t i = 0; i < 3; i++)
        waiting[i] =
            api.CreateString(NULL, bytes_of(words[i + 1]).data, bytes_of(words[i + 1]).size);
    return api.ReplyWithLongLong(context, 1);
}

static void watch_names(struct pending *pending)
{
    static uintptr_t last;
    static long long run;
    const uintptr_t name = (uintptr_t)api.CommandFilterArgGet(pending, 0);

    run = name == last ? run + 1 : 1;
    last = name;
    longest_run = run > longest_run ? run : longest_run;
}

static int shared(struct context *context, struct string **words, int count)
{
    (void)words, (void)count;
    return api.ReplyWithLongLong(context, longest_run);
}

static int on_event(struct context *context, int type, const char *event, struct string *key)
{
    struct string *command = waiting[0];

    (void)type, (void)key;
    if (command == NULL || strcmp(event, "pfadd") != 0)
        return SERVER_OK;
    waiting[0] = NULL;
    api.FreeCallReply(api.Call(context, bytes_of(command).data, "!ss", waiting[1], waiting[2]));
    api.FreeString(NULL, command);
    api.FreeString(NULL, waiting[1]);
    api.FreeString(NULL, waiting[2]);
    return SERVER_OK;
}

int RedisModule_OnLoad(struct context *context, struct string **words, int count)
{
    enum {
        STRING_EVENTS = 1 << 3
    };
    int (*look_up)(const char *, void *);

    (void)words, (void)count;
    memcpy(&look_up, context, sizeof look_up);
    if (server_bind(context) != NULL ||
        look_up("RedisModule_ReplicateVerbatim", &replicate_verbatim))
        return SERVER_FAILED;
    api.SetModuleAttribs(context, "neighbour", 1, 1);
    return api.CreateCommand(context, "neighbour.call", call, "write", 1, 1, 1) ||
           api.CreateCommand(context, "neighbour.verbatim", verbatim, "write", 1, 1, 1) ||
           api.CreateCommand(context, "neighbour.after", after, "", 0, 0, 0) ||
           api.CreateCommand(context, "neighbour.shared", shared, "", 0, 0, 0) ||
           api.RegisterCommandFilter(context, watch_names, 0) == NULL ||
           api.SubscribeToKeyspaceEvents(context, STRING_EVENTS, on_event);
}
