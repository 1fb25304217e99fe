#include "tests/hardened/module/model.h"

#include "common/util/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOP_BIT 0x800000U
#define FOREIGN 0x1000000U /* in place of a mark */

enum master {
    PLAIN,
    FIRST,
    SECOND,
    MASTERS,
    NONE = MASTERS
};

enum role {
    UNCOVERED,
    COUNTER,
    ARCHIVE,
    WITNESS,
    BRIDGE
};

static const struct key {
    const char *name;
    enum role role;
    hlg_canon canon;
    const char *scope; /* if the policy gives one */
    size_t bridge, archive, witness;
} keys[KEYS] = {
    [1] = {"day:1", COUNTER, HLG_CANON_IP, .archive = 3, .witness = 5},
    {"day:2", COUNTER, HLG_CANON_IP, .archive = 4, .witness = 6},
    {"arc:1", ARCHIVE, HLG_CANON_IP, "arc", 11},
    {"arc:2", ARCHIVE, HLG_CANON_IP, "arc", 12},
    {"wit:1", WITNESS, HLG_CANON_IP},
    {"wit:2", WITNESS, HLG_CANON_IP},
    {"tag:1", COUNTER, HLG_CANON_NONE, "tag", 13, .witness = 9},
    {"tag:2", COUNTER, HLG_CANON_NONE, "tag", 14, .witness = 10},
    {"see:1", WITNESS, HLG_CANON_NONE, "see"},
    {"see:2", WITNESS, HLG_CANON_NONE, "see"},
    {"hllguard:bridge{arc:1}#", BRIDGE},
    {"hllguard:bridge{arc:2}#", BRIDGE},
    {"hllguard:bridge{tag:1}#", BRIDGE},
    {"hllguard:bridge{tag:2}#", BRIDGE},
    {"day:a:b", COUNTER, HLG_CANON_IP},
    {"plain"},
    {"other"},
};

static const struct policy {
    int version;
    enum master key, previous, next;
} policies[] =
    {
        {2, FIRST, PLAIN, NONE},  {2, SECOND, FIRST, NONE}, {2, PLAIN, SECOND, NONE},
        {2, FIRST, NONE, SECOND}, {2, FIRST, NONE, NONE},   {1, FIRST, NONE, NONE},
},
  *policy = policies;

static const char *const files[MASTERS] = {"plain", "key", "other.key"};
static hlg_key *masters[MASTERS];

struct value expected[KEYS], found[KEYS];
struct model_counts model_counts;

const char *key_name(size_t key)
{
    return keys[key].name;
}

void model_start(void)
{
    for (enum master master = FIRST; master < MASTERS; master++) {
        char text[1024];
        FILE *file = fopen(files[master], "r");

        REQUIRE(file != NULL);
        REQUIRE(hlg_key_parse(&masters[master], text, fread(text, 1, sizeof text, file), NULL) ==
                HLG_OK);
        fclose(file);
    }
}

void model_end(void)
{
    hlg_key_free(masters[FIRST]);
    hlg_key_free(masters[SECOND]);
}

void model_change_policy(uint64_t choice)
{
    FILE *file = fopen("policy.json", "w");

    REQUIRE(file != NULL);
    policy = &policies[choice % LENGTH(policies)];

    const char *window = policy->version > 1 ? "\"window\": 99999," : "";
    fprintf(file, "{\"hllguard_policy\": %d, \"key_file\": \"%s\",", policy->version,
            files[policy->key]);
    if (policy->previous != NONE)
        fprintf(file, "\"previous\": [\"%s\"],", files[policy->previous]);
    else if (policy->version > 1)
        fprintf(file, "\"previous\": [],");
    if (policy->next != NONE)
        fprintf(file, "\"next\": \"%s\",", files[policy->next]);
    fprintf(file,
            "\"counters\": [{\"keys\": \"day:<n>\", \"canon\": \"ip\", %s"
            "  \"archive\": {\"key\": \"arc:<n>\", \"scope\": \"arc\", \"expire\": 99999},"
            "  \"witness\": {\"key\": \"wit:<n>\"}},"
            " {\"keys\": \"tag:<n>\", \"scope\": \"tag\", %s"
            "  \"witness\": {\"key\": \"see:<n>\", \"scope\": \"see\"}}]}",
            window, window);
    REQUIRE(fclose(file) == 0);
}

