#include "fuzz/kit/oracle.h"

static void check_info(const uint8_t *value, size_t size, hlg_verdict verdict, uint64_t count)
{
    hlg_value_info info;

    hlg_value_inspect(value, size, &info);
    REQUIRE(hlg_format_name(info.format) != NULL && hlg_reason_text(info.reason) != NULL);
    REQUIRE((info.verdict == HLG_VERDICT_VALID) == (info.reason == HLG_REASON_NONE));
    REQUIRE(info.offset <= size);
    if (info.reason == HLG_REASON_FORGED_CACHE)
        REQUIRE(verdict <= HLG_VERDICT_IRREGULAR && value[15] < 0x80 &&
                hlg_load(value + 8, 8) != count);
    else
        REQUIRE(info.verdict == verdict);
}

static void check_accepted(hlg_bytes value, const uint8_t *registers, uint64_t expected,
                           hlg_sketch *sketch)
{
    const hlg_status status = expected == UINT64_MAX ? HLG_ERR_SATURATED : HLG_OK;
    const uint8_t *held = hlg_sketch_registers(sketch);
    const uint8_t first = held[0] > registers[0] ? held[0] : registers[0];
    uint64_t count = UINT64_MAX;

    REQUIRE(hlg_value_count(value.data, value.size, &count) == status && count == expected);
    REQUIRE(hlg_value_count_union((hlg_bytes[]){value, value}, 2, &count) == status &&
            count == expected);
    REQUIRE(hlg_sketch_merge_value(sketch, value.data, value.size) == HLG_OK);
    REQUIRE(held[0] == first && memcmp(held + 1, registers + 1, REGISTER_COUNT - 1) == 0);
    REQUIRE(hlg_sketch_decode(sketch, value.data, value.size) == HLG_OK);
    REQUIRE(memcmp(held, registers, REGISTER_COUNT) == 0);
}

static void check_refused(hlg_bytes value, hlg_sketch *sketch)
{
    static const uint8_t before[REGISTER_COUNT] = {2};
    uint64_t count = 7;

    REQUIRE(hlg_value_count(value.data, value.size, &count) == HLG_ERR_VALUE);
    REQUIRE(hlg_value_count_union(&value, 1, &count) == HLG_ERR_VALUE && count == 7);
    REQUIRE(hlg_sketch_merge_value(sketch, value.data, value.size) == HLG_ERR_VALUE);
    REQUIRE(hlg_sketch_decode(sketch, value.data, value.size) == HLG_ERR_VALUE);
    REQUIRE(memcmp(hlg_sketch_registers(sketch), before, REGISTER_COUNT) == 0);
}

void check_value(const uint8_t *value, size_t size)
{
    uint8_t registers[REGISTER_COUNT];
    const hlg_verdict verdict = reference_decode(value, size, registers);
    const bool accepted = verdict <= HLG_VERDICT_IRREGULAR;
    const uint64_t count = accepted ? reference_count(registers, HLG_REDIS_PRECISION) : 0;
    hlg_sketch *sketch = empty_sketch(HLG_REDIS_PRECISION);

    hlg_sketch_add_hash(sketch, 2 << HLG_REDIS_PRECISION); /* rank 2 in register 0 */
    check_info(value, size, verdict, count);
    if (accepted)
        check_accepted((hlg_bytes){value, size}, registers, count, sketch);
    else
        check_refused((hlg_bytes){value, size}, sketch);
    hlg_sketch_free(sketch);
}

void check_body(struct fault (*decode)(const uint8_t *, size_t, uint8_t *), uint8_t tag,
                const uint8_t *value, size_t size)
{
    const size_t header = tag <= 1 ? REDIS_HEADER : ASCII_HEADER;
    const uint8_t start[8] = {'H', 'Y', 'L', 'L', tag};
    uint8_t expected[REGISTER_COUNT], registers[REGISTER_COUNT];

    if (size < header)
        return;

    uint8_t *whole = exact_block(size, value, size);
    memcpy(whole, start, header < sizeof start ? header : sizeof start);

    const struct fault fault = decode(whole + header, size - header, registers);
    const hlg_verdict verdict = reference_decode(whole, size, expected);
    REQUIRE(hlg_reason_verdict(fault.reason) == verdict && fault.offset <= size - header);
    REQUIRE(verdict == HLG_VERDICT_INVALID || memcmp(registers, expected, REGISTER_COUNT) == 0);
    free(whole);
}
