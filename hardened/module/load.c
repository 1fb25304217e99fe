/* The module's entry points. docs/deploy.md is its manual. */
#include "common/util/table.h"
#include "hardened/module/commands.h"
#include "hardened/module/keys.h"
#include "hardened/module/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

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

static char policy_file[PATH_MAX + 1], key_file[PATH_MAX + 1];
static bool has_key_file;

static bool read_files(struct context *context, struct problem *problem)
{
    if (!keys_load(context, policy_file, has_key_file ? key_file : NULL, problem))
        return false;
    api.Log(context, "notice",
            "version " HLG_VERSION " keys the counters in %s; key fingerprint %s", policy_file,
            fingerprint_or_plain(keyring->masters));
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

/* CONFIG REWRITE, which Sentinel runs unasked, writes the loadmodule line without its quotes. So
 * words are joined again, if that names a file. A faulty one is not shown, in case it is a key. */
static bool read_path(char path[PATH_MAX + 1], struct string **words, int first, int end,
                      struct problem *problem)
{
    *path = '\0';
    for (int i = first; i < end; i++)
        snprintf(path + strlen(path), PATH_MAX + 1 - strlen(path), "%s%s", i > first ? " " : "",
                 (const char *)bytes_of(words[i]).data);
    return end == first + 1 || access(path, F_OK) == 0 ||
           bad_input(problem, "argument %d is not understood; write " USAGE, first + 2);
}

static bool read_arguments(struct string **words, int count, struct problem *problem)
{
    int end = 1;

    if (count == 0)
        return bad_input(problem, "name the policy file: " USAGE);
    while (end < count && (end + 1 == count || strcmp(bytes_of(words[end]).data, "key-file") != 0))
        end++;
    has_key_file = end < count;
    return read_path(policy_file, words, 0, end, problem) &&
           (!has_key_file || read_path(key_file, words, end + 1, count, problem));
}

/* Joining restores only a single space between two words. */
static bool can_be_joined(const char *path)
{
    for (const char *at = path; (at = strpbrk(at, " \t\r\n\"'")) != NULL; at++)
        if (*at != ' ' || at == path || at[1] == ' ' || at[1] == '\0')
            return false;
    return true;
}

/* The server reads the module's own path, so nothing joins that. */
static bool survives_config_rewrite(struct context *context, struct problem *problem)
{
    const char *config =
        api.ServerInfoGetFieldC(api.GetServerInfo(context, "server"), "config_file");
    Dl_info module = {""};

    dladdr(commands, &module);

    const char *faulty = strchr(module.dli_fname, ' ') != NULL || !can_be_joined(module.dli_fname)
                             ? "module"
                         : !can_be_joined(policy_file)              ? "policy"
                         : has_key_file && !can_be_joined(key_file) ? "key file"
                                                                    : NULL;
    return faulty == NULL || config == NULL || *config == '\0' ||
           bad_input(problem,
                     "the path of the %s has a space or a quote with which the server could not "
                     "start after a CONFIG REWRITE; move the file, or link to its folder",
                     faulty);
}

/* Under another name, the first three would get past the filter, and we could not call the rest.
 * With no arguments, a command that exists fails only for its arity. */
static bool has_native_commands(struct context *context, struct problem *problem)
{
    static const char *const needed[] = {"PFADD",  "PFCOUNT", "PFMERGE", "SETRANGE",
                                         "EXPIRE", "EXISTS",  "UNLINK",  "SET"};

    for (size_t i = 0; i < LENGTH(needed); i++)
        if (api.Call(context, needed[i], "") == NULL && errno == ENOENT)
            return bad_input(problem,
                             "the module needs %s under its own name; remove its rename-command, "
                             "and limit it with an ACL instead",
                             needed[i]);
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
    api.SetModuleOptions(context, OPTION_OPENING_CHANGES_NOTHING | OPTION_ASYNC_LOADING |
                                      (api.is_valkey ? OPTION_ATOMIC_MIGRATION : 0));
    api.AutoMemory(context);
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (!create(context, &commands[i]))
            return incomplete(problem, "the server would not create the command %s",
                              commands[i].name);
    if (!read_arguments(words, count, problem) || !survives_config_rewrite(context, problem) ||
        !has_native_commands(context, problem) || !read_files(context, problem))
        return false;
    api.RegisterInfoFunc(context, report_info);
    filter_start(context);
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