static bool has_one_master(void)
{
    return policy->previous == NONE && policy->next == NONE;
}

/* Marks. */

struct feed {
    unsigned mark; /* or FOREIGN */
    enum master master;
    bool is_life;
};

static const char *scope_name(size_t key)
{
    return keys[key].scope != NULL ? keys[key].scope : keys[key].name;
}

static uint64_t key_id(enum master master, hlg_canon canon, const char *name)
{
    hlg_scope *scope;

    REQUIRE(hlg_scope_new(&scope, masters[master], canon, name) == HLG_OK);

    const uint64_t id = strtoull(hlg_scope_key_id(scope), NULL, 16);
    hlg_scope_free(scope);
    return id;
}

static unsigned scope_mark(enum master master, size_t key)
{
    return (unsigned)(key_id(master, keys[key].canon, scope_name(key)) >> 40);
}

static bool is_life(enum master master, size_t key, unsigned mark)
{
    const uint64_t id = key_id(master, HLG_CANON_NONE, "hllguard-module"), life = mark & 0xffff;
    const uint64_t check = ((((id >> 32) * life + id) & 0xffffffff) >> 27) + keys[key].canon;

    return mark == (TOP_BIT | id % 4 << 21 | check % 32 << 16 | life);
}

static bool agree(unsigned first, unsigned second)
{
    return first != FOREIGN && second != FOREIGN && (first | TOP_BIT) == (second | TOP_BIT);
}

static struct feed feed_by_mark(size_t key, unsigned mark, bool may_be_life)
{
    const enum master listed[] = {policy->key, policy->previous, policy->next};
    struct feed feed = {mark == 0 ? 0 : FOREIGN};

    for (const enum master *master = listed; master < listed + LENGTH(listed); master++) {
        if (*master == PLAIN || *master == NONE || mark == FOREIGN)
            continue;

        const unsigned own = scope_mark(*master, key);
        if (mark == own || mark == (own & ~TOP_BIT))
            return (struct feed){mark, *master};
        if (may_be_life && is_life(*master, key, mark))
            feed = (struct feed){mark, *master, true};
    }
    return feed;
}

static struct feed feed_at_birth(size_t key, enum master master)
{
    if (master == PLAIN || master == NONE)
        return (struct feed){master == PLAIN ? 0 : FOREIGN};
    if (policy->version == 1)
        return (struct feed){scope_mark(master, key), master};
    if (keys[key].scope != NULL)
        return (struct feed){scope_mark(master, key) & ~TOP_BIT, master};
    return (struct feed){found[key].mark, master, true};
}

static struct feed feed_of(size_t key)
{
    const struct value *value = &expected[key];

    if (value->kind == JUNK)
        return (struct feed){FOREIGN};
    if (value->kind != FILLED ||
        (value->mark == 0 && policy->version == 1 && keys[key].role != COUNTER))
        return feed_at_birth(key, policy->key);
    return feed_by_mark(key, value->mark, true);
}

static unsigned bridge_mark(size_t key)
{
    const struct value *bridge = &expected[keys[key].bridge];

    return bridge->kind == FILLED ? bridge->mark ^ expected[key].seal : FOREIGN;
}

static void erase(size_t key)
{
    expected[key] = (struct value){ABSENT};
}

/* Adds. */

static bool add_word(struct value *value, const char *word, size_t size)
{
    const uint64_t hash = hlg_murmur64a(word, size, HLG_REDIS_SEED);
    uint8_t *rank = &value->registers[hlg_hash_index(hash, HLG_REDIS_PRECISION)];
    const bool raises = *rank < hlg_hash_rank(hash, HLG_REDIS_PRECISION);

    value->kind = FILLED;
    if (raises)
        *rank = (uint8_t)hlg_hash_rank(hash, HLG_REDIS_PRECISION);
    return raises;
}

