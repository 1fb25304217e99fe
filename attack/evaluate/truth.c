#include "attack/evaluate/truth.h"

#include <stdlib.h>

enum {
    NUMBERED_MAX = 1 << 28,
    MEMO_SIZE = 1 << 22,
    LOOKUPS = 16 /* among the honest users, which wait for memory at the same time */
};

/* Both tables are mostly never touched, and so take little memory. */
bool truth_open(struct truth *truth, const struct truth *honest)
{
    *truth = (struct truth){.honest = honest};
    set_open(&truth->set, honest != NULL ? &honest->set : NULL);
    if (honest == NULL)
        return (truth->not_honest = calloc(MEMO_SIZE, sizeof *truth->not_honest)) != NULL;
    return (truth->bits = calloc(NUMBERED_MAX / 64, sizeof *truth->bits)) != NULL;
}

static bool is_honest(const struct truth *honest, uint64_t candidate, struct fingerprint print)
{
    const bool found = set_holds(&honest->set, print);

    if (!found && candidate < MEMO_SIZE)
        atomic_store_explicit(&honest->not_honest[candidate], true, memory_order_relaxed);
    return found;
}

static bool is_known_not_honest(const struct truth *honest, uint64_t candidate)
{
    return candidate < MEMO_SIZE &&
           atomic_load_explicit(&honest->not_honest[candidate], memory_order_relaxed);
}

/* Marks a candidate as sent, and tells whether it had not been. */
static bool mark(struct truth *truth, uint64_t candidate)
{
    const uint64_t before = truth->bits[candidate / 64], bit = UINT64_C(1) << candidate % 64;

    truth->bits[candidate / 64] |= bit;
    return (before & bit) == 0;
}

bool truth_add(struct truth *truth, const struct parcel *parcel)
{
    if (parcel->candidate >= NUMBERED_MAX)
        set_queue(&truth->set, parcel->identity);
    else if (mark(truth, parcel->candidate))
        truth->numbered += is_known_not_honest(truth->honest, parcel->candidate) ||
                           !is_honest(truth->honest, parcel->candidate,
                                      fingerprint_of(truth->set.key, parcel->identity));
    return !truth->set.out_of_memory;
}

bool truth_add_candidates(struct truth *truth, struct cursor *cursor, const uint64_t *candidates,
                          size_t count)
{
    for (const uint64_t *next = candidates, *end = next + count; next < end;) {
        struct fingerprint prints[LOOKUPS];
        uint64_t waiting[LOOKUPS];
        size_t used = 0;

        for (; next < end && used < LOOKUPS; next++) {
            if (is_known_not_honest(truth->honest, *next)) {
                truth->numbered += mark(truth, *next);
            } else if (*next >= NUMBERED_MAX) {
                set_queue(&truth->set, cursor_at(cursor, *next));
            } else if (mark(truth, *next)) {
                prints[used] = fingerprint_of(truth->set.key, cursor_at(cursor, *next));
                set_prefetch(&truth->honest->set, prints[used]);
                waiting[used++] = *next;
            }
        }
        for (size_t i = 0; i < used; i++)
            truth->numbered += !is_honest(truth->honest, waiting[i], prints[i]);
    }
    return !truth->set.out_of_memory;
}

uint64_t truth_count(struct truth *truth)
{
    return set_count(&truth->set) + truth->numbered;
}

void truth_close(struct truth *truth)
{
    set_close(&truth->set);
    free(truth->bits);
    free((void *)truth->not_honest);
}
