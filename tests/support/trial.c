#include "tests/support/trial.h"

#include "attack/models/products/table.h"
#include "common/util/set.h"

const struct model *model_for(const struct attack *attack)
{
    return attack->needs_order ? &product_models[PRODUCT_DATASKETCHES_HLL] : &redis_model;
}

struct trial *trial_new(const struct model *model, const char *shape)
{
    struct trial *trial = present(calloc(1, sizeof *trial));

    trial->plan = (struct plan){shape != NULL ? &trial->shape : NULL,
                                model,
                                {UINT64_MAX, 1 << 22, UINT64_MAX},
                                .seed = 1,
                                .threads = 2,
                                .shards = 1};
    assert_true(shape == NULL || shape_parse(&trial->shape, shape, &trial->problem));

    assert_true(counter_open(&trial->counter, model));
    return trial;
}

void trial_free(struct trial *trial)
{
    counter_close(&trial->counter);
    list_free(&trial->sent);
    free(trial);
}

static bool keep(void *context, const struct parcel *parcel)
{
    struct trial *trial = context;
    const hlg_bytes element = parcel->element;

    counter_add(&trial->counter, counter_hash(&trial->counter, element));
    return list_append(&trial->sent, element);
}

static bool attempt(struct trial *trial, const struct attack *attack)
{
    const struct target target = {NULL, &trial->counter, keep, NULL, trial};

    list_free(&trial->sent);
    return attack_run(attack, &trial->plan, &target, &trial->effort, &trial->problem);
}

const char *trial_attempt(struct trial *trial, const struct attack *attack)
{
    return attempt(trial, attack) ? NULL : trial->problem.text;
}

uint64_t trial_run(struct trial *trial, const struct attack *attack)
{
    struct set seen;

    if (!attempt(trial, attack))
        fail_msg("%s", trial->problem.text);
    set_open(&seen, NULL);
    for (size_t i = 0; i < list_count(&trial->sent); i++)
        set_queue(&seen, list_at(&trial->sent, i));
    assert_int_equal(set_count(&seen), trial->effort.sent);
    set_close(&seen);
    return counter_count(&trial->counter);
}

void assert_same_lists(const struct list *first, const struct list *second)
{
    assert_int_equal(list_count(first), list_count(second));
    assert_true(list_count(first) > 0);
    assert_memory_equal(first->ends.items, second->ends.items, list_count(first) * sizeof(size_t));
    assert_memory_equal(first->bytes.items, second->bytes.items, first->bytes.count);
}
