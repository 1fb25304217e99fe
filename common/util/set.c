#include "common/util/set.h"

#include <sodium.h>
#include <string.h>
#include <sys/mman.h>

void set_open(struct set *set, const struct set *base)
{
    *set = (struct set){.base = base};
    if (base != NULL)
        memcpy(set->key, base->key, sizeof set->key);
    else
        randombytes_buf(set->key, sizeof set->key);
}

void set_close(struct set *set)
{
    if (set->slots != NULL)
        munmap(set->slots, set->capacity * sizeof *set->slots);
    set->slots = NULL;
}

/* Scaling keeps the slots in the same order at any capacity, so growing reads memory in order. */
static size_t home(const struct set *set, struct fingerprint print)
{
    return (size_t)((print.low >> 32) * set->capacity >> 32);
}

/* The slot that holds `print`, or the free one where it belongs. */
static struct fingerprint *find(const struct set *set, struct fingerprint print)
{
    for (size_t i = home(set, print);; i = (i + 1) & (set->capacity - 1)) {
        struct fingerprint *slot = &set->slots[i];

        if (slot->high == 0 || (slot->high == print.high && slot->low == print.low))
            return slot;
    }
}

/* Access is random, so ask for huge pages. Writing first saves each page a second fault. */
static bool grow(struct set *set)
{
    struct set grown = *set;

    grown.capacity = set->capacity == 0 ? 2048 : set->capacity * (set->capacity < 1 << 21 ? 4 : 2);
    if (grown.capacity > UINT32_MAX)
        return false;

    const size_t size = grown.capacity * sizeof *grown.slots;
    grown.slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown.slots == MAP_FAILED)
        return false;
    madvise(grown.slots, size, MADV_HUGEPAGE);
    memset(grown.slots, 0, size);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].high != 0)
            *find(&grown, set->slots[i]) = set->slots[i];
    set_close(set);
    *set = grown;
    return true;
}

struct fingerprint fingerprint_of(const uint8_t key[16], hlg_bytes element)
{
    struct fingerprint print;

    crypto_shorthash_siphashx24((uint8_t *)&print, element.data, element.size, key);
    print.high |= 1;
    return print;
}

void set_prefetch(const struct set *set, struct fingerprint print)
{
    for (; set != NULL; set = set->base)
        if (set->slots != NULL)
            __builtin_prefetch(&set->slots[home(set, print)]);
}

static struct fingerprint take_print(const struct set *set, hlg_bytes element)
{
    const struct fingerprint print = fingerprint_of(set->key, element);

    set_prefetch(set, print);
    return print;
}

bool set_holds(const struct set *set, struct fingerprint print)
{
    for (; set != NULL; set = set->base)
        if (set->used > 0 && find(set, print)->high != 0)
            return true;
    return false;
}

bool set_has(const struct set *set, hlg_bytes element)
{
    return set_holds(set, take_print(set, element));
}

bool set_insert(struct set *set, struct fingerprint print)
{
    if (4 * set->used >= 3 * set->capacity && !grow(set)) {
        set->out_of_memory = true;
        return false;
    }
    if (set_holds(set->base, print))
        return false;

    struct fingerprint *slot = find(set, print);
    if (slot->high != 0)
        return false;
    *slot = print;
    set->used++;
    return true;
}

static void drain(struct set *set)
{
    for (size_t i = 0; i < set->queued; i++)
        set_insert(set, set->queue[i]);
    set->queued = 0;
}

bool set_add(struct set *set, hlg_bytes element)
{
    drain(set);
    return set_insert(set, take_print(set, element));
}

void set_queue(struct set *set, hlg_bytes element)
{
    set->queue[set->queued++] = take_print(set, element);
    if (set->queued == SET_QUEUE)
        drain(set);
}

uint64_t set_count(struct set *set)
{
    uint64_t count = 0;

    drain(set);
    for (const struct set *part = set; part != NULL; part = part->base)
        count += part->used;
    return count;
}
