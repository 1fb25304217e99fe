/* The table of subjects, and counters of any of them. */
#include "attack/subject.h"

#include <hllguard/murmur.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct subject *subject_at(size_t index)
{
    static const struct subject *const subjects[] = {
        &redis_subject,       &classic_subject,    &pcsa_subject, &hllpp_subject,
        &ultraloglog_subject, &martingale_subject, &kmv_subject};

    return index < sizeof subjects / sizeof(void *) ? subjects[index] : NULL;
}

double subject_standard_error(const struct subject *subject)
{
    return hypot(subject->error_constant / sqrt((double)subject_registers(subject)),
                 subject->periodic_bias);
}

uint64_t subject_murmur64a(const void *element, size_t size, uint64_t seed)
{
    return hlg_murmur64a(element, size, seed);
}

bool subject_uses_murmur64a(const struct subject *subject)
{
    return subject->hash == subject_murmur64a;
}

bool counter_open(struct counter *counter, const struct subject *subject)
{
    *counter = (struct counter){subject, calloc(1, subject->state_size), 0, true};
    return counter->state != NULL;
}

void counter_close(struct counter *counter)
{
    free(counter->state);
    counter->state = NULL;
}

void counter_clear(struct counter *counter)
{
    memset(counter->state, 0, counter->subject->state_size);
    counter->stale = true;
}

void counter_copy(struct counter *into, const struct counter *from)
{
    memcpy(into->state, from->state, from->subject->state_size);
    into->count = from->count;
    into->stale = from->stale;
}

bool counter_add(struct counter *counter, uint64_t hash)
{
    const bool changed = counter->subject->add(counter->subject, counter->state, hash);

    counter->stale |= changed;
    return changed;
}

uint64_t counter_count(struct counter *counter)
{
    if (counter->stale)
        counter->count = counter->subject->count(counter->subject, counter->state);
    counter->stale = false;
    return counter->count;
}

const uint8_t *counter_registers(const struct counter *counter)
{
    return ((const struct hll_state *)counter->state)->registers;
}
