#include "hardened/survey/rehearsal.h"

#include "common/util/number.h"
#include "common/util/set.h"
#include "hardened/policy/keyring.h"
#include "hardened/survey/groups.h"
#include "hardened/survey/monitor.h"

#include <search.h>
#include <sodium.h>
#include <string.h>

/* Stands for a sketch's hash function, as its mark would. */
struct keying {
    enum feed_kind kind; /* FEED_NONE for a key that nothing has filled */
    hlg_canon canon;
    struct fingerprint print; /* of its scope, or for a life of the key at which it began */
    bool is_bridged;
};

/* A key that the commands have written. */
struct written {
    struct fingerprint name;
    struct keying keying;
};

struct stage {
    struct rehearsal *rehearsal;
    const struct policy *policy;
    bool has_older_keys;
    uint8_t secret[16];
    void *written;         /* a tree, by tsearch */
    struct keying fetched; /* of the values that the client has read */
    byte_array scope;
    bool out_of_memory;
};

static int by_name(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct fingerprint));
}

static bool hash_alike(struct keying first, struct keying second)
{
    return first.kind == second.kind && first.canon == second.canon &&
           by_name(&first.print, &second.print) == 0;
}

static struct written *find_written(struct stage *stage, hlg_bytes key)
{
    const struct fingerprint name = fingerprint_of(stage->secret, key);
    struct written **found = tfind(&name, &stage->written, by_name);

    return found != NULL ? *found : NULL;
}

static void write_key(struct stage *stage, hlg_bytes key, struct keying keying)
{
    struct written *written = find_written(stage, key);

    if (written == NULL && (written = malloc(sizeof *written)) != NULL) {
        written->name = fingerprint_of(stage->secret, key);
        if (tsearch(written, &stage->written, by_name) == NULL) {
            free(written);
            written = NULL;
        }
    }
    if (written != NULL)
        written->keying = keying;
    stage->out_of_memory |= written == NULL;
}

/* How a key of this name begins. A plain policy is judged as the keyed one that it rolls back. */
static struct keying keying_by_name(struct stage *stage, hlg_bytes key)
{
    const size_t room = key.size + POLICY_GROWTH_MAX;
    struct policy_match match;
    const enum policy_kind kind = policy_match(stage->policy, key.data, key.size, &match);

    if (match.counter == NULL || kind == POLICY_EVENTS)
        return (struct keying){FEED_PLAIN};
    if (kind >= POLICY_ROLES || !match.counter->roles[kind].has_scope)
        return (struct keying){stage->policy->version > 1 ? FEED_LIFE : FEED_SCOPE,
                               match.counter->canon, fingerprint_of(stage->secret, key)};
    if (!array_reserve(&stage->scope, room)) {
        stage->out_of_memory = true;
        return (struct keying){FEED_NONE};
    }

    const hlg_bytes scope = {stage->scope.items,
                             policy_scope(&match, kind, stage->scope.items, room)};
    return (struct keying){FEED_SCOPE, match.counter->canon, fingerprint_of(stage->secret, scope),
                           stage->policy->version > 1 && stage->policy->previous[0] != NULL};
}

static struct keying keying_of(struct stage *stage, hlg_bytes key)
{
    const struct written *written = find_written(stage, key);

    return written != NULL && written->keying.kind != FEED_NONE ? written->keying
                                                                : keying_by_name(stage, key);
}

static void record(struct stage *stage, const struct seen_command *command, enum mishap mishap,
                   hlg_bytes key)
{
    struct rehearsal *rehearsal = stage->rehearsal;
    struct incident *incident = rehearsal->incidents, *end = incident + rehearsal->count;
    struct policy_match match;

    rehearsal->refused += mishap != MISHAP_STAYS_PLAIN;
    policy_match(stage->policy, key.data, key.size, &match);
    while (incident < end &&
           (incident->mishap != mishap || incident->command != command->name ||
            incident->counter != match.counter ||
            (match.counter == NULL &&
             !have_one_head(key, (hlg_bytes){incident->key, incident->key_size}))))
        incident++;
    if (incident == end && rehearsal->count == INCIDENTS_MAX)
        return;
    if (incident == end) {
        *incident = (struct incident){mishap, command->name, match.counter,
                                      0,      command->line, smaller(key.size, SHOWN_NAME_MAX)};
        memcpy(incident->key, key.data, incident->key_size);
        rehearsal->count++;
    }
    incident->count++;
}

