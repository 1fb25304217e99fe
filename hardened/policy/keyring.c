#include "hardened/policy/keyring.h"

#include <hllguard/murmur.h>

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 4096,
    BUCKETS = 4 * SLOTS,
    RESERVE = FEED_CALLS * (COLOURS + 1), /* a call derives a scope of each master, and a life's */
    SHORT_NAME = 232,                     /* a longer scope is derived at every call */
    FRESH_SUFFIX = 1 + 2 * MARK_SIZE
};

struct slot {
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    struct feed feed; /* with the mark of version 1 */
    hlg_canon canon;
    size_t size; /* of the name, or 0 if it is not kept */
    char name[SHORT_NAME];
};

/* Slots are reused in turn, and one that is about to be is not handed out. The hash needs no key: a
 * collision costs one derivation, as any new name does. */
struct scope_cache {
    struct slot slots[SLOTS];
    uint16_t buckets[BUCKETS];
    size_t next;
};

static struct feed derive(struct keyring *keyring, const struct master *master, hlg_canon canon,
                          hlg_bytes name)
{
    struct scope_cache *cache = keyring->cache;
    uint16_t *bucket =
        &cache->buckets[hlg_murmur64a(name.data, name.size, master->addend + canon) % BUCKETS];
    struct slot *slot = &cache->slots[*bucket];
    hlg_scope *scope;

    if (slot->size == name.size && slot->feed.master == master && slot->canon == canon &&
        (*bucket - cache->next) % SLOTS >= RESERVE && memcmp(slot->name, name.data, name.size) == 0)
        return slot->feed;
    *bucket = cache->next++ % SLOTS;
    slot = &cache->slots[*bucket];
    if (hlg_scope_init(&scope, slot->memory, sizeof slot->memory, master->key, canon, name.data,
                       name.size) != HLG_OK)
        abort(); /* the name is not empty, and the rest is fixed */
    slot->feed = (struct feed){FEED_SCOPE, mark_of_key_id(hlg_scope_key_id(scope)), master, scope};
    slot->canon = canon;
    slot->size = name.size <= SHORT_NAME ? name.size : 0;
    memcpy(slot->name, name.data, slot->size);
    return slot->feed;
}

/* The scope that the key's name gives. `fresh` is the mark of a fresh key, or else MARK_NONE. */
static struct feed named_scope(struct keyring *keyring, const struct master *master,
                               const struct policy_match *match, enum policy_kind role,
                               unsigned fresh)
{
    char short_name[SHORT_NAME + FRESH_SUFFIX + 1], *name = short_name;
    size_t size = policy_scope(match, role, name, SHORT_NAME);

    if (size == 0 || (size > SHORT_NAME && (name = malloc(size + FRESH_SUFFIX + 1)) == NULL))
        return (struct feed){FEED_NONE};
    if (name != short_name)
        policy_scope(match, role, name, size);
    if (fresh != MARK_NONE)
        size += (size_t)snprintf(name + size, FRESH_SUFFIX + 1, "#" MARK_FORMAT, fresh & 0xffffff);

    struct feed feed = derive(keyring, master, match->counter->canon, (hlg_bytes){name, size});
    if (name != short_name)
        free(name);
    if (fresh != MARK_NONE)
        feed.mark = fresh;
    return feed;
}

static struct feed life(struct keyring *keyring, const struct master *master, hlg_canon canon,
                        unsigned mark)
{
    const hlg_bytes name = {LIFE_SCOPE, sizeof LIFE_SCOPE - 1};

    return (struct feed){FEED_LIFE, mark, master, derive(keyring, master, canon, name).scope};
}

static bool has_sketch(const struct policy_match *match, enum policy_kind role)
{
    return match->kind == POLICY_NEAR_MISS ? role == POLICY_COUNTER
                                           : match->kind < POLICY_EVENTS && role < POLICY_EVENTS &&
                                                 match->counter->roles[role].name.text != NULL;
}

static bool has_scope(const struct policy_match *match, enum policy_kind role)
{
    return match->kind != POLICY_NEAR_MISS && match->counter->roles[role].has_scope;
}

static bool is_fresh(const struct policy_match *match, enum policy_kind role)
{
    return match->counter->fresh && role == POLICY_COUNTER;
}

static struct feed birth(struct keyring *keyring, const struct master *master,
                         const struct policy_match *match, enum policy_kind role)
{
    const hlg_canon canon = match->counter->canon;

    if (master->key == NULL)
        return (struct feed){FEED_PLAIN};
    if (keyring->policy->version == 1)
        return named_scope(keyring, master, match, role,
                           is_fresh(match, role) ? 1 + randombytes_uniform(0xffffff) : MARK_NONE);
    if (!has_scope(match, role))
        return life(keyring, master, canon,
                    master_life_mark(master, canon, randombytes_uniform(LIVES)));

    struct feed feed = named_scope(keyring, master, match, role, MARK_NONE);
    feed.mark = mark_shortened(feed.mark);
    return feed;
}

struct feed keyring_birth(struct keyring *keyring, const struct policy_match *match,
                          enum policy_kind role)
{
    return has_sketch(match, role) ? birth(keyring, keyring->masters, match, role)
                                   : (struct feed){FEED_NONE};
}

static struct feed plain_or_scope(struct keyring *keyring, const struct policy_match *match,
                                  enum policy_kind role, unsigned mark)
{
    if (mark == MARK_NONE)
        return (struct feed){FEED_PLAIN};
    for (size_t i = 0; i < keyring->count; i++) {
        const struct master *master = &keyring->masters[i];

        if (master->key == NULL)
            continue;

        const struct feed feed = named_scope(keyring, master, match, role, MARK_NONE);
        if (mark == feed.mark || mark == mark_shortened(feed.mark))
            return (struct feed){FEED_SCOPE, mark, master, feed.scope};
    }
    return (struct feed){FEED_NONE, mark};
}

