#include "tests/support/simulated_log.h"

static void add_row(struct replay *replay, struct list *scratch, struct hashed_row row, char side,
                    uint64_t source)
{
    uint8_t name[9] = {(uint8_t)side};

    hlg_store64(name + 1, source);
    scratch->bytes.count = scratch->ends.count = 0;
    assert_true(list_append(scratch, (hlg_bytes){name, sizeof name}) &&
                replay_add(replay, &row, 1, scratch));
}

void replay_honest_log(struct replay *replay, uint64_t seed, struct trial *trial)
{
    const size_t spacing = HONEST_ELEMENTS / HONEST_SOURCES;
    uint64_t random = random_fork(seed, 0);
    struct list scratch = {0};
    uint8_t bytes[8];
    const hlg_bytes element = {bytes, sizeof bytes};

    assert_true(replay_open(replay, true, false));
    random_fill(&random, replay->key, sizeof replay->key);
    for (size_t i = 0; i < HONEST_ELEMENTS; i++) {
        const uint64_t source = i % spacing == 0
                                    ? i / spacing + 1
                                    : (uint64_t)pow(HONEST_SOURCES, random_fraction(&random));

        hlg_store64(bytes, random_next(&random));
        add_row(replay, &scratch, replay_hash(replay, element, element), 'h', source);
        if (trial != NULL)
            counter_add(&trial->counter, counter_hash(&trial->counter, element));
    }
    list_free(&scratch);
}

size_t replay_attack(struct replay *replay, const struct trial *trial, size_t each)
{
    const size_t count = list_count(&trial->sent);
    struct list scratch = {0};
    uint8_t form[256];

    for (size_t i = 0; i < count; i++) {
        const hlg_bytes element = list_at(&trial->sent, i);
        hlg_bytes identity = {form, 0};

        assert_ok(hlg_canonical(trial->shape.canon, element.data, element.size, form, sizeof form,
                                &identity.size));
        add_row(replay, &scratch, replay_hash(replay, element, identity), 'o', i / each);
    }
    list_free(&scratch);
    return count == 0 ? 0 : (count - 1) / each + 1;
}

struct explanation explained(const struct replay *replay, double false_alarm_rate)
{
    struct explanation explanation;

    assert_true(explain(&explanation, replay, NULL, false_alarm_rate));
    return explanation;
}

size_t honest_sources_named(const struct explanation *explanation)
{
    size_t count = 0;

    for (size_t i = 0; i < explanation->named.count; i++)
        count += *(const char *)explanation->named.items[i].name.data == 'h';
    return count;
}