static void play_add(struct stage *stage, const struct seen_command *command)
{
    const hlg_bytes key = command->words.items[0];
    const struct keying held = keying_of(stage, key), own = keying_by_name(stage, key);
    struct policy_match match;
    const enum policy_kind kind = policy_match(stage->policy, key.data, key.size, &match);

    if (kind != POLICY_COUNTER && kind != POLICY_NEAR_MISS && kind != POLICY_UNCOVERED &&
        kind != POLICY_EVENTS)
        record(stage, command, MISHAP_RESERVED_NAME, key);
    else if (held.kind == FEED_PLAIN)
        record(stage, command, MISHAP_STAYS_PLAIN, key);
    else if (!hash_alike(held, own) &&
             (held.kind != FEED_LIFE || own.kind == FEED_PLAIN || held.canon != own.canon))
        record(stage, command, MISHAP_MOVED_VALUE, key);
    stage->rehearsal->script_adds += command->in_script && own.kind != FEED_PLAIN;
    /* A counter's key is taken to be filled already, so a million of them need no memory. */
    if (kind != POLICY_COUNTER || find_written(stage, key) != NULL)
        write_key(stage, key, held);
}

/* A merge's destination takes its sources' keying if it is empty. An uncovered one is taken to be
 * empty unless it has been written, and a covered one to be filled unless it has been deleted. */
static bool is_empty_destination(struct stage *stage, hlg_bytes key)
{
    const struct written *written = find_written(stage, key);
    struct policy_match match;

    return written != NULL
               ? written->keying.kind == FEED_NONE
               : policy_match(stage->policy, key.data, key.size, &match) != POLICY_COUNTER;
}

static void play_union(struct stage *stage, const struct seen_command *command)
{
    const hlg_bytes *keys = command->words.items;
    const bool merges = command->verb == VERB_MERGE;
    const size_t first = merges && is_empty_destination(stage, keys[0]);
    struct keying common = keying_of(stage, keys[first]);
    size_t clash = 0, unbridged = SIZE_MAX;

    for (size_t i = first; i < command->words.count; i++) {
        const struct keying keying = keying_of(stage, keys[i]);

        if (clash == 0 && !hash_alike(common, keying))
            clash = i;
        if (!keying.is_bridged && keying.kind == FEED_SCOPE)
            unbridged = i;
    }
    if (clash != 0)
        record(stage, command, MISHAP_SCOPES_DIFFER, keys[clash]);
    else if (unbridged != SIZE_MAX && stage->has_older_keys && command->words.count - first > 1)
        record(stage, command, MISHAP_BRIDGE_LACKING, keys[unbridged]);
    common.is_bridged = unbridged == SIZE_MAX && keying_by_name(stage, keys[0]).is_bridged;
    if (merges && clash == 0)
        write_key(stage, keys[0], common);
}

/* Values of several keyings may be on their way at once, and then each is like no other. */
static void play_fetch(struct stage *stage, hlg_bytes key)
{
    const struct keying keying = keying_of(stage, key);

    if (keying.kind == FEED_PLAIN)
        return;
    if (stage->fetched.kind == FEED_PLAIN || hash_alike(stage->fetched, keying))
        stage->fetched = keying;
    else
        stage->fetched =
            (struct keying){FEED_SCOPE, keying.canon, fingerprint_of(stage->secret, key)};
    stage->fetched.is_bridged = false;
}

static bool play(void *context, const struct seen_command *command, struct problem *problem)
{
    struct stage *stage = context;
    const hlg_bytes *words = command->words.items;

    if (command->is_protected)
        return true;
    stage->rehearsal->commands += command->verb == VERB_ADD || is_union(command);
    if (command->verb == VERB_ADD)
        play_add(stage, command);
    if (is_union(command))
        play_union(stage, command);
    if (command->verb == VERB_MOVE) {
        struct keying moved = keying_of(stage, words[0]);

        moved.is_bridged = false;
        if (moved.kind != FEED_PLAIN || find_written(stage, words[0]) != NULL)
            write_key(stage, words[1], moved);
    }
    for (size_t i = 0; i < command->words.count; i++) {
        if (command->verb == VERB_FETCH)
            play_fetch(stage, words[i]);
        else if (command->verb == VERB_STORE)
            write_key(stage, words[i], stage->fetched);
        else if (command->verb == VERB_DELETE && keying_of(stage, words[i]).kind != FEED_PLAIN)
            write_key(stage, words[i], (struct keying){FEED_NONE});
    }
    return !stage->out_of_memory || no_memory(problem);
}

bool rehearse(struct rehearsal *rehearsal, const struct policy *policy, bool has_older_keys,
              const char *commands, struct problem *problem)
{
    struct stage stage = {rehearsal, policy, has_older_keys, .fetched = {FEED_PLAIN}};

    *rehearsal = (struct rehearsal){0};
    randombytes_buf(stage.secret, sizeof stage.secret);

    const bool whole = monitor_read(commands, play, &stage, problem);
    tdestroy(stage.written, free);
    array_free(&stage.scope);
    return whole;
}
