#include "hardened/module/stored.h"

#include <hllguard/murmur.h>

enum {
    REGISTER_BITS = 6,
    DENSE_SIZE = BODY_OFFSET + (REGISTER_BITS << HLG_REDIS_PRECISION) / 8,
    ENCODING_OFFSET = 4,
    ENCODING_DENSE = 0
};

static struct birth *births; /* innermost first */

static void read_key(struct context *context, struct string *key, int mode, struct stored *stored)
{
    struct handle *handle = api.OpenKey(context, key, mode);
    const int type = api.KeyType(handle);
    hlg_bytes value = {type == TYPE_ABSENT ? NULL : ""};

    if (type == TYPE_STRING)
        value.data = api.StringDMA(handle, &value.size, OPEN_READ);
    stored->head = head_read(value.data, value.size);
    stored->value = value;
    stored->size = value.size < HEAD_SIZE ? value.size : HEAD_SIZE;
    if (value.size > 0)
        memcpy(stored->start, value.data, stored->size);
    stored->milliseconds_left = type == TYPE_STRING ? api.GetExpire(handle) : -1;
    api.CloseKey(handle);
}

void stored_look(struct context *context, struct string *key, int mode, struct stored *stored)
{
    read_key(context, key, mode, stored);
    for (struct birth *birth = births; birth != NULL; birth = birth->outer) {
        if (!is_same_name(birth->key, key))
            continue;
        birth->was_disturbed |= mode == OPEN_WRITE;
        if (stored->head.state == HEAD_FILLED && stored->head.mark == birth->old_mark) {
            stored->head.mark = birth->mark;
            mark_write(birth->mark, stored->start + MARK_OFFSET);
        }
        return;
    }
}

bool stored_could_change(const struct stored *stored, hlg_bytes element)
{
    if (stored->head.state != HEAD_FILLED || stored->value.size != DENSE_SIZE ||
        stored->start[ENCODING_OFFSET] != ENCODING_DENSE)
        return true;

    const uint8_t *registers = (const uint8_t *)stored->value.data + BODY_OFFSET;
    const uint64_t hash = hlg_murmur64a(element.data, element.size, HLG_REDIS_SEED);
    const size_t index = hlg_hash_index(hash, HLG_REDIS_PRECISION);
    const uint64_t four_registers = hlg_load(registers + index / 4 * 3, 3);
    const uint64_t rank = four_registers >> index % 4 * REGISTER_BITS & ((1U << REGISTER_BITS) - 1);

    return hlg_hash_rank(hash, HLG_REDIS_PRECISION) > rank;
}

bool stored_is_sound(const struct stored *stored)
{
    hlg_value_info info;

    if (stored->head.state != HEAD_FILLED)
        return false;
    hlg_value_inspect(stored->value.data, stored->value.size, &info);
    return info.verdict <= HLG_VERDICT_IRREGULAR;
}

/* The time is renewed only once a second or 1% of it has passed, so that a busy key does not send
 * its replicas an EXPIRE for every add. A longer time, as from an earlier policy, is cut. */
bool stored_needs_renewal(const struct stored *stored, long seconds)
{
    const long long whole = seconds * 1000LL, slack = whole / 100 < 1000 ? whole / 100 : 1000;

    return seconds > 0 &&
           (stored->milliseconds_left < whole - slack || stored->milliseconds_left > whole + slack);
}

/* For what is no sketch at all, the server has its own error. */
bool refuse_unreadable(struct context *context, enum statistic statistic, struct string *key)
{
    struct stored stored;

    read_key(context, key, OPEN_READ, &stored);
    if (stored.head.state == HEAD_OTHER &&
        !succeeded(call_as_module(context, (struct call){"PFCOUNT", key, &key, 1, true})))
        return false;
    return refuse(context, statistic,
                  "%s is in an encoding that this module does not know, so its mark cannot be "
                  "read; upgrade hllguard, or delete the key",
                  shown(key).text);
}

void birth_begin(struct birth *birth, struct string *key, const struct stored *before,
                 unsigned mark)
{
    *birth = (struct birth){key, mark, mark_read(before->start, before->size), .outer = births};
    births = birth;
}

/* The keyspace event may also have led another module to delete or replace the key. */
void birth_end(struct context *context, struct birth *birth, bool written)
{
    struct stored made;

    births = birth->outer;
    if (!written || birth->mark == birth->old_mark)
        return;
    read_key(context, birth->key, OPEN_WRITE, &made);
    if ((made.head.state == HEAD_EMPTY || made.head.state == HEAD_FILLED) &&
        mark_read(made.start, made.size) == birth->old_mark)
        call_stamp(context, birth->key, birth->mark);
}