/* Adds the elements to `into` under the scopes of `key`, and returns PFADD's reply. */
static bool add_words(const struct command *command, size_t into, size_t key, struct feed feed)
{
    struct value *value = &expected[into];
    const size_t prefix = feed.is_life ? 3 : 0;
    bool changed = value->kind == ABSENT;
    hlg_scope *scope = NULL;

    if (feed.master != PLAIN)
        REQUIRE(hlg_scope_new(&scope, masters[feed.master], keys[key].canon,
                              feed.is_life ? "<life>" : scope_name(key)) == HLG_OK);
    value->kind = changed ? EMPTY : value->kind;
    for (size_t i = 2; i < command->count; i++) {
        const char *word = command->words[i];
        char token[3 + HLG_TOKEN_LENGTH + 1] = {(char)(feed.mark >> 16), (char)(feed.mark >> 8),
                                                (char)feed.mark};

        if (scope != NULL && hlg_token(scope, word, strlen(word), token + prefix) != HLG_OK)
            hlg_token_verbatim(scope, word, strlen(word), token + prefix);
        changed |= scope != NULL ? add_word(value, token, prefix + HLG_TOKEN_LENGTH)
                                 : add_word(value, word, strlen(word));
    }
    hlg_scope_free(scope);
    return changed;
}

static bool is_born(const struct command *command, size_t key)
{
    return expected[key].kind == ABSENT || (expected[key].kind == EMPTY && command->count > 2);
}

static bool feed_sketch(const struct command *command, size_t key, struct feed feed)
{
    if (is_born(command, key)) {
        REQUIRE(!feed.is_life || is_life(feed.master, key, feed.mark));
        model_counts.lives += feed.is_life;
        expected[key].mark = feed.mark;
    }
    return add_words(command, key, key, feed);
}

static bool feed_with_bridge(const struct command *command, size_t key, struct feed feed)
{
    const size_t bridge = keys[key].bridge;
    const bool born = is_born(command, key), was_filled = expected[key].kind == FILLED;
    const bool changed = feed_sketch(command, key, feed);

    if (bridge == 0 || policy->version == 1 ||
        !(born || (was_filled && expected[bridge].kind >= FILLED)))
        return changed;
    if (!born && has_one_master()) { /* the module cannot tell what a sparse sketch will do */
        if (changed || (!expected[key].is_dense && command->count > 2))
            erase(bridge);
        return changed;
    }
    feed = born ? feed_at_birth(key, policy->previous) : feed_by_mark(key, bridge_mark(key), false);
    if (born || feed.mark == FOREIGN)
        erase(bridge);
    if (feed.mark != FOREIGN) {
        add_words(command, bridge, key, feed);
        expected[bridge].mark = feed.mark ^ found[key].seal;
        model_counts.bridges_fed++;
    }
    return changed;
}

static void feed_witness(const struct command *command, size_t witness, bool born, bool is_keyed)
{
    if (witness == 0 || expected[witness].kind == JUNK)
        return;
    if (born && policy->version > 1)
        erase(witness);
    if (!is_keyed || (expected[witness].kind != FILLED && !born && policy->version > 1))
        return;
    if (feed_of(witness).mark == FOREIGN)
        erase(witness);
    else
        feed_sketch(command, witness, feed_of(witness));
}

long long model_add(const struct command *command)
{
    const size_t key = command->named[0], archive = keys[key].archive;
    const bool is_checked = strcmp(command->words[0], "pFADd") == 0, born = is_born(command, key);
    const bool is_filled = expected[key].kind == FILLED, is_marked = expected[key].mark != 0;
    const struct feed plain = {0};

    if (expected[key].kind == JUNK)
        return REFUSED;
    if (is_checked && command->from_script)
        return keys[key].role == COUNTER && is_filled && !is_marked
                   ? REFUSED
                   : add_words(command, key, key, plain);
    if (keys[key].role == UNCOVERED)
        return is_filled && is_marked ? REFUSED : feed_sketch(command, key, plain);
    if (keys[key].role != COUNTER || is_checked || feed_of(key).mark == FOREIGN)
        return REFUSED;

    const struct feed feed = feed_of(key);
    if (archive != 0 && feed_of(archive).mark != FOREIGN)
        feed_with_bridge(command, archive, feed_of(archive));
    feed_witness(command, keys[key].witness, born, feed.master != PLAIN);
    return feed_with_bridge(command, key, feed);
}

/* Unions. */

struct group {
    size_t keys[WORDS_MAX], count;
};

/* Returns false if a filled member has the mark neither as its own nor as its bridge's. */
static bool unite(const struct group *group, unsigned mark, struct value *all)
{
    *all = (struct value){EMPTY, mark};
    for (const size_t *key = group->keys; key < group->keys + group->count; key++) {
        const bool is_own = agree(expected[*key].mark, mark);
        const struct value *part = &expected[is_own ? *key : keys[*key].bridge];

        if (expected[*key].kind != FILLED)
            continue;
        if (!is_own && !agree(bridge_mark(*key), mark))
            return false;
        all->kind = FILLED;
        for (size_t i = 0; i < REGISTERS; i++)
            all->registers[i] =
                all->registers[i] > part->registers[i] ? all->registers[i] : part->registers[i];
    }
    return true;
}

