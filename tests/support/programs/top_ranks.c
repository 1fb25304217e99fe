/*
 * top_ranks MARK: reads lines of a token, a tab and an element. Prints the elements that hold the
 * top rank of a register in the life that has that mark.
 */
#include <hllguard/murmur.h>
#include <hllguard/sketch.h>

#include "hardened/policy/keyring.h"

#include <stdlib.h>

enum {
    REGISTERS = 1 << HLG_REDIS_PRECISION
};

int main(int argc, char **argv)
{
    static struct {
        int rank;
        char element[32];
    } best[REGISTERS], next;
    char token[TOKEN_MAX];

    if (argc != 2)
        return 2;
    mark_write((unsigned)strtoul(argv[1], NULL, 16), (uint8_t *)token);
    while (scanf("%16s %31s", token + MARK_SIZE, next.element) == 2) {
        const uint64_t hash = hlg_murmur64a(token, TOKEN_MAX - 1, HLG_REDIS_SEED);

        next.rank = __builtin_ffsll((long long)(hash >> HLG_REDIS_PRECISION));
        if (next.rank > best[hash % REGISTERS].rank)
            best[hash % REGISTERS] = next;
    }
    for (size_t i = 0; i < REGISTERS; i++)
        if (best[i].rank > 0)
            puts(best[i].element);
    return 0;
}
