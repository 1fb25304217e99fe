/* What every fuzz target needs. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <hllguard/hllguard.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTER_COUNT = HLG_REDIS_REGISTERS
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : violated(#condition, __FILE__, __LINE__))

static inline _Noreturn void violated(const char *condition, const char *file, int line)
{
    dprintf(2, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

/* Reads an input from the front. Past its end there are zeros. */
struct input {
    const uint8_t *data;
    size_t size;
};

static inline hlg_bytes take_bytes(struct input *input, size_t most)
{
    const hlg_bytes taken = {input->data, most < input->size ? most : input->size};

    input->data += taken.size;
    input->size -= taken.size;
    return taken;
}

static inline uint64_t take_number(struct input *input, size_t bytes)
{
    const hlg_bytes taken = take_bytes(input, bytes);

    return hlg_load(taken.data, taken.size);
}

/* A zeroed block of exactly `size` bytes, so that a sanitizer sees any access past its end. */
static inline uint8_t *exact_block(size_t size, const void *start, size_t start_size)
{
    uint8_t *block = calloc(size > 0 ? size : 1, 1);

    REQUIRE(block != NULL);
    return memcpy(block, start, start_size < size ? start_size : size);
}

/* The input up to its first NUL. The caller frees it. */
static inline char *as_string(const uint8_t *data, size_t size)
{
    size = strnlen((const char *)data, size);
    return (char *)exact_block(size + 1, data, size);
}

static inline hlg_sketch *empty_sketch(unsigned precision)
{
    hlg_sketch *sketch;

    REQUIRE(hlg_sketch_new(&sketch, precision) == HLG_OK);
    return sketch;
}

/* The scope of the keyed file's seeds and target: a master key of zeros. */
static inline hlg_scope *fuzzing_scope(void)
{
    static const uint8_t master[HLG_KEY_BYTES];
    hlg_key *key;
    hlg_scope *scope;

    REQUIRE(hlg_key_import(&key, HLG_PRF_SIPHASH24, master) == HLG_OK);
    REQUIRE(hlg_scope_new(&scope, key, HLG_CANON_NONE, "fuzz") == HLG_OK);
    hlg_key_free(key);
    return scope;
}

#endif
