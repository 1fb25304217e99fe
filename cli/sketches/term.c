#include "cli/sketches/term.h"

#include <hllguard/murmur.h>

#include <string.h>

#define FILE_PREFIX "file:"

enum {
    BRIDGE_TRIES = 20
};

int name_terms(const struct server_options *server, char *const *words, int count,
               term_array *terms)
{
    int code = EXIT_DONE;

    for (int i = 0; i < count && code == EXIT_DONE; i++) {
        const bool prefixed =
            server->uri != NULL && strncmp(words[i], FILE_PREFIX, strlen(FILE_PREFIX)) == 0;
        const char *path = words[i] + (prefixed ? strlen(FILE_PREFIX) : 0);

        if (!array_push(terms, (struct term){.is_file = prefixed || server->uri == NULL}))
            return out_of_memory();

        struct term *term = &terms->items[terms->count - 1];
        if (!term->is_file)
            code = parse_key_name(server, words[i], &term->name);
        else if (!bytes_append(&term->name, path, strlen(path) + 1))
            code = out_of_memory();
    }
    return code;
}

void term_free(struct term *term)
{
    array_free(&term->name);
    array_free(&term->value);
    array_free(&term->bridge);
}

void free_terms(term_array *terms)
{
    for (size_t i = 0; i < terms->count; i++)
        term_free(&terms->items[i]);
    array_free(terms);
}

struct policy_match term_match(const struct policy *policy, const struct term *term)
{
    struct policy_match match = {POLICY_UNCOVERED};

    if (!term->is_file && policy->count > 0)
        policy_match(policy, term->name.items, term->name.count, &match);
    return match;
}

int name_companion(const struct policy_match *match, enum policy_kind role, struct term *other)
{
    const size_t capacity = match->key.size + POLICY_GROWTH_MAX;

    if (!array_reserve(&other->name, capacity + 1))
        return out_of_memory();
    other->name.count = policy_name(match, role, other->name.items, capacity);
    other->name.items[other->name.count] = '\0';
    return EXIT_DONE;
}

/* Takes what the union needs from a source, which is large, and frees it. */
static int keep(struct term *term, struct sketch_source *source, int code)
{
    if (code == EXIT_DONE && (term->is_file || source->saved.size > 0)) {
        term->info = source->info;
        term->value.count = 0;
        memcpy(term->key_id, source->key_id, sizeof term->key_id);
        code = require_sketch(source);
        if (code == EXIT_DONE &&
            !bytes_append(&term->value, source->value.data, source->value.size))
            code = out_of_memory();
    }
    free(source);
    return code;
}

int read_file_term(struct term *term, const hlg_key *key, const char *scope_name)
{
    struct sketch_source *source;
    int code = read_sketch(term->name.items, &source);

    if (code == EXIT_DONE)
        code = authenticate_sketch(source, key, scope_name);
    return keep(term, source, code);
}

int read_key_term(struct key_reader *server, struct term *term)
{
    struct sketch_source *source;
    const int code = read_key_value(server, term->name.items,
                                    (hlg_bytes){term->name.items, term->name.count}, &source);

    return keep(term, source, code);
}

static unsigned seal_of(const struct term *term)
{
    return bridge_seal(term->value.items, term->value.count);
}

/* An add between the two reads could change the seal, so the key is read again afterwards. */
int read_bridge(struct key_reader *server, struct term *term)
{
    const hlg_bytes key = {term->name.items, term->name.count};
    struct term bridge = {0};
    int code = EXIT_DONE;

    bridge.name.capacity = key.size + BRIDGE_GROWTH_MAX + 1;
    bridge.name.items = calloc(bridge.name.capacity, 1);
    if (bridge.name.items == NULL)
        return out_of_memory();
    bridge.name.count = bridge_name(key, bridge.name.items, bridge.name.capacity);
    for (int tries = 0; tries < BRIDGE_TRIES && code == EXIT_DONE; tries++) {
        const unsigned seal = seal_of(term);

        code = read_key_term(server, &bridge);
        if (code == EXIT_DONE && bridge.value.count > 0)
            code = read_key_term(server, term);
        if (seal == seal_of(term))
            break;
    }
    term->bridge = bridge.value;
    array_free(&bridge.name);
    return code;
}

/* Under version 1 an unmarked key may hold plain identifiers or its scope's tokens. So it gets a
 * mark, too large to be stored, that only unmarked keys of the same scope have. */
static unsigned mark_by_name(const struct policy_match *match)
{
    const size_t capacity = match->key.size + POLICY_GROWTH_MAX;
    char *scope = malloc(capacity);
    const size_t size =
        scope != NULL ? policy_scope(match, policy_own_role(match), scope, capacity) : 0;
    const hlg_bytes name = size > 0 ? (hlg_bytes){scope, size} : match->key;
    const uint64_t hash = hlg_murmur64a(name.data, name.size, match->counter->canon);

    free(scope);
    return (unsigned)hash | 1U << 31;
}

struct member term_member(const struct policy *policy, const struct term *term)
{
    const struct policy_match match = term_match(policy, term);
    struct member member = member_read(term->value.count > 0 ? term->value.items : NULL,
                                       term->value.count, term->bridge.items, term->bridge.count);

    if (term->key_id[0] != '\0')
        member.mark = mark_of_key_id(term->key_id);
    else if (policy->version == 1 && member.mark == MARK_NONE && match.counter != NULL)
        member.mark = mark_by_name(&match);
    return member;
}
