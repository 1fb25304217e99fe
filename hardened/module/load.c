/* The module's entry points. docs/module.md is its manual. */
#include "common/util/table.h"
#include "hardened/module/commands.h"
#include "hardened/module/filter.h"
#include "hardened/module/keys.h"
#include "hardened/module/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define NAME "hllguard"
#define USAGE "loadmodule hllguard-module.so POLICY [key-file PATH] [every-key]"
#define CANNOT(...) (api.Log(context, "warning", __VA_ARGS__), false)

HLG_API command_function RedisModule_OnLoad;
HLG_API int RedisModule_OnUnload(struct context *context);

enum {
    MODULE_VERSION = 1,
    API_VERSION = 1
};

/* What the native commands declare of their keys, so that a user's rights to read and to write
 * mean the same for ours. */
#define KEYS(first, last, flags)                                                                   \
    {                                                                                              \
        NULL, flags, STARTS_AT_POSITION, {first}, IS_A_RANGE, last, 1                              \
    }
static const struct key_spec add_keys[] = {KEYS(1, 0, KEY_READ_WRITE | KEY_INSERTS), {0}};
static const struct key_spec count_keys[] = {KEYS(1, -1, KEY_READ_ONLY | KEY_IS_READ), {0}};
static const struct key_spec merge_keys[] = {KEYS(1, 0, KEY_READ_WRITE | KEY_IS_READ | KEY_INSERTS),
                                             KEYS(2, -1, KEY_READ_ONLY | KEY_IS_READ),
                                             {0}};

/* MONITOR and SLOWLOG get only the native command that each of the first three leads to. They would
 * otherwise show identifiers beside their tokens. */
#define UNSEEN " no-monitor no-slowlog"

static const struct command {
    const char *name, *flags, *categories;
    command_function *run;
    const struct key_spec *keys;
    int last_key;
} commands[] = {
    {NAME ".pfadd", "write deny-oom fast" UNSEEN, "write hyperloglog fast", command_pfadd, add_keys,
     1},
    {NAME ".pfcount", "readonly" UNSEEN, "read hyperloglog slow", command_pfcount, count_keys, -1},
    {NAME ".pfmerge", "write deny-oom" UNSEEN, "write hyperloglog slow", command_pfmerge,
     merge_keys, -1},
    {NAME ".tokens", "write deny-oom fast", "write fast", command_tokens, add_keys, 1},
    {NAME ".adopt", "write deny-oom fast", "write dangerous fast", command_adopt, add_keys, 1},
};

struct settings {
    const char *policy, *key_file;
    bool every_key;
};

/* A faulty argument is not quoted, in case it is part of a key. */
static bool read_settings(struct context *context, struct string **words, int count,
                          struct settings *settings)
{
    if (count == 0)
        return CANNOT("name the policy file: " USAGE);
    settings->policy = bytes_of(words[0]).data;
    for (int i = 1; i < count; i++) {
        const char *word = bytes_of(words[i]).data;

        if (strcmp(word, "every-key") == 0)
            settings->every_key = true;
        else if (strcmp(word, "key-file") == 0 && i + 1 < count)
            settings->key_file = bytes_of(words[++i]).data;
        else
            return CANNOT("argument %d is not understood; write " USAGE, i + 1);
    }
    return true;
}

/* Under another name, the first three would get past the filter, and we could not call the rest.
 * With no arguments, a command that exists fails only for its arity. */
static bool has_native_commands(struct context *context)
{
    static const char *const needed[] = {"PFADD",    "PFCOUNT", "PFMERGE",
                                         "SETRANGE", "EXPIRE",  "EXISTS"};

    for (size_t i = 0; i < LENGTH(needed); i++) {
        struct reply *reply = api.Call(context, needed[i], "");

        if (reply != NULL)
            api.FreeCallReply(reply);
        else if (errno == ENOENT)
            return CANNOT("the module needs %s under its own name; remove its rename-command, and "
                          "limit it with an ACL instead",
                          needed[i]);
    }
    return true;
}

