#include "hardened/module/keys.h"

#include "common/util/hash_tag.h"
#include "common/util/table.h"
#include "hardened/module/calls.h"
#include "hardened/policy/bridge.h"

enum {
    SHORT_NAME = 256
};

struct keyring *keyring;

static struct files {
    struct policy policy;
    struct keyring keyring;
} * in_force;
static bool is_clustered;

static void free_files(struct files *files)
{
    if (files == NULL)
        return;
    keyring_close(&files->keyring);
    policy_free(&files->policy);
    api.Free(files);
}

static bool read_policy(struct policy *policy, const char *path, struct problem *problem)
{
    struct problem cause;

    if (policy_read(policy, path, &cause) &&
        (!is_clustered || policy_suits_cluster(policy, &cause)))
        return true;
    return bad_input(problem, "%s: %s", path, cause.text);
}

static void log_warnings(struct context *context, const struct files *files)
{
    for (size_t i = 0; i < files->keyring.count; i++)
        if (files->keyring.masters[i].exposed)
            api.Log(context, "warning",
                    "others can read or change the key file %s; run chmod 600 on it",
                    files->keyring.masters[i].path);
    for (size_t i = 0; i < files->policy.count; i++) {
        const struct policy_counter *counter = &files->policy.counters[i];

        if (counter->shares_scope && counter->roles[POLICY_WITNESS].name.text == NULL)
            api.Log(context, "warning",
                    "the keys %s share scopes, so what an outsider learns from one works on "
                    "others; give them a witness",
                    counter->roles[POLICY_COUNTER].name.text);
    }
}

bool keys_load(struct context *context, const char *policy_file, const char *key_file,
               struct problem *problem)
{
    struct files *files = memset(api.Alloc(sizeof *files), 0, sizeof *files);

    is_clustered = has_flag(context, CONTEXT_CLUSTER);
    if (!read_policy(&files->policy, policy_file, problem) ||
        !keyring_open(&files->keyring, &files->policy, key_file, FROM_FILE, problem)) {
        free_files(files);
        return false;
    }
    log_warnings(context, files);
    free_files(in_force);
    in_force = files;
    keyring = &files->keyring;
    return true;
}

void keys_unload(void)
{
    free_files(in_force);
    in_force = NULL;
    keyring = NULL;
}

bool key_match(hlg_bytes name, struct policy_match *match)
{
    const enum policy_kind kind = policy_match(keyring->policy, name.data, name.size, match);

    return kind != POLICY_UNCOVERED && kind != POLICY_EVENTS;
}

/* Makes the name of a companion if `match` is given, and otherwise of the key's bridge. */
static struct string *make_name(hlg_bytes key, const struct policy_match *match,
                                enum policy_kind role)
{
    char short_name[SHORT_NAME + POLICY_GROWTH_MAX];
    const size_t capacity = key.size + POLICY_GROWTH_MAX;
    char *text = key.size <= SHORT_NAME ? short_name : api.Alloc(capacity);
    const size_t size =
        match != NULL ? policy_name(match, role, text, capacity) : bridge_name(key, text, capacity);
    struct string *name = !is_clustered || same_hash_tag(key, (hlg_bytes){text, size})
                              ? api.CreateString(NULL, text, size)
                              : NULL;

    if (text != short_name)
        api.Free(text);
    return name;
}

struct string *name_companion(const struct policy_match *match, enum policy_kind role)
{
    return has_companion(match, role) ? make_name(match->key, match, role) : NULL;
}

struct string *name_bridge(const struct string *key)
{
    _Static_assert((int)BRIDGE_GROWTH_MAX <= (int)POLICY_GROWTH_MAX, "make_name has room");
    return make_name(bytes_of(key), NULL, POLICY_BRIDGE);
}

void free_name(struct string *name)
{
    if (name != NULL)
        api.FreeString(NULL, name);
}

static struct string *name_bridge_in_use(const struct string *key, const struct policy_match *match,
                                         enum policy_kind role)
{
    return key != NULL && keyring->count > 1 && keyring_may_bridge(keyring, match, role)
               ? name_bridge(key)
               : NULL;
}

static bool is_missing(struct context *context, struct string *key)
{
    struct handle *handle = api.OpenKey(context, key, OPEN_WRITE);
    const bool missing = api.KeyType(handle) == TYPE_ABSENT;

    api.CloseKey(handle);
    return missing;
}

/* The server judges this for the keys that a command names, so we run one that names them all. */
bool companions_are_here(struct context *context, struct string *key)
{
    struct policy_match match;

    if (!is_clustered || !key_match(bytes_of(key), &match))
        return true;

    struct string *archive = name_companion(&match, POLICY_ARCHIVE);
    struct string *all[] = {archive, name_companion(&match, POLICY_WITNESS),
                            name_bridge_in_use(key, &match, policy_own_role(&match)),
                            name_bridge_in_use(archive, &match, POLICY_ARCHIVE)};
    size_t count = 0;
    bool any_missing = false;

    for (size_t i = 0; i < LENGTH(all); i++)
        if (all[i] != NULL)
            any_missing |= is_missing(context, all[count++] = all[i]);

    const bool here = count == 0 || !(any_missing || is_missing(context, key)) ||
                      call_quietly(context, (struct call){"EXISTS", key, all, count, true});
    while (count > 0)
        free_name(all[--count]);
    if (!here)
        api.ReplyWithError(context,
                           "TRYAGAIN The key and its companions are being moved to another node");
    return here;
}
