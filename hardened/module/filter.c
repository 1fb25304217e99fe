#include "hardened/module/filter.h"

#include "hardened/module/keys.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    USES_OF_A_NAME = 4096
};

enum route {
    ROUTE_ADD,
    ROUTE_ADD_OF_TOKENS,
    ROUTE_COUNT,
    ROUTE_MERGE,
    ROUTES
};

static const char *const route_names[ROUTES] = {"hllguard.pfadd", "hllguard." PFADD_OF_TOKENS,
                                                "hllguard.pfcount", "hllguard.pfmerge"};
static struct {
    struct string *name;
    unsigned uses;
} routes[ROUTES];
static bool routes_every_key;

/* Set just before a call of ours, and obeyed once. The server's NOSELF flag would last for the
 * whole call, and let through a PFADD that another module makes from a keyspace event. */
static bool next_is_ours;

/* `name` is in lower case. strncasecmp would depend on the server's locale. */
static bool spells(hlg_bytes word, const char *name)
{
    const char *letters = word.data;

    if (word.size != strlen(name))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if ((letters[i] | ('a' - 'A')) != name[i])
            return false;
    return true;
}

static bool is_exactly(hlg_bytes word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.data, text, word.size) == 0;
}

/* Commands share one copy of a name, and hold it while they wait in a transaction. Redis 8.8 aborts
 * when a string has 2^23 references, so each copy serves only so many. */
static struct string *retain_name(enum route to)
{
    if (routes[to].uses++ % USES_OF_A_NAME == 0) {
        if (routes[to].name != NULL)
            api.FreeString(NULL, routes[to].name);
        routes[to].name = api.CreateString(NULL, route_names[to], strlen(route_names[to]));
    }
    api.RetainString(NULL, routes[to].name);
    return routes[to].name;
}

/* Renames the command if one of its words from 1 to `last` is a key that we guard. */
static void route(struct pending *pending, enum route to, int last)
{
    struct policy_match match;

    for (int i = 1; i <= last; i++) {
        if (routes_every_key || key_match(api.CommandFilterArgGet(pending, i), &match)) {
            api.CommandFilterArgReplace(pending, 0, retain_name(to));
            return;
        }
    }
}

/* Every command that the server runs comes through here. */
static void filter(struct pending *pending)
{
    if (next_is_ours) {
        next_is_ours = false;
        return;
    }

    const hlg_bytes name = bytes_of(api.CommandFilterArgGet(pending, 0));
    if (name.size != strlen("pfadd") && name.size != strlen("pfcount"))
        return;

    const int last = api.CommandFilterArgsCount(pending) - 1;
    if (spells(name, "pfadd") && last >= 1)
        route(pending, is_exactly(name, PFADD_OF_TOKENS) ? ROUTE_ADD_OF_TOKENS : ROUTE_ADD, 1);
    else if (spells(name, "pfcount") && last >= 2)
        route(pending, ROUTE_COUNT, last);
    else if (spells(name, "pfmerge"))
        route(pending, ROUTE_MERGE, last);
}

bool filter_start(struct context *context, bool every_key)
{
    if (api.RegisterCommandFilter(context, filter, 0) == NULL)
        return false;
    routes_every_key = every_key;
    return true;
}

bool filter_saw_tokens(const struct string *word)
{
    return is_exactly(bytes_of(word), route_names[ROUTE_ADD_OF_TOKENS]);
}

bool is_replayed(struct context *context)
{
    return (api.GetContextFlags(context) & CONTEXT_REPLICATED) != 0 ||
           api.GetClientId(context) == AOF_CLIENT;
}

/* A call fails either with an error reply, or with none and errno. */
static struct reply *check(struct context *context, const char *command, struct reply *reply)
{
    char error[128];

    if (reply != NULL && api.CallReplyType(reply) != REPLY_ERROR)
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

/* In a format, ! replicates the call, C runs it as the caller, and E makes a failure a reply. */
static struct reply *call(struct context *context, const char *format, const char *command,
                          struct string *key, struct string **words, size_t count)
{
    next_is_ours = true;
    errno = 0;

    struct reply *reply = api.Call(context, command, format, key, words, count);
    next_is_ours = false;
    return reply;
}

struct reply *call_native(struct context *context, enum authority authority, const char *command,
                          struct string *key, struct string **words, size_t count)
{
    const bool reads = authority == AS_READER;

    if (authority != AS_MODULE) {
        struct reply *reply = call(context, reads ? "CEsv" : "!CEsv", command, key, words, count);
        const bool failed = reply == NULL || api.CallReplyType(reply) == REPLY_ERROR;

        if (!failed || errno != ENOTSUP) /* which means that the caller, a module, has no user */
            return check(context, command, reply);
        if (reply != NULL)
            api.FreeCallReply(reply);
    }
    return check(context, command, call(context, reads ? "sv" : "!sv", command, key, words, count));
}

int pass_on(struct context *context, struct reply *reply)
{
    if (reply != NULL) {
        api.ReplyWithCallReply(context, reply);
        api.FreeCallReply(reply);
    }
    return SERVER_OK;
}

bool call_quietly(struct context *context, const char *command, struct string *key,
                  long long number, hlg_bytes bytes)
{
    const char *format = bytes.size > 0 ? "!slb" : "!sl";
    struct reply *reply = check(
        context, command, api.Call(context, command, format, key, number, bytes.data, bytes.size));

    if (reply != NULL)
        api.FreeCallReply(reply);
    return reply != NULL;
}
