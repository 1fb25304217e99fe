/*
 * Redis's sparse body: runs that cover the 16,384 registers exactly.
 *
 *     ZERO   00nnnnnn            n + 1 empty registers, 1 to 64
 *     XZERO  01nnnnnn nnnnnnnn   n + 1 empty registers, 1 to 16,384; high bits first
 *     VAL    1vvvvvnn            n + 1 registers, 1 to 4, of rank v + 1, 1 to 32
 *
 * The comments that start with @ are for `make prove`. Fields are taken with / and %, which the
 * prover follows where it loses shifts and masks.
 */
#include "core/codecs.h"

enum {
    XZERO = 0x40,
    VAL = 0x80,
    ZERO_RUN_MAX = 64,
    VAL_RUN_MAX = 4,
    VAL_RANK_MAX = 32
};

/*@ requires \valid_read(body + (0 .. size - 1)) && \valid(registers + (0 .. REGISTERS - 1));
    assigns registers[0 .. REGISTERS - 1]; */
struct fault hlg_sparse_decode(const uint8_t *body, size_t size, uint8_t *registers)
{
    struct fault irregular = {HLG_REASON_NONE, 0};
    size_t filled = 0;
    size_t next = 0;
    bool after_zeros = false;

    hlg_empty(registers);
    /*@ loop invariant next <= size && filled <= REGISTERS;
        loop assigns next, filled, irregular, after_zeros, registers[0 .. REGISTERS - 1];
        loop variant size - next; */
    while (next < size) {
        const size_t at = next++;
        const size_t opcode = body[at];
        hlg_reason oddity = HLG_REASON_NONE;
        size_t rank = 0;
        size_t run = opcode % 64 + 1;

        if (opcode >= VAL) {
            rank = opcode / 4 % 32 + 1;
            run = opcode % 4 + 1;
        } else if (opcode >= XZERO && next == size) {
            /* Servers read their string's terminator as the missing byte. */
            run = opcode % 64 * 256 + 1;
            oddity = HLG_REASON_HALF_OPCODE;
        } else if (opcode >= XZERO) {
            run = opcode % 64 * 256 + body[next++] + 1;
            if (run <= ZERO_RUN_MAX)
                oddity = HLG_REASON_SPLIT_ZERO_RUN;
        }
        /* Bound before adding, for every opcode: zero runs can overflow too. */
        if (run > REGISTERS - filled)
            return (struct fault){HLG_REASON_RUNS_LONG, at};

        /* Servers do write split VAL runs, but never two zero runs in a row. */
        if (rank == 0 && after_zeros && oddity == HLG_REASON_NONE)
            oddity = HLG_REASON_SPLIT_ZERO_RUN;
        if (irregular.reason == HLG_REASON_NONE && oddity != HLG_REASON_NONE)
            irregular = (struct fault){oddity, at};
        after_zeros = rank == 0;

        /*@ loop invariant i <= run;
            loop assigns i, registers[0 .. REGISTERS - 1];
            loop variant run - i; */
        for (size_t i = 0; rank > 0 && i < run; i++)
            registers[filled + i] = (uint8_t)rank;
        filled += run;
    }
    if (filled < REGISTERS)
        return (struct fault){HLG_REASON_RUNS_SHORT, size};
    return irregular;
}

size_t hlg_sparse_encode(const uint8_t *registers, uint8_t *body)
{
    size_t size = 0;

    for (size_t i = 0, run; i < REGISTERS; i += run) {
        const size_t rank = registers[i];
        const size_t longest = rank > 0 ? VAL_RUN_MAX : REGISTERS;

        for (run = 1; run < longest && i + run < REGISTERS && registers[i + run] == rank;)
            run++;
        if (rank > VAL_RANK_MAX || size + (run > ZERO_RUN_MAX ? 2 : 1) > SPARSE_BODY_LIMIT)
            return SIZE_MAX;
        if (rank > 0) {
            body[size++] = (uint8_t)(VAL + (rank - 1) * 4 + (run - 1));
        } else if (run > ZERO_RUN_MAX) {
            body[size++] = (uint8_t)(XZERO + (run - 1) / 256);
            body[size++] = (uint8_t)((run - 1) % 256);
        } else {
            body[size++] = (uint8_t)(run - 1);
        }
    }
    return size;
}