static bool has_config_file(struct context *context)
{
    struct server_info *info = api.GetServerInfo(context, "server");
    const char *path = api.ServerInfoGetFieldC(info, "config_file");
    const bool has_one = path != NULL && *path != '\0';

    api.FreeServerInfo(context, info);
    return has_one;
}

/* CONFIG REWRITE, which Sentinel runs unasked, writes the loadmodule line without quotes. */
static bool survives_config_rewrite(struct context *context, const struct settings *settings)
{
    Dl_info module = {0};

    dladdr(commands, &module);

    const char *const paths[] = {module.dli_fname, settings->policy, settings->key_file};
    const char *const names[] = {"module", "policy", "key file"};
    for (size_t i = 0; i < LENGTH(paths); i++)
        if (paths[i] != NULL && strpbrk(paths[i], " \t\r\n\"'") != NULL && has_config_file(context))
            return CANNOT("the path of the %s has a space or a quote, so after a CONFIG REWRITE "
                          "the server could not start; move the file, or link to its folder",
                          names[i]);
    return true;
}

static bool create(struct context *context, const struct command *row)
{
    static const struct info_layout layout = {
        1, {2 * sizeof(void *), sizeof(struct key_spec), 8 * sizeof(void *)}};

    if (api.CreateCommand(context, row->name, row->run, row->flags, 1, row->last_key, 1) !=
        SERVER_OK)
        return false;

    void *command = api.GetCommand(context, row->name);
    return api.SetCommandInfo(command, &(struct command_info){&layout, .keys = row->keys}) ==
               SERVER_OK &&
           (api.SetCommandACLCategories == NULL ||
            api.SetCommandACLCategories(command, row->categories) == SERVER_OK);
}

static bool install(struct context *context, const struct settings *settings)
{
    api.SetModuleOptions(context, OPTION_OPENING_CHANGES_NOTHING | OPTION_ASYNC_LOADING |
                                      (api.is_valkey ? OPTION_ATOMIC_MIGRATION : 0));
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (!create(context, &commands[i]))
            return CANNOT("the server would not create the command %s", commands[i].name);
    if (api.RegisterInfoFunc(context, report_info) != SERVER_OK ||
        !filter_start(context, settings->every_key))
        return CANNOT("the server would not take the command filter");
    return true;
}

static bool start(struct context *context, struct string **words, int count)
{
    const char *missing = server_bind(context);
    struct settings settings = {0};

    /* An older server cannot run our calls under the caller's ACL, so any user could write. */
    if (missing != NULL)
        return api.Log != NULL &&
               CANNOT(NAME " needs Redis 7.0 or later, and this server lacks %s. Upgrade it, or "
                           "use the Python or Node package",
                      missing);
    /* A second load may share the first one's variables, so it must not touch them. */
    if (api.IsModuleNameBusy(NAME))
        return CANNOT(NAME " is already loaded; restart the server to change its policy or key");
    api.SetModuleAttribs(context, NAME, MODULE_VERSION, API_VERSION);
    if (!read_settings(context, words, count, &settings) || !has_native_commands(context) ||
        !survives_config_rewrite(context, &settings) ||
        !keys_load(context, settings.policy, settings.key_file))
        return false;
    if (!install(context, &settings)) {
        keys_unload();
        return false;
    }
    api.Log(context, "notice",
            "version " HLG_VERSION " keys the counters in %s; key fingerprint %s", settings.policy,
            keys_fingerprint());
    return true;
}

int RedisModule_OnLoad(struct context *context, struct string **words, int count)
{
    return start(context, words, count) ? SERVER_OK : SERVER_FAILED;
}

/* Without the module, the next add would put plain identifiers among the tokens. */
int RedisModule_OnUnload(struct context *context)
{
    api.Log(context, "warning", "the module cannot be unloaded; restart the server without it");
    return SERVER_FAILED;
}
