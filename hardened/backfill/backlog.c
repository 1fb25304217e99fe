#include "hardened/backfill/backlog.h"

#include <sodium.h>
#include <string.h>

struct waiting_key *backlog_key(struct backlog *backlog, hlg_bytes name)
{
    struct waiting_key *key;
    uint64_t hash;

    crypto_shorthash((uint8_t *)&hash, name.data, name.size, backlog->secret);

    size_t slot = hash % BACKLOG_SLOTS;
    for (; (key = backlog->slots[slot]) != NULL; slot = (slot + 1) % BACKLOG_SLOTS)
        if (key->name_size == name.size && memcmp(key->name, name.data, name.size) == 0)
            return key;
    key = malloc(sizeof *key + name.size);
    if (key == NULL)
        return NULL;
    /* Keys that fill at one pace would all be sent together, and the server would idle until then.
     */
    *key = (struct waiting_key){
        .room = 1 + slot % DELIVERY_ELEMENTS, .slot = slot, .name_size = name.size};
    memcpy(key->name, name.data, name.size);
    backlog->bytes += sizeof *key + name.size;
    return backlog->keys[backlog->count++] = backlog->slots[slot] = key;
}

bool backlog_add(struct backlog *backlog, struct waiting_key *key, hlg_bytes element,
                 struct row_order row)
{
    const uint32_t size = (uint32_t)element.size; /* a reader gives at most ELEMENT_MAX */
    const size_t before = key->elements.capacity;

    if (!bytes_append(&key->elements, &size, sizeof size) ||
        !bytes_append(&key->elements, element.data, size))
        return false;
    backlog->bytes += key->elements.capacity - before;
    if (key->count == 0 || comes_before(row, key->first))
        key->first = row;
    if (key->count == 0 || comes_before(key->last, row))
        key->last = row;
    key->count++;
    return true;
}

hlg_bytes backlog_next(const char **at)
{
    uint32_t size;

    memcpy(&size, *at, sizeof size);
    *at += sizeof size + size;
    return (hlg_bytes){*at - size, size};
}

void backlog_clear(struct backlog *backlog)
{
    while (backlog->count > 0) {
        struct waiting_key *key = backlog->keys[--backlog->count];

        backlog->slots[key->slot] = NULL;
        array_free(&key->elements);
        free(key);
    }
    backlog->bytes = 0;
}
