/*
 * The part of the servers' module API that we use. Redis 7.0 to 8.8 and Valkey share it, and hand
 * out each function by name when a module is loaded.
 */
#ifndef HARDENED_MODULE_SERVER_H
#define HARDENED_MODULE_SERVER_H

#include <hllguard/base.h>

#include <string.h>

struct context; /* one call of a command */
struct string;  /* counted by reference */
struct reply;
struct handle;  /* an open key */
struct pending; /* a command that has not yet been looked up */
struct info;    /* the INFO that we write */
struct server_info;

typedef int command_function(struct context *context, struct string **words, int count);
typedef int event_function(struct context *context, int type, const char *event,
                           struct string *key);

struct server_event {
    uint64_t id, version;
};
struct key_event {
    uint64_t version;
    struct handle *key;
};
typedef void key_event_function(struct context *context, struct server_event event, uint64_t cause,
                                const struct key_event *data);

enum {
    SERVER_OK = 0,
    SERVER_FAILED = 1,

    CONTEXT_SCRIPT = 1 << 0,
    CONTEXT_CLUSTER = 1 << 5,
    CONTEXT_REPLICATED = 1 << 12,

    OPTION_OPENING_CHANGES_NOTHING = 1 << 1, /* so that opening a key to write breaks no WATCH */
    OPTION_ASYNC_LOADING = 1 << 2,           /* without it, repl-diskless-load swapdb is ignored */
    OPTION_ATOMIC_MIGRATION = 1 << 5,        /* Valkey's alone */

    OPEN_READ = 1,
    OPEN_WRITE = 2,
    TYPE_ABSENT = 0,
    TYPE_STRING = 1,
    REPLY_ERROR = 1,
    REPLY_ARRAY = 3,
    EVENTS_GENERIC = 1 << 2,
    EVENT_KEY = 17, /* a key's value is about to go; Redis 7.0 lacks it */
    KEY_OVERWRITTEN = 3,

    KEY_READ_ONLY = 1 << 0,
    KEY_READ_WRITE = 1 << 1,
    KEY_IS_READ = 1 << 4,
    KEY_INSERTS = 1 << 6,
    STARTS_AT_POSITION = 2,
    IS_A_RANGE = 2
};

#define AOF_CLIENT UINT64_MAX

/* What SetCommandInfo reads. Only the fields that we set have names. */
struct command_info {
    const struct info_layout {
        int version;
        size_t sizes[3]; /* of a history entry, a key_spec and an argument */
    } * layout;
    const char *summary;
    const void *unused_texts[4];
    int arity;
    const struct key_spec {
        const char *notes;
        uint64_t flags;
        int start_kind;
        union {
            int position;
            void *room[2];
        } start;
        int range_kind;
        int last, step, limit;
    } * keys; /* ends with a zeroed one */
    const void *arguments;
};

/* A row is the result, the name after "RedisModule_", and the parameters. */
// clang-format off
#define SERVER_FUNCTIONS(ROW) \
    ROW(void, Log, struct context *, const char *level, const char *format, ...) \
    ROW(int, IsModuleNameBusy, const char *) \
    ROW(void, SetModuleAttribs, struct context *, const char *name, int version, int api) \
    ROW(void, SetModuleOptions, struct context *, int) \
    ROW(int, CreateCommand, struct context *, const char *name, command_function *, \
        const char *flags, int first_key, int last_key, int step) \
    ROW(void *, RegisterCommandFilter, struct context *, void (*)(struct pending *), int flags) \
    ROW(int, CommandFilterArgsCount, struct pending *) \
    ROW(struct string *, CommandFilterArgGet, struct pending *, int) \
    ROW(int, CommandFilterArgReplace, struct pending *, int, struct string *) \
    ROW(struct string *, CreateString, struct context *, const char *, size_t) \
    ROW(const char *, StringPtrLen, const struct string *, size_t *) \
    ROW(void, RetainString, struct context *, struct string *) \
    ROW(void, FreeString, struct context *, struct string *) \
    ROW(int, GetContextFlags, struct context *) \
    ROW(unsigned long long, GetClientId, struct context *) \
    ROW(struct reply *, Call, struct context *, const char *command, const char *format, ...) \
    ROW(int, CallReplyType, struct reply *) \
    ROW(size_t, CallReplyLength, struct reply *) \
    ROW(struct reply *, CallReplyArrayElement, struct reply *, size_t) \
    ROW(const char *, CallReplyStringPtr, struct reply *, size_t *) \
    ROW(void, FreeCallReply, struct reply *) \
    ROW(int, ReplyWithCallReply, struct context *, struct reply *) \
    ROW(int, ReplyWithError, struct context *, const char *) \
    ROW(int, ReplyWithLongLong, struct context *, long long) \
    ROW(int, ReplyWithSimpleString, struct context *, const char *) \
    ROW(int, WrongArity, struct context *) \
    ROW(struct handle *, OpenKey, struct context *, struct string *, int mode) \
    ROW(int, KeyType, struct handle *) \
    ROW(char *, StringDMA, struct handle *, size_t *, int mode) \
    ROW(long long, GetExpire, struct handle *) \
    ROW(void, CloseKey, struct handle *) \
    /* The server frees a pool when the command returns, and after AutoMemory also the strings and \
     * replies that were made in its context. No allocation fails: the server stops instead. */ \
    ROW(void *, PoolAlloc, struct context *, size_t) \
    ROW(void, AutoMemory, struct context *) \
    ROW(int, RegisterInfoFunc, struct context *, void (*)(struct info *, int in_crash_report)) \
    ROW(int, InfoAddSection, struct info *, const char *) \
    ROW(int, InfoAddFieldCString, struct info *, const char *, const char *) \
    ROW(int, InfoAddFieldULongLong, struct info *, const char *, unsigned long long) \
    ROW(struct server_info *, GetServerInfo, struct context *, const char *section) \
    ROW(const char *, ServerInfoGetFieldC, struct server_info *, const char *) \
    ROW(struct context *, GetDetachedThreadSafeContext, struct context *) \
    ROW(uint64_t, CreateTimer, struct context *, long long milliseconds, \
        void (*)(struct context *, void *), void *) \
    ROW(int, SubscribeToKeyspaceEvents, struct context *, int types, event_function *) \
    ROW(int, SubscribeToServerEvent, struct context *, struct server_event, key_event_function *) \
    ROW(struct string *, GetKeyNameFromModuleKey, struct handle *) \
    ROW(int, Replicate, struct context *, const char *command, const char *format, ...) \
    ROW(void *, GetCommand, struct context *, const char *) \
    ROW(int, SetCommandInfo, void *command, const struct command_info *)

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are a type and a declarator
#define SERVER_FIELD(result, name, ...) result (*name)(__VA_ARGS__);

extern struct server_api {
    SERVER_FUNCTIONS(SERVER_FIELD)
    int (*SetCommandACLCategories)(void *command, const char *); /* NULL before 7.2 */
    bool is_valkey;
} api;
// clang-format on

/* Fills in `api`. Returns NULL, or the name of a function that the server is too old to have. */
const char *server_bind(struct context *context);

static inline hlg_bytes bytes_of(const struct string *string)
{
    size_t size;
    const char *data = api.StringPtrLen(string, &size);

    return (hlg_bytes){data, size};
}

static inline struct string **new_names(struct context *context, size_t count)
{
    return api.PoolAlloc(context, count * sizeof(struct string *));
}

static inline bool is_same_name(const struct string *first, const struct string *second)
{
    const hlg_bytes one = bytes_of(first), other = bytes_of(second);

    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

#endif
