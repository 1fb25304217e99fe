#include "hardened/module/keys.h"

#include "common/util/hash_tag.h"
#include "hardened/module/calls.h"
#include "hardened/policy/bridge.h"

#include <sys/stat.h>

struct keyring *keyring;

static struct files {
    struct policy policy;
    struct keyring keyring;
} both[2]; /* those in force, and room for the next */
static bool is_clustered;

static bool read_policy(struct policy *policy, const char *path, struct problem *problem)
{
    struct problem cause;
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* a pipe would stop the server */
        return bad_input(problem, "the policy %s is not a regular file", path);
    if (policy_read(policy, path, &cause) &&
        (!is_clustered || policy_suits_cluster(policy, &cause)))
        return true;
    return bad_input(problem, "%s: %s", path, cause.text);
}

static void log_warnings(struct context *context)
{
    for (size_t i = 0; i < keyring->count; i++)
        if (keyring->masters[i].exposed)
            api.Log(context, "warning",
                    "others can read or change the key file %s; run chmod 600 on it",
                    keyring->masters[i].path);
    for (size_t i = 0; i < keyring->policy->count; i++) {
        const struct policy_counter *counter = &keyring->policy->counters[i];

        if (lacks_witness(counter))
            api.Log(context, "warning",
                    "the keys %s share scopes, so what an outsider learns from one works on "
                    "others; give them a witness",
                    counter->roles[POLICY_COUNTER].name.text);
    }
}

bool keys_load(struct context *context, const char *policy_file, const char *key_file,
               struct problem *problem)
{
    struct files *next = &both[keyring == &both[0].keyring];

    is_clustered = (api.GetContextFlags(context) & CONTEXT_CLUSTER) != 0;

    const bool loaded = read_policy(&next->policy, policy_file, problem) &&
                        keyring_open(&next->keyring, &next->policy, key_file, FROM_FILE, problem);
    struct files *unused = loaded ? &both[next == both] : next;

    keyring_close(&unused->keyring);
    policy_free(&unused->policy);
    if (loaded) {
        keyring = &next->keyring;
        log_warnings(context);
    }
    return loaded;
}

bool key_match(hlg_bytes name, struct policy_match *match)
{
    const enum policy_kind kind = policy_match(keyring->policy, name.data, name.size, match);

    return kind != POLICY_UNCOVERED && kind != POLICY_EVENTS;
}

/* Makes the name of a companion if `match` is given, and otherwise of the key's bridge. */
static struct string *make_name(struct context *context, hlg_bytes key,
                                const struct policy_match *match, enum policy_kind role)
{
    _Static_assert((int)BRIDGE_GROWTH_MAX <= (int)POLICY_GROWTH_MAX, "either name fits");
    char short_name[2 * POLICY_GROWTH_MAX];
    const size_t capacity = key.size + POLICY_GROWTH_MAX;
    char *text = capacity <= sizeof short_name ? short_name : api.PoolAlloc(context, capacity);
    const size_t size =
        match != NULL ? policy_name(match, role, text, capacity) : bridge_name(key, text, capacity);

    if (is_clustered && !same_hash_tag(key, (hlg_bytes){text, size}))
        return NULL;
    api.AutoMemory(context);
    return api.CreateString(context, text, size);
}

struct string *name_companion(struct context *context, const struct policy_match *match,
                              enum policy_kind role)
{
    return has_companion(match, role) ? make_name(context, match->key, match, role) : NULL;
}

struct string *name_bridge(struct context *context, const struct string *key)
{
    return make_name(context, bytes_of(key), NULL, POLICY_BRIDGE);
}

static struct string *bridge_in_use(struct context *context, const struct string *key,
                                    const struct policy_match *match, enum policy_kind role)
{
    return key != NULL && keyring->count > 1 && keyring_may_bridge(keyring, match, role)
               ? name_bridge(context, key)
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

    struct string *archive = name_companion(context, &match, POLICY_ARCHIVE);
    struct string *all[] = {archive, name_companion(context, &match, POLICY_WITNESS),
                            bridge_in_use(context, key, &match, policy_own_role(&match)),
                            bridge_in_use(context, archive, &match, POLICY_ARCHIVE)};
    size_t count = 0;
    bool any_missing = false;

    for (size_t i = 0; i < sizeof all / sizeof(struct string *); i++)
        if (all[i] != NULL)
            any_missing |= is_missing(context, all[count++] = all[i]);

    if (count == 0 || !(any_missing || is_missing(context, key)) ||
        call_quietly(context, (struct call){"EXISTS", key, all, count, true}))
        return true;
    api.ReplyWithError(context,
                       "TRYAGAIN The key and its companions are being moved to another node");
    return false;
}