/* Scopes come before lives, since a scope's mark of version 1 can look like a life's. */
struct feed keyring_feed(struct keyring *keyring, const struct policy_match *match,
                         enum policy_kind role, unsigned mark)
{
    if (!has_sketch(match, role))
        return (struct feed){mark == MARK_NONE ? FEED_PLAIN : FEED_NONE, mark};
    if (mark != MARK_NONE && is_fresh(match, role))
        return named_scope(keyring, keyring->masters, match, role, mark);

    const struct feed feed = plain_or_scope(keyring, match, role, mark);
    const hlg_canon canon = match->counter->canon;

    for (size_t i = 0; i < keyring->count && feed.kind == FEED_NONE; i++) {
        const struct master *master = &keyring->masters[i];

        if (master->key != NULL && mark == master_life_mark(master, canon, mark % LIVES))
            return life(keyring, master, canon, mark);
    }
    return feed;
}

bool keyring_may_bridge(const struct keyring *keyring, const struct policy_match *match,
                        enum policy_kind role)
{
    return keyring->policy->version > 1 && role != POLICY_WITNESS && has_sketch(match, role) &&
           has_scope(match, role);
}

struct feed keyring_bridge_birth(struct keyring *keyring, const struct policy_match *match,
                                 enum policy_kind role)
{
    return keyring->bridging != NULL && keyring_may_bridge(keyring, match, role)
               ? birth(keyring, keyring->bridging, match, role)
               : (struct feed){FEED_NONE};
}

struct feed keyring_bridge_feed(struct keyring *keyring, const struct policy_match *match,
                                enum policy_kind role, unsigned mark)
{
    return keyring_may_bridge(keyring, match, role) ? plain_or_scope(keyring, match, role, mark)
                                                    : (struct feed){FEED_NONE, mark};
}

hlg_bytes feed_element(const struct feed *feed, hlg_bytes element, char token[TOKEN_MAX],
                       size_t *unparsed)
{
    const size_t prefix = feed->kind == FEED_LIFE ? MARK_SIZE : 0;

    if (feed->kind == FEED_PLAIN)
        return (hlg_bytes){element.size > 0 ? element.data : "", element.size};
    mark_write(feed->mark, (uint8_t *)token);

    const hlg_status status = hlg_token(feed->scope, element.data, element.size, token + prefix);
    if (status == HLG_ERR_ELEMENT) {
        hlg_token_verbatim(feed->scope, element.data, element.size, token + prefix);
        ++*unparsed;
    }
    return (hlg_bytes){status != HLG_ERR_MEMORY ? token : NULL, prefix + HLG_TOKEN_LENGTH};
}

/* Returns the master's place in the keyring, where it may be already, or NULL after a failure. */
static const struct master *enlist(struct keyring *keyring, const char *path, bool plain,
                                   enum master_source source, struct problem *problem)
{
    struct master master = {path};

    if (!plain && !master_read(&master, path, source, problem))
        return NULL;
    for (const struct master *other = keyring->masters; other < keyring->masters + keyring->count;
         other++) {
        if ((other->key == NULL) != plain || other->colour != master.colour)
            continue;
        hlg_key_free(master.key);
        if (strcmp(other->fingerprint, master.fingerprint) == 0)
            return other;
        problem_set(
            problem, CAUSE_INPUT,
            "marks could not tell the master keys %s and %s apart; make the newer one "
            "again: remove it from the policy, and run hllguard keygen -o FILE --next POLICY",
            other->path, path);
        return NULL;
    }
    keyring->masters[keyring->count] = master;
    return &keyring->masters[keyring->count++];
}

static bool enlist_all(struct keyring *keyring, const char *key_file, enum master_source source,
                       struct problem *problem)
{
    const struct policy *policy = keyring->policy;

    if (key_file == NULL && policy->key_file == NULL)
        return bad_input(problem, "the policy names no \"key_file\"; add one");
    if (enlist(keyring, key_file != NULL ? key_file : policy->key_file,
               key_file == NULL && master_is_plain(policy->key_file), source, problem) == NULL)
        return false;
    for (size_t i = 0; i < POLICY_PREVIOUS_MAX && policy->previous[i] != NULL; i++) {
        const struct master *master = enlist(keyring, policy->previous[i],
                                             master_is_plain(policy->previous[i]), source, problem);

        if (master == NULL)
            return false;
        if (i == 0 && master != keyring->masters)
            keyring->bridging = master;
    }
    return policy->next == NULL ||
           enlist(keyring, policy->next, master_is_plain(policy->next), source, problem) != NULL;
}

bool keyring_open(struct keyring *keyring, const struct policy *policy, const char *key_file,
                  enum master_source source, struct problem *problem)
{
    *keyring = (struct keyring){policy};
    keyring->cache = sodium_init() >= 0 ? sodium_malloc(sizeof *keyring->cache) : NULL;
    if (keyring->cache == NULL)
        return no_memory(problem);
    memset(keyring->cache, 0, sizeof *keyring->cache);
    if (enlist_all(keyring, key_file, source, problem))
        return true;
    keyring_close(keyring);
    return false;
}

void keyring_close(struct keyring *keyring)
{
    sodium_free(keyring->cache);
    for (size_t i = 0; i < keyring->count; i++)
        hlg_key_free(keyring->masters[i].key);
    *keyring = (struct keyring){0};
}
