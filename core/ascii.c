/*
 * OxiMem's ASCII bodies, as we read its description (docs/formats.md).
 *
 *     dense    '0' + rank, for each register
 *     sparse   index * 64 + rank in four base64url digits, high digit first, for each register
 *              that is not empty, in index order
 *
 * The comments that start with @ are for `make prove`.
 */
#include "core/codecs.h"
#include "core/kernels.h"

enum {
    ENTRY_SIZE = 4,
    NOT_A_DIGIT = 64
};

/*@ assigns \nothing;
    ensures \result <= NOT_A_DIGIT; */
static size_t digit_value(uint8_t character)
{
    if (character >= 'A' && character <= 'Z')
        return (size_t)character - 'A';
    if (character >= 'a' && character <= 'z')
        return (size_t)character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return (size_t)character - '0' + 52;
    if (character == '-')
        return 62;
    return character == '_' ? 63 : NOT_A_DIGIT;
}

/*@ requires \valid_read(body + (0 .. size - 1)) && \valid(registers + (0 .. REGISTERS - 1));
    assigns registers[0 .. REGISTERS - 1]; */
struct fault hlg_ascii_dense_decode(const uint8_t *body, size_t size, uint8_t *registers)
{
    if (size != REGISTERS)
        return (struct fault){HLG_REASON_LENGTH, size < REGISTERS ? size : REGISTERS};
    /*@ loop invariant i <= REGISTERS;
        loop assigns i, registers[0 .. REGISTERS - 1];
        loop variant REGISTERS - i; */
    for (size_t i = 0; i < REGISTERS; i++) {
        if (body[i] < '0' || body[i] > '0' + TOP_RANK)
            return (struct fault){HLG_REASON_RANK_RANGE, i};
        registers[i] = (uint8_t)(body[i] - '0');
    }
    return (struct fault){HLG_REASON_NONE, 0};
}

/*@ requires \valid_read(body + (0 .. size - 1)) && \valid(registers + (0 .. REGISTERS - 1));
    assigns registers[0 .. REGISTERS - 1]; */
struct fault hlg_ascii_sparse_decode(const uint8_t *body, size_t size, uint8_t *registers)
{
    size_t lowest_free = 0;

    if (size % ENTRY_SIZE != 0)
        return (struct fault){HLG_REASON_LENGTH, size};
    hlg_empty(registers);
    /*@ loop invariant at <= size && at % ENTRY_SIZE == 0;
        loop assigns at, lowest_free, registers[0 .. REGISTERS - 1];
        loop variant size - at; */
    for (size_t at = 0; at < size; at += ENTRY_SIZE) {
        size_t digits[ENTRY_SIZE];

        /*@ loop invariant i <= ENTRY_SIZE;
            loop invariant \forall integer k; 0 <= k < i ==> digits[k] < NOT_A_DIGIT;
            loop assigns i, digits[0 .. ENTRY_SIZE - 1];
            loop variant ENTRY_SIZE - i; */
        for (size_t i = 0; i < ENTRY_SIZE; i++) {
            digits[i] = digit_value(body[at + i]);
            if (digits[i] == NOT_A_DIGIT)
                return (struct fault){HLG_REASON_CHARACTER, at + i};
        }
        const size_t index = (digits[0] * 64 + digits[1]) * 64 + digits[2];
        const size_t rank = digits[3];

        if (index >= REGISTERS)
            return (struct fault){HLG_REASON_INDEX_RANGE, at};
        if (index < lowest_free)
            return (struct fault){HLG_REASON_INDEX_ORDER, at};
        if (rank == 0 || rank > TOP_RANK)
            return (struct fault){HLG_REASON_RANK_RANGE, at + ENTRY_SIZE - 1};
        registers[index] = (uint8_t)rank;
        lowest_free = index + 1;
    }
    if (size / ENTRY_SIZE > ASCII_ENTRY_LIMIT)
        return (struct fault){HLG_REASON_SPARSE_TOO_LONG, (size_t)ASCII_ENTRY_LIMIT * ENTRY_SIZE};
    return (struct fault){HLG_REASON_NONE, 0};
}

bool hlg_ascii_dense_fold(const uint8_t *body, size_t size, uint8_t *registers, bool keep)
{
    if (size != REGISTERS)
        return false;

    const struct extremes seen = hlg_kernels()->survey(NOTHING_SEEN, body, REGISTERS);
    if (seen.low < '0' || seen.high > '0' + TOP_RANK)
        return false;
    if (!keep)
        hlg_empty(registers);
    hlg_kernels()->fold(registers, body, REGISTERS, '0');
    return true;
}

size_t hlg_ascii_dense_encode(const uint8_t *registers, uint8_t *body)
{
    for (size_t i = 0; i < REGISTERS; i++)
        body[i] = (uint8_t)('0' + registers[i]);
    return REGISTERS;
}

size_t hlg_ascii_sparse_encode(const uint8_t *registers, uint8_t *body)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    size_t size = 0;

    for (size_t i = 0; i < REGISTERS; i++) {
        if (registers[i] == 0)
            continue;
        if (size / ENTRY_SIZE == ASCII_ENTRY_LIMIT)
            return SIZE_MAX;
        body[size++] = digits[i / 4096];
        body[size++] = digits[i / 64 % 64];
        body[size++] = digits[i % 64];
        body[size++] = digits[registers[i]];
    }
    return size;
}