static bool find_union(const struct group *group, struct value *all)
{
    size_t first = 0;

    for (size_t i = group->count; i-- > 0;) {
        if (expected[group->keys[i]].kind == JUNK)
            return false;
        if (expected[group->keys[i]].kind == FILLED)
            first = group->keys[i];
    }
    if (unite(group, expected[first].mark, all))
        return true;

    bool is_own = false; /* bridges alone would join keys of different scopes */
    for (const size_t *key = group->keys; key < group->keys + group->count; key++)
        is_own |= expected[*key].kind == FILLED && agree(expected[*key].mark, bridge_mark(first));
    if (!is_own || !unite(group, bridge_mark(first), all))
        return false;
    model_counts.unions_by_bridge++;
    return true;
}

static void store_union(const struct group *group, const struct value *all)
{
    const size_t into = group->keys[0], bridge = keys[into].bridge;

    if (bridge != 0 && policy->version > 1) {
        const struct feed feed = expected[into].kind != FILLED
                                     ? feed_at_birth(into, policy->previous)
                                 : has_one_master() ? (struct feed){FOREIGN}
                                                    : feed_by_mark(into, bridge_mark(into), false);
        struct value older;

        if (all->kind == FILLED && !agree(feed.mark, all->mark) &&
            unite(group, feed.mark, &older)) {
            older.mark ^= found[into].seal;
            expected[bridge] = older;
            model_counts.bridges_merged++;
        } else {
            erase(bridge);
        }
    }
    expected[into] = *all;
}

static size_t companion(size_t key, enum role role)
{
    return role == ARCHIVE ? keys[key].archive : keys[key].witness;
}

/* Lists the companions of the destination and of the filled sources, with 0 for a missing one. */
static struct group companions_of(const struct group *group, enum role role)
{
    struct group companions = {{0}};

    for (size_t i = 0; i < group->count; i++)
        if (i == 0 || expected[group->keys[i]].kind == FILLED)
            companions.keys[companions.count++] = companion(group->keys[i], role);
    return companions;
}

static bool merge_companions(const struct group *companions)
{
    struct value all;

    if (!find_union(companions, &all) || (all.mark == 0 && policy->version == 1) ||
        feed_by_mark(companions->keys[0], all.mark, true).mark == FOREIGN)
        return false;
    store_union(companions, &all);
    return true;
}

static size_t count_filled_sources(const struct group *group)
{
    size_t count = 0;

    for (size_t i = 1; i < group->count; i++)
        count += expected[group->keys[i]].kind == FILLED;
    return count;
}

static void merge(const struct group *group, const struct value *all)
{
    const struct group archives = companions_of(group, ARCHIVE);
    const struct group witnesses = companions_of(group, WITNESS);
    const size_t witness = witnesses.keys[0];
    const bool was_filled = expected[group->keys[0]].kind == FILLED;

    store_union(group, all);
    if (archives.keys[0] != 0 && count_filled_sources(&archives) > 0)
        model_counts.archives_merged += merge_companions(&archives);
    if (witness == 0 || expected[witness].kind == JUNK)
        return;
    if (!was_filled)
        erase(witness);
    if (all->mark != 0 && (!was_filled || expected[witness].kind == FILLED) &&
        count_filled_sources(&witnesses) == witnesses.count - 1 && merge_companions(&witnesses))
        model_counts.witnesses_merged++;
    else
        erase(witness);
}

long long model_union(const struct command *command)
{
    struct group group = {.count = command->named_count};
    hlg_histogram histogram = {HLG_REDIS_PRECISION, 64};
    struct value all;
    uint64_t count;

    memcpy(group.keys, command->named, sizeof group.keys);
    if (!find_union(&group, &all))
        return REFUSED;
    if (strcmp(command->words[0], "PFMERGE") == 0) {
        merge(&group, &all);
        return ANY_REPLY;
    }
    for (size_t i = 0; i < REGISTERS; i++)
        histogram.ranks[all.registers[i]]++;
    REQUIRE(hlg_estimate_count(&histogram, HLG_ESTIMATOR_ERTL, &count) == HLG_OK);
    return (long long)count;
}
