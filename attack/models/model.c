/* The table of models, and counters of any of them. */
#include "attack/models/model.h"
#include "common/util/random.h"

#include <hllguard/murmur.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct model *const models[MODELS] = {MODEL_TABLE(ROW_ADDRESS)};

double model_standard_error(const struct model *model)
{
    return hypot(model->error_constant / sqrt((double)model_registers(model)),
                 model->periodic_bias);
}

/* The stored size and the list of entries both grow in step with the registers. */
void model_set_precision(struct model *model, unsigned precision)
{
    const size_t before = model_registers(model), after = (size_t)1 << precision;
    /* Below 256 registers, DataSketches has only its first list, of seven. */
    const size_t entries = model->entries > 0 && !model->order_free && precision < 8
                               ? 7
                               : model->entries * after / before;

    model->state_size +=
        (after - before) * model->cell_size + (entries - model->entries) * sizeof(uint64_t);
    model->memory = model->memory * after / before;
    model->entries = (uint32_t)entries;
    model->precision = precision;
}

uint64_t model_murmur64a(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    (void)model;
    return hlg_murmur64a(element, size, seed);
}

bool counter_open(struct counter *counter, const struct model *model)
{
    *counter = (struct counter){model, calloc(1, model->state_size), 0, true};
    return counter->state != NULL;
}

void counter_close(struct counter *counter)
{
    free(counter->state);
    counter->state = NULL;
}

void counter_clear(struct counter *counter)
{
    memset(counter->state, 0, counter->model->state_size);
    counter->stale = true;
}

void counter_copy(struct counter *into, const struct counter *from)
{
    memcpy(into->state, from->state, from->model->state_size);
    into->count = from->count;
    into->stale = from->stale;
}

bool counter_add(struct counter *counter, uint64_t hash)
{
    const bool changed = counter->model->add(counter->model, counter->state, hash);

    counter->stale |= changed;
    return changed;
}

/* Most hashes raise no register, and for a plain HyperLogLog that can be seen without a call. */
void counter_add_many(struct counter *counter, const uint64_t *hashes, size_t count)
{
    const unsigned precision = counter->model->precision;
    const uint8_t *registers = counter->model->has_registers ? counter_registers(counter) : NULL;

    for (size_t i = 0; i < count; i++)
        if (registers == NULL ||
            hlg_hash_rank(hashes[i], precision) > registers[hlg_hash_index(hashes[i], precision)])
            counter_add(counter, hashes[i]);
}

uint64_t counter_count(struct counter *counter)
{
    if (counter->stale)
        counter->count = counter->model->count(counter->model, counter->state);
    counter->stale = false;
    return counter->count;
}

const uint8_t *counter_registers(const struct counter *counter)
{
    return ((const struct hll_state *)counter->state)->registers;
}

unsigned counter_rank(const struct counter *counter, size_t index)
{
    const struct model *model = counter->model;
    unsigned rank = 0;

    while (
        rank + model->precision < 64 &&
        !model->would_change(model, counter->state, hash_for(model->precision, index, rank + 1, 0)))
        rank++;
    return rank;
}

void counter_add_random(struct counter *counter, uint64_t count, uint64_t *random)
{
    uint64_t hashes[1024];

    for (size_t size; count > 0; count -= size) {
        size = count < LENGTH(hashes) ? (size_t)count : LENGTH(hashes);
        for (size_t i = 0; i < size; i++)
            hashes[i] = random_next(random);
        counter_add_many(counter, hashes, size);
    }
}
