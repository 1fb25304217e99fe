#include "attack/evaluate/checked_counter.h"
#include "attack/models/products/table.h"
#include "common/util/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool checked_open(struct checked_counter *checked, const struct hasher *hasher,
                  const struct checked_counter *base, const struct program *program,
                  const char *name, struct problem *problem)
{
    *checked = (struct checked_counter){hasher, .driver = program != NULL ? program->driver : NULL};
    snprintf(checked->name, sizeof checked->name, "%s", name);
    if (!counter_open(&checked->counter, hasher->model))
        return no_memory(problem);
    if (base != NULL)
        counter_copy(&checked->counter, &base->counter);
    return program == NULL ||
           program->driver->open(program, hasher->model, name, base != NULL ? base->copy : NULL,
                                 &checked->copy, problem);
}

bool checked_add(struct checked_counter *checked, const struct parcel *parcel, uint8_t *scratch,
                 uint64_t *hash, struct problem *problem)
{
    const struct hasher *hasher = checked->hasher;
    const bool respelt = parcel->element.data != parcel->identity.data;
    const uint64_t candidate = respelt ? NO_CANDIDATE : parcel->candidate;

    *hash = hasher_recall(hasher, candidate);
    if (*hash == 0 || checked->copy != NULL) {
        const hlg_bytes applied = hasher_apply(hasher, parcel->element, scratch);

        *hash = hasher_remember(hasher, candidate, hasher_hash(hasher, applied));
        if (checked->copy != NULL && !checked->driver->add(checked->copy, applied, problem))
            return false;
    }
    counter_add(&checked->counter, *hash);
    return true;
}

bool checked_confirm(struct checked_counter *checked, struct problem *problem)
{
    hlg_sketch *registers = NULL;
    uint64_t theirs;

    if (checked->copy == NULL)
        return true;

    const uint64_t ours = counter_count(&checked->counter);
    const double slack = ceil(counter_tolerance(&checked->counter) * (double)ours);
    bool agrees = checked->driver->read(checked->copy, &theirs, &registers, problem);

    if (agrees && registers != NULL &&
        memcmp(hlg_sketch_registers(registers), counter_registers(&checked->counter),
               model_registers(checked->counter.model)) != 0)
        agrees = incomplete(problem, "its registers for %s differ from the model's", checked->name);
    if (agrees && (double)(larger(theirs, ours) - smaller(theirs, ours)) > slack)
        agrees = incomplete(problem, "it counts %s for %s where the model counts %s",
                            grouped(theirs).text, checked->name, grouped(ours).text);
    hlg_sketch_free(registers);
    return agrees;
}

void checked_close(struct checked_counter *checked)
{
    counter_close(&checked->counter);
    if (checked->copy != NULL)
        checked->driver->close(checked->copy);
    checked->copy = NULL;
}
