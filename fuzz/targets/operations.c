/* The input is a program for two sketches. A pair of plain arrays runs it too. */
#include "fuzz/kit/reference.h"

struct modelled {
    hlg_sketch *sketch;
    uint8_t registers[REGISTER_COUNT];
};

static bool model_add(struct modelled *model, uint64_t hash)
{
    const unsigned precision = hlg_sketch_precision(model->sketch);
    uint8_t *held = &model->registers[hash % (UINT64_C(1) << precision)];
    uint8_t rank = 1;

    for (unsigned bit = precision; bit < 64 && (hash >> bit & 1) == 0; bit++)
        rank++;
    if (rank <= *held)
        return false;
    *held = rank;
    return true;
}

static void add_many(struct modelled *model, struct input *input)
{
    hlg_bytes elements[16];
    const size_t count = take_number(input, 1) % 17;

    for (size_t i = 0; i < count; i++) {
        elements[i] = take_bytes(input, take_number(input, 1) % 41);
        model_add(model, hlg_murmur64a(elements[i].data, elements[i].size, HLG_REDIS_SEED));
    }
    hlg_sketch_add_many(model->sketch, elements, count);
}

/* Enough registers at once to cross from sparse to dense. */
static void add_stride(struct modelled *model, struct input *input)
{
    const uint64_t hash = take_number(input, 8), stride = take_number(input, 1);

    for (uint64_t i = take_number(input, 2) % 4096; i > 0; i--)
        REQUIRE(hlg_sketch_add_hash(model->sketch, hash + i * stride) ==
                model_add(model, hash + i * stride));
}

static void merge(struct modelled *into, const struct modelled *from, unsigned route)
{
    const unsigned precision = hlg_sketch_precision(into->sketch);
    uint8_t value[HLG_ENCODED_MAX];
    size_t size;

    if (route > HLG_ENCODING_ASCII || precision != HLG_REDIS_PRECISION) {
        REQUIRE(hlg_sketch_merge(into->sketch, from->sketch) == HLG_OK);
    } else {
        REQUIRE(hlg_sketch_encode(from->sketch, route, value, sizeof value, &size) == HLG_OK);
        REQUIRE(hlg_sketch_merge_value(into->sketch, value, size) == HLG_OK);
    }
    for (size_t i = 0; i < (size_t)1 << precision; i++)
        if (from->registers[i] > into->registers[i])
            into->registers[i] = from->registers[i];
}

static void step(struct modelled *model, const struct modelled *other, uint64_t operation,
                 struct input *input)
{
    const unsigned precision = hlg_sketch_precision(model->sketch);
    uint64_t count = UINT64_MAX;

    if (operation == 0) {
        const hlg_bytes element = take_bytes(input, take_number(input, 1) % 41);

        REQUIRE(hlg_sketch_add(model->sketch, element.data, element.size) ==
                model_add(model, hlg_murmur64a(element.data, element.size, HLG_REDIS_SEED)));
    } else if (operation <= 2) {
        (operation == 1 ? add_many : add_stride)(model, input);
    } else if (operation <= 5) {
        merge(model, take_number(input, 1) == 1 ? model : other, (unsigned)operation - 3);
    } else if (operation == 6) {
        hlg_sketch_clear(model->sketch);
        memset(model->registers, 0, sizeof model->registers);
    } else {
        REQUIRE(hlg_sketch_count(model->sketch, &count) != HLG_ERR_ARGUMENT);
        REQUIRE(count == reference_count(model->registers, precision));
    }
    REQUIRE(memcmp(hlg_sketch_registers(model->sketch), model->registers, 1U << precision) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const unsigned precision = HLG_REDIS_PRECISION - (unsigned)take_number(&input, 1) % 11;
    struct modelled models[2] = {{empty_sketch(precision), {0}}, {empty_sketch(precision), {0}}};

    for (int steps = 0; steps < 24 && input.size > 0; steps++) {
        const uint64_t code = take_number(&input, 1);

        step(&models[code % 2], &models[1 - code % 2], code / 2 % 8, &input);
    }
    REQUIRE(hlg_sketch_equal(models[0].sketch, models[1].sketch) ==
            (memcmp(models[0].registers, models[1].registers, REGISTER_COUNT) == 0));
    hlg_sketch_free(models[0].sketch);
    hlg_sketch_free(models[1].sketch);
    return 0;
}
