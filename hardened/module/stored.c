#include "hardened/module/stored.h"

#include "hardened/policy/mark.h"

#include <hllguard/murmur.h>

#include <string.h>

#define ALL_REGISTERS_ZERO "\x7f\xff" /* in the sparse encoding */

enum {
    HEADER_SIZE = 16,
    REGISTER_BITS = 6,
    DENSE_SIZE = HEADER_SIZE + (REGISTER_BITS << HLG_REDIS_PRECISION) / 8
};

/* The keys that are being made, innermost first. Between its making and its marking a key raises a
 * keyspace event, from which another module may add to it. It must not look plain to that add. */
static const struct creation {
    hlg_bytes key;
    unsigned mark;
    const struct creation *outer;
} * creations;

static unsigned coming_mark(hlg_bytes key)
{
    for (const struct creation *each = creations; each != NULL; each = each->outer)
        if (each->key.size == key.size && memcmp(each->key.data, key.data, key.size) == 0)
            return each->mark;
    return MARK_NONE;
}

static struct stored read_key(struct context *context, struct string *key, int mode)
{
    struct handle *handle = api.OpenKey(context, key, mode);
    const int type = api.KeyType(handle);
    struct stored stored = {type == TYPE_ABSENT ? STORED_NOTHING : STORED_OTHER,
                            .milliseconds_left = -1};
    size_t size = 0;
    const char *value = type == TYPE_STRING ? api.StringDMA(handle, &size, OPEN_READ) : NULL;

    if (size >= HEADER_SIZE && memcmp(value, "HYLL", 4) == 0) {
        const bool dense = value[4] == 0 && size == DENSE_SIZE, sparse = value[4] == 1;
        const bool empty = sparse && size == HEADER_SIZE + 2 &&
                           memcmp(value + HEADER_SIZE, ALL_REGISTERS_ZERO, 2) == 0;

        if (dense || sparse)
            stored = (struct stored){STORED_SKETCH, mark_read(value, size),
                                     dense ? (const uint8_t *)value + HEADER_SIZE : NULL,
                                     api.GetExpire(handle), empty};
    }
    api.CloseKey(handle);
    return stored;
}

struct stored stored_look(struct context *context, struct string *key, int mode)
{
    struct stored stored = read_key(context, key, mode);

    if (stored.kind == STORED_SKETCH && stored.mark == MARK_NONE)
        stored.mark = coming_mark(bytes_of(key));
    return stored;
}

bool stored_could_change(const struct stored *stored, const char *token)
{
    if (stored->dense == NULL)
        return true;

    const uint64_t hash = hlg_murmur64a(token, HLG_TOKEN_LENGTH, HLG_REDIS_SEED);
    const size_t index = hlg_hash_index(hash, HLG_REDIS_PRECISION);
    const uint64_t four_registers = hlg_load(stored->dense + index / 4 * 3, 3);
    const uint64_t rank = four_registers >> index % 4 * REGISTER_BITS & ((1U << REGISTER_BITS) - 1);

    return hlg_hash_rank(hash, HLG_REDIS_PRECISION) > rank;
}

bool stored_mark(struct context *context, struct string *key, unsigned mark)
{
    uint8_t field[MARK_SIZE];

    mark_write(mark, field);
    return call_quietly(context, "SETRANGE", key, MARK_OFFSET, (hlg_bytes){field, sizeof field});
}

struct reply *stored_create(struct context *context, enum authority authority, const char *command,
                            struct string *key, struct string **words, size_t count, unsigned mark)
{
    const struct creation creation = {bytes_of(key), mark, creations};

    creations = &creation;
    struct reply *reply = call_native(context, authority, command, key, words, count);
    creations = creation.outer;
    if (reply == NULL)
        return NULL;

    /* The keyspace event may also have led another module to delete or replace the key. */
    const struct stored made = read_key(context, key, OPEN_WRITE);
    if (made.kind == STORED_SKETCH && made.mark == MARK_NONE && !stored_mark(context, key, mark)) {
        api.FreeCallReply(reply);
        return NULL;
    }
    return reply;
}
