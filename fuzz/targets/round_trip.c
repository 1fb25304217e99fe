/* Whatever decodes is written in each encoding as a regular value with the same registers. */
#include "fuzz/kit/reference.h"

static void check_encoding(const hlg_sketch *sketch, hlg_encoding encoding, bool possible)
{
    uint8_t value[HLG_ENCODED_MAX], registers[REGISTER_COUNT];
    size_t size, again;
    const hlg_status status = hlg_sketch_encode(sketch, encoding, value, sizeof value, &size);

    if (encoding == HLG_ENCODING_ASCII && !possible) {
        REQUIRE(status == HLG_ERR_UNREPRESENTABLE);
        return;
    }
    REQUIRE(status == HLG_OK && (value[4] > 1) == (encoding == HLG_ENCODING_ASCII));
    REQUIRE(reference_decode(value, size, registers) ==
            (possible ? HLG_VERDICT_VALID : HLG_VERDICT_IRREGULAR));
    REQUIRE(memcmp(registers, hlg_sketch_registers(sketch), REGISTER_COUNT) == 0);
    REQUIRE(value[4] != 1 || size <= 3000);
    REQUIRE(hlg_sketch_encode(sketch, encoding, value, size - 1, &again) == HLG_ERR_BUFFER);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hlg_sketch *sketch = empty_sketch(HLG_REDIS_PRECISION);

    if (hlg_sketch_decode(sketch, data, size) == HLG_OK) {
        hlg_histogram histogram;
        bool possible = true;

        hlg_sketch_histogram(sketch, &histogram);
        for (size_t rank = 52; rank < HLG_RANKS; rank++)
            possible &= histogram.ranks[rank] == 0;
        check_encoding(sketch, HLG_ENCODING_REDIS, possible);
        check_encoding(sketch, HLG_ENCODING_ASCII, possible);
    }
    hlg_sketch_free(sketch);
    return 0;
}
