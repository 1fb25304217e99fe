/* The target for someone else's decoder. It judges as `hllguard conform` does. */
#include "fuzz/decoder.h"
#include "fuzz/kit/reference.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t expected[REGISTER_COUNT];
    /* AFL++ hands over a larger buffer, in which a read past the end would go unseen. */
    uint8_t *value = exact_block(size, data, size);
    uint8_t *registers = exact_block(REGISTER_COUNT, data, 0);
    uint64_t count = 0;
    const unsigned answer = decoder_decode(value, size, registers, &count);
    const hlg_verdict verdict = reference_decode(data, size, expected);
    const unsigned kind = size < 5                           ? decoder_reads
                          : data[4] == 'd' || data[4] == 's' ? READS_ASCII
                          : data[4] <= 1                     ? READS_REDIS
                                                             : decoder_reads;
    const bool is_its_kind = (kind & decoder_reads) != 0;
    const bool accepts_invalid = verdict >= HLG_VERDICT_INVALID && answer != REFUSED;

    REQUIRE((decoder_reads & (READS_REDIS | READS_ASCII)) != 0);
    REQUIRE(!(is_its_kind && accepts_invalid));
    if (is_its_kind && verdict == HLG_VERDICT_VALID) {
        const uint64_t right =
            answer == GAVE_REGISTERS ? UINT64_MAX : reference_count(expected, HLG_REDIS_PRECISION);
        const uint64_t gap = count > right ? count - right : right - count;
        const bool refuses_valid = right != UINT64_MAX && answer == REFUSED;
        const bool miscounts = right != UINT64_MAX && gap > right / 1000000000000;
        const bool misreads_registers =
            answer & GAVE_REGISTERS && memcmp(registers, expected, REGISTER_COUNT) != 0;

        REQUIRE(!refuses_valid);
        REQUIRE(!miscounts);
        REQUIRE(!misreads_registers);
    }
    free(value);
    free(registers);
    return 0;
}
