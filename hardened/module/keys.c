#include "hardened/module/keys.h"

#include <hllguard/murmur.h>

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINGERPRINT_SCOPE "hllguard-module"
#define CANNOT(...) (api.Log(context, "warning", __VA_ARGS__), false)

enum {
    KEY_FILE_MAX = 1 << 14,
    CACHE_SLOTS = 4096,
    SHORT_NAME = 232 /* a longer scope is derived at every add */
};

/* Deriving a scope costs as much as a hundred tokens, so recent ones are kept, in a table of fixed
 * size. Its hash needs no key: a collision costs one derivation, as any new name does. */
static struct slot {
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    struct keying keying;
    hlg_canon canon;
    unsigned size; /* of the name, or 0 if it is not kept */
    char name[SHORT_NAME];
} * cache;

static struct policy policy;
static hlg_key *master;
static char fingerprint[HLG_KEY_ID_LENGTH + 1];

static struct keying derive(hlg_canon canon, const char *name, size_t size)
{
    struct slot *slot = &cache[hlg_murmur64a(name, size, canon) % CACHE_SLOTS];
    hlg_scope *scope;

    if (slot->size == size && slot->canon == canon && memcmp(slot->name, name, size) == 0)
        return slot->keying;
    slot->size = 0;
    if (hlg_scope_init(&scope, slot->memory, sizeof slot->memory, master, canon, name, size) !=
        HLG_OK)
        return (struct keying){0};
    slot->keying = (struct keying){scope, mark_of_key_id(hlg_scope_key_id(scope))};
    slot->canon = canon;
    if (size <= SHORT_NAME) {
        memcpy(slot->name, name, size);
        slot->size = (unsigned)size;
    }
    return slot->keying;
}

struct keying key_keying(const struct policy_match *match, enum policy_kind role,
                         unsigned stored_mark)
{
    char short_name[SHORT_NAME + MARK_LIFE_SIZE], *name = short_name;
    const size_t size = policy_scope(match, role, name, SHORT_NAME);
    struct keying keying;

    if (size == 0)
        return (struct keying){0};
    if (size > SHORT_NAME)
        policy_scope(match, role, name = api.Alloc(size + MARK_LIFE_SIZE), size);
    if (match->counter->fresh && role == POLICY_COUNTER) {
        const unsigned life = stored_mark != MARK_NONE
                                  ? stored_mark
                                  : 1 + randombytes_uniform((1U << 8 * MARK_SIZE) - 1);

        mark_life(life, name + size);
        keying = derive(match->counter->canon, name, size + MARK_LIFE_SIZE);
        keying.mark = life;
    } else {
        keying = derive(match->counter->canon, name, size);
    }
    if (name != short_name)
        api.Free(name);
    return keying;
}

bool key_match(const struct string *name, struct policy_match *match)
{
    const hlg_bytes bytes = bytes_of(name);
    const enum policy_kind kind = policy_match(&policy, bytes.data, bytes.size, match);

    return kind != POLICY_UNCOVERED && kind != POLICY_EVENTS;
}

struct string *key_companion(const struct policy_match *match, enum policy_kind role)
{
    if (match->kind != POLICY_COUNTER || match->counter->roles[role].name.text == NULL)
        return NULL;

    const size_t capacity = match->key.size + POLICY_GROWTH_MAX;
    char *name = api.Alloc(capacity);
    struct string *string = api.CreateString(NULL, name, policy_name(match, role, name, capacity));

    api.Free(name);
    return string;
}

const char *keys_fingerprint(void)
{
    return fingerprint;
}

/* No message quotes the file: a faulty line may still be most of a key. */
static bool parse_master(struct context *context, const char *path, const char *text, size_t size)
{
    size_t line = 0;
    const hlg_status status = hlg_key_parse(&master, text, size, &line);

    if (status == HLG_OK)
        return true;
    if (status == HLG_ERR_KEY_SYNTAX && line == 0)
        return CANNOT("%s has no key in it; make one with hllguard keygen", path);
    return CANNOT("%s: line %zu: %s; %s", path, line, hlg_status_text(status),
                  status == HLG_ERR_VERSION ? "upgrade the module"
                                            : "make a key file with hllguard keygen");
}

static bool read_master(struct context *context, const char *path, int file)
{
    struct stat status;

    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > KEY_FILE_MAX)
        return CANNOT("%s is not a key file, which is a regular file of one line; make one with "
                      "hllguard keygen",
                      path);
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        api.Log(context, "warning",
                "others can read or change the key file %s; run chmod 600 on it", path);

    char *text = sodium_malloc(KEY_FILE_MAX);
    const ssize_t size = text != NULL ? read(file, text, KEY_FILE_MAX) : -1;
    const bool parsed = size >= 0 ? parse_master(context, path, text, (size_t)size)
                                  : CANNOT("%s: %s", path, strerror(errno));

    sodium_free(text);
    return parsed;
}

static bool load_master(struct context *context, const char *path)
{
    if (path == NULL)
        return CANNOT("the policy has no \"key_file\"; add one, or put key-file PATH after the "
                      "policy's name");
    /* A key given in place of its file's name is not repeated into the log. */
    if (strstr(path, "hllguard-key-v") != NULL || strspn(path, "0123456789abcdefABCDEF") == 64)
        return CANNOT("give the name of a key file, never the key itself");

    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not hang us */
    if (file < 0)
        return CANNOT("cannot read the key file %s: %s. The server's user must be able to; "
                      "hllguard keygen makes one",
                      path, strerror(errno));

    const bool loaded = read_master(context, path, file);
    close(file);
    return loaded;
}

static bool load_policy(struct context *context, const char *path)
{
    const bool clustered = (api.GetContextFlags(context) & CONTEXT_CLUSTER) != 0;
    char error[POLICY_ERROR_MAX];

    if (!policy_load(&policy, path, error) || (clustered && !policy_check_cluster(&policy, error)))
        return CANNOT("%s: %s", path, error);
    for (const struct policy_counter *counter = policy.counters;
         counter < policy.counters + policy.count; counter++)
        if (counter->shares_scope && counter->roles[POLICY_WITNESS].name.text == NULL)
            api.Log(context, "warning",
                    "the keys %s share scopes, so what an outsider learns from one works on "
                    "others; give them a witness",
                    counter->roles[POLICY_COUNTER].name.text);
    return true;
}

static bool make_cache(struct context *context)
{
    cache = sodium_allocarray(CACHE_SLOTS, sizeof *cache);
    if (cache == NULL)
        return CANNOT("there is no memory for the scopes");
    memset(cache, 0, CACHE_SLOTS * sizeof *cache);

    const struct keying own = derive(HLG_CANON_NONE, FINGERPRINT_SCOPE, strlen(FINGERPRINT_SCOPE));
    memcpy(fingerprint, hlg_scope_key_id(own.scope), HLG_KEY_ID_LENGTH);
    return true;
}

bool keys_load(struct context *context, const char *policy_file, const char *key_file)
{
    if (sodium_init() < 0)
        return CANNOT("libsodium cannot start");
    if (load_policy(context, policy_file) &&
        load_master(context, key_file != NULL ? key_file : policy.key_file) && make_cache(context))
        return true;
    keys_unload();
    return false;
}

void keys_unload(void)
{
    sodium_free(cache);
    hlg_key_free(master);
    policy_free(&policy);
    cache = NULL;
    master = NULL;
}
