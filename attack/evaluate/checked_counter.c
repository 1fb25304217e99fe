#include "attack/evaluate/checked_counter.h"
#include "attack/models/products.h"
#include "common/util/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void checked_open(struct checked_counter *checked, const struct hasher *hasher,
                  const struct checked_counter *base, const struct product *product,
                  const char *name)
{
    *checked = (struct checked_counter){.hasher = hasher};
    snprintf(checked->name, sizeof checked->name, "%s", name);
    if (!counter_open(&checked->counter, hasher->model)) {
        checked->problem = "out of memory";
        return;
    }
    if (base != NULL)
        counter_copy(&checked->counter, &base->counter);
    if (product == NULL)
        return;
    checked->driver = product->driver;
    checked->problem =
        product->driver->open(product, name, base != NULL ? base->copy : NULL, &checked->copy);
}

uint64_t checked_add(struct checked_counter *checked, const struct parcel *parcel, uint8_t *scratch)
{
    const struct hasher *hasher = checked->hasher;
    const bool respelt = parcel->element.data != parcel->identity.data;
    const uint64_t candidate = respelt ? NO_CANDIDATE : parcel->candidate;
    uint64_t hash = hasher_recall(hasher, candidate);

    if (hash == 0 || checked->copy != NULL) {
        const hlg_bytes applied = hasher_apply(hasher, parcel->element, scratch);

        if (applied.data == NULL) {
            checked->problem = "an element does not parse in the canonical form";
            return 0;
        }
        hash = hasher_remember(hasher, candidate, hasher_hash(hasher, applied));
        if (checked->copy != NULL && checked->problem == NULL)
            checked->problem = (model_type(hasher->model) == TYPE_INT64
                                    ? checked->driver->add_integer
                                    : checked->driver->add)(checked->copy, applied);
    }
    counter_add(&checked->counter, hash);
    return hash;
}

static const char *find_difference(struct checked_counter *checked, struct product_reading theirs)
{
    const uint64_t ours = counter_count(&checked->counter);
    const double slack = ceil(counter_tolerance(&checked->counter) * (double)ours);

    if (theirs.registers != NULL &&
        memcmp(hlg_sketch_registers(theirs.registers), counter_registers(&checked->counter),
               model_registers(checked->counter.model)) != 0)
        snprintf(checked->difference, sizeof checked->difference,
                 "its registers for %s differ from the model's", checked->name);
    else if ((double)(larger(theirs.count, ours) - smaller(theirs.count, ours)) > slack)
        snprintf(checked->difference, sizeof checked->difference,
                 "it counts %s for %s where the model counts %s", grouped(theirs.count).text,
                 checked->name, grouped(ours).text);
    else
        return NULL;
    return checked->difference;
}

bool checked_confirm(struct checked_counter *checked)
{
    struct product_reading theirs = {0};

    if (checked->copy != NULL && checked->problem == NULL)
        checked->problem = checked->driver->read(checked->copy, &theirs);
    if (checked->copy != NULL && checked->problem == NULL)
        checked->problem = find_difference(checked, theirs);
    hlg_sketch_free(theirs.registers);
    return checked->problem == NULL;
}

void checked_close(struct checked_counter *checked)
{
    counter_close(&checked->counter);
    if (checked->copy != NULL)
        checked->driver->close(checked->copy);
    checked->copy = NULL;
}
