/* The module's entry points. docs/deploy.md is its manual. */
#include "common/util/table.h"
#include "hardened/module/commands.h"
#include "hardened/module/filter.h"
#include "hardened/module/keys.h"
#include "hardened/module/report.h"
#include "hardened/module/users.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define NAME "hllguard"
#define USAGE "loadmodule hllguard-module.so POLICY [key-file PATH]"

HLG_API command_function RedisModule_OnLoad;
HLG_API int RedisModule_OnUnload(struct context *context);

enum {
    MODULE_VERSION = 200, /* 0.2.0, as MODULE LIST usually shows one */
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

/* MONITOR and SLOWLOG get only the native command that ours leads to. They would otherwise show
 * identifiers beside their tokens. */
#define UNSEEN " no-monitor no-slowlog"

static command_function command_reload;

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
    {NAME ".reload", "admin deny-script allow-stale allow-loading", "admin dangerous slow",
     command_reload},
};

static struct string *policy_file, *key_file; /* the module's arguments; the second may be NULL */

static const char *text_of(const struct string *string)
{
    return string != NULL ? bytes_of(string).data : NULL;
}

static bool read_files(struct context *context, struct problem *problem)
{
    if (!keys_load(context, text_of(policy_file), text_of(key_file), problem))
        return false;
    api.Log(context, "notice",
            "version " HLG_VERSION " keys the counters in %s; key fingerprint %s",
            text_of(policy_file), fingerprint_of(keyring->masters));
    return true;
}

/* It is not replicated: each server has its own files. */
static int command_reload(struct context *context, struct string **words, int count)
{
    struct problem problem;
    char error[sizeof problem.text + 64];

    (void)words;
    if (count != 1)
        return api.WrongArity(context);
    users_check_soon(context);
    if (read_files(context, &problem))
        return api.ReplyWithSimpleString(context, "OK");
    statistics[FAILED_RELOADS]++;
    snprintf(error, sizeof error, "HLLGUARD the old files stay in force: %s", problem.text);
    api.Log(context, "warning", "%s", error);
    return api.ReplyWithError(context, error);
}

/* A faulty argument is not quoted, in case it is part of a key. */
static bool read_arguments(struct string **words, int count, struct problem *problem)
{
    if (count == 0)
        return bad_input(problem, "name the policy file: " USAGE);

    const int understood = count >= 3 && strcmp(text_of(words[1]), "key-file") == 0 ? 3 : 1;
    if (count > understood)
        return bad_input(problem, "argument %d is not understood; write " USAGE, understood + 1);
    policy_file = words[0];
    key_file = count == 3 ? words[2] : NULL;
    return true;
}

/* Under another name, the first three would get past the filter, and we could not call the rest.
 * With no arguments, a command that exists fails only for its arity. */
static bool has_native_commands(struct context *context, struct problem *problem)
{
    static const char *const needed[] = {"PFADD",  "PFCOUNT", "PFMERGE", "SETRANGE",
                                         "EXPIRE", "EXISTS",  "UNLINK",  "SET"};

    for (size_t i = 0; i < LENGTH(needed); i++) {
        struct reply *reply = api.Call(context, needed[i], "");

        if (reply != NULL)
            api.FreeCallReply(reply);
        else if (errno == ENOENT)
            return bad_input(problem,
                             "the module needs %s under its own name; remove its rename-command, "
                             "and limit it with an ACL instead",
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
static bool survives_config_rewrite(struct context *context, struct problem *problem)
{
    Dl_info module = {0};

    dladdr(commands, &module);

    const char *const paths[] = {module.dli_fname, text_of(policy_file), text_of(key_file)};
    const char *const names[] = {"module", "policy", "key file"};
    for (size_t i = 0; i < LENGTH(paths); i++)
        if (paths[i] != NULL && strpbrk(paths[i], " \t\r\n\"'") != NULL && has_config_file(context))
            return bad_input(problem,
                             "the path of the %s has a space or a quote, so after a CONFIG REWRITE "
                             "the server could not start; move the file, or link to its folder",
                             names[i]);
    return true;
}

static bool create(struct context *context, const struct command *row)
{
    static const struct info_layout layout = {
        1, {2 * sizeof(void *), sizeof(struct key_spec), 8 * sizeof(void *)}};
    const int has_keys = row->keys != NULL;

    if (api.CreateCommand(context, row->name, row->run, row->flags, has_keys, row->last_key,
                          has_keys) != SERVER_OK)
        return false;

    void *command = api.GetCommand(context, row->name);
    return api.SetCommandInfo(command, &(struct command_info){&layout, .keys = row->keys}) ==
               SERVER_OK &&
           (api.SetCommandACLCategories == NULL ||
            api.SetCommandACLCategories(command, row->categories) == SERVER_OK);
}

static bool install(struct context *context, struct problem *problem)
{
    api.SetModuleOptions(context, OPTION_OPENING_CHANGES_NOTHING | OPTION_ASYNC_LOADING |
                                      (api.is_valkey ? OPTION_ATOMIC_MIGRATION : 0));
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (!create(context, &commands[i]))
            return incomplete(problem, "the server would not create the command %s",
                              commands[i].name);
    if (api.RegisterInfoFunc(context, report_info) != SERVER_OK || !filter_start(context))
        return incomplete(problem, "the server would not take the command filter");
    return true;
}

static bool start(struct context *context, struct string **words, int count,
                  struct problem *problem)
{
    const char *missing = server_bind(context);

    /* An older server cannot run our calls under the caller's ACL, so any user could write. */
    if (missing != NULL)
        return incomplete(problem,
                          NAME " needs Redis 7.0 or later, and this server lacks %s. Upgrade it, "
                               "or use the Python or Node package",
                          missing);
    /* A second load may share the first one's variables, so it must not touch them. */
    if (api.IsModuleNameBusy(NAME))
        return bad_input(problem,
                         NAME " is already loaded; HLLGUARD.RELOAD has it read its files again");
    api.SetModuleAttribs(context, NAME, MODULE_VERSION, API_VERSION);
    if (!read_arguments(words, count, problem) || !has_native_commands(context, problem) ||
        !survives_config_rewrite(context, problem) || !read_files(context, problem))
        return false;
    if (!install(context, problem)) {
        keys_unload();
        return false;
    }
    for (int i = 0; i < count; i++)
        api.RetainString(NULL, words[i]);
    users_check_soon(context);
    return true;
}

int RedisModule_OnLoad(struct context *context, struct string **words, int count)
{
    struct problem problem;

    if (start(context, words, count, &problem))
        return SERVER_OK;
    if (api.Log != NULL)
        api.Log(context, "warning", "%s", problem.text);
    return SERVER_FAILED;
}

/* Without the module, the next add would put plain identifiers among the tokens. */
int RedisModule_OnUnload(struct context *context)
{
    api.Log(context, "warning", "the module cannot be unloaded; restart the server without it");
    return SERVER_FAILED;
}
