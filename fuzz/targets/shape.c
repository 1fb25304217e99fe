/* A shape that parses has distinct candidates, and its quick hashes are those of their bytes. */
#include "attack/shapes/shape.h"
#include "common/util/random.h"
#include "fuzz/fuzz.h"

static void check_from(const struct shape *shape, uint64_t index)
{
    struct cursor cursor = {.shape = shape}, other = {.shape = shape};
    const hlg_bytes first = cursor_at(&other, 0);
    uint64_t hashes[8];
    const size_t most = shape->size - index < 8 ? (size_t)(shape->size - index) : 8;
    const size_t count = shape_murmur(shape, index, most, HLG_REDIS_SEED, hashes);

    REQUIRE(count >= 1 && count <= most);
    for (size_t i = 0; i < count; i++) {
        const hlg_bytes candidate = cursor_at(&cursor, index + i);
        uint8_t form[SHAPE_LENGTH_MAX];
        size_t size;

        REQUIRE(hashes[i] == hlg_murmur64a(candidate.data, candidate.size, HLG_REDIS_SEED));
        REQUIRE((index + i == 0) == (candidate.size == first.size &&
                                     memcmp(candidate.data, first.data, first.size) == 0));
        REQUIRE(shape->binary || memchr(candidate.data, '\n', candidate.size) == NULL);
        REQUIRE(hlg_canonical(shape->canon, candidate.data, candidate.size, form, sizeof form,
                              &size) == HLG_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct shape shape;
    char *text = as_string(data, size);
    uint64_t random = hlg_murmur64a(data, size, 0);

    if (shape_parse(&shape, text, &(struct problem){0})) {
        REQUIRE(shape.size > 0 && shape.size <= SHAPE_SIZE_MAX);
        shape_seed(&shape, random_next(&random));
        check_from(&shape, 0);
        check_from(&shape, random_next(&random) % shape.size);
        check_from(&shape, shape.size - 1);
    }
    free(text);
    return 0;
}
