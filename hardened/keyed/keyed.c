#include "core/kernels.h"
#include "core/registers.h"
#include "hardened/keyed/secrets.h"

#include <hllguard/murmur.h>
#include <hllguard/overlap.h>

#include <stdlib.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum {
    BATCH = 128
};

hlg_status hlg_keyed_new(hlg_keyed **keyed, const hlg_scope *scope)
{
    *keyed = NULL;

    hlg_keyed *made = malloc(sizeof *made);
    if (made == NULL)
        return HLG_ERR_MEMORY;

    hlg_status status = hlg_sketch_new(&made->sketch, HLG_REDIS_PRECISION);
    if (status != HLG_OK) {
        free(made);
        return status;
    }
    made->scope = scope;
    *keyed = made;
    return HLG_OK;
}

void hlg_keyed_free(hlg_keyed *keyed)
{
    if (keyed != NULL)
        hlg_sketch_free(keyed->sketch);
    free(keyed);
}

/* Redis's hash of the token that spells `tag` in hex. With SSE2 the token stays in a register. */
static uint64_t hash_of_token(const uint8_t tag[TAG_SIZE])
{
    uint8_t token[HLG_TOKEN_LENGTH];

#if defined(__SSE2__)
    const __m128i bytes = _mm_loadl_epi64((const void *)tag);
    const __m128i digits =
        _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi16(bytes, 4), bytes), _mm_set1_epi8(15));
    const __m128i letters =
        _mm_and_si128(_mm_cmpgt_epi8(digits, _mm_set1_epi8(9)), _mm_set1_epi8('a' - '0' - 10));

    _mm_storeu_si128((void *)token,
                     _mm_add_epi8(_mm_or_si128(digits, _mm_set1_epi8('0')), letters));
#else
    hlg_scalar_kernels.hex(token, tag, TAG_SIZE);
#endif
    return hlg_murmur64a(token, sizeof token, HLG_REDIS_SEED);
}

hlg_status hlg_keyed_add(hlg_keyed *keyed, const void *element, size_t size)
{
    uint8_t tag[TAG_SIZE];
    const hlg_status status = hlg_tag(keyed->scope, element, size, tag);

    if (status == HLG_OK)
        hlg_raise(keyed->sketch->registers, HLG_REDIS_PRECISION, hash_of_token(tag));
    return status;
}

void hlg_keyed_add_verbatim(hlg_keyed *keyed, const void *element, size_t size)
{
    char token[HLG_TOKEN_LENGTH + 1];

    hlg_token_verbatim(keyed->scope, element, size, token);
    hlg_sketch_add(keyed->sketch, token, HLG_TOKEN_LENGTH);
}

/* Stops at the first element that fails, and returns its status. `done` is the number of tags. */
static hlg_status make_tags(const hlg_scope *scope, const hlg_bytes *elements, size_t count,
                            uint8_t *tags, size_t *done)
{
    hlg_status status = HLG_OK;
    size_t i = 0;

    /* The usual case has a loop of its own, so that the CPU can overlap the SipHashes. */
    if (scope->prf == HLG_PRF_SIPHASH24 && scope->canon == HLG_CANON_NONE)
        for (; i < count && elements[i].size > 0; i++)
            crypto_shorthash_siphash24(tags + i * TAG_SIZE, elements[i].data, elements[i].size,
                                       scope->token_key);
    while (i < count && (status = hlg_tag(scope, elements[i].data, elements[i].size,
                                          tags + i * TAG_SIZE)) == HLG_OK)
        i++;
    *done = i;
    return status;
}

hlg_status hlg_keyed_add_many(hlg_keyed *keyed, const hlg_bytes *elements, size_t count,
                              size_t *added)
{
    uint8_t tags[BATCH * TAG_SIZE], tokens[BATCH * HLG_TOKEN_LENGTH];
    hlg_bytes views[BATCH];
    hlg_status status = HLG_OK;
    size_t done;

    for (size_t i = 0; i < BATCH && i < count; i++)
        views[i] = (hlg_bytes){tokens + i * HLG_TOKEN_LENGTH, HLG_TOKEN_LENGTH};
    for (*added = 0; *added < count && status == HLG_OK; *added += done) {
        status = make_tags(keyed->scope, elements + *added,
                           count - *added < BATCH ? count - *added : BATCH, tags, &done);
        hlg_kernels()->hex(tokens, tags, done * TAG_SIZE);
        hlg_sketch_add_many(keyed->sketch, views, done);
    }
    return status;
}

static bool share_a_key(const hlg_keyed *first, const hlg_keyed *second)
{
    return memcmp(first->scope->id, second->scope->id, KEY_ID_SIZE) == 0;
}

hlg_status hlg_keyed_merge(hlg_keyed *into, const hlg_keyed *from)
{
    if (!share_a_key(into, from))
        return HLG_ERR_KEY_MISMATCH;
    return hlg_sketch_merge(into->sketch, from->sketch);
}

hlg_status hlg_keyed_intersect(const hlg_keyed *first, const hlg_keyed *second,
                               hlg_overlap_method method, double deviations, hlg_overlap *overlap)
{
    if (!share_a_key(first, second))
        return HLG_ERR_KEY_MISMATCH;
    return hlg_sketch_intersect(first->sketch, second->sketch, method, deviations, overlap);
}

hlg_status hlg_keyed_count(const hlg_keyed *keyed, uint64_t *count)
{
    return hlg_sketch_count(keyed->sketch, count);
}

void hlg_keyed_histogram(const hlg_keyed *keyed, hlg_histogram *histogram)
{
    hlg_sketch_histogram(keyed->sketch, histogram);
}

hlg_status hlg_keyed_export(const hlg_keyed *keyed, hlg_encoding encoding, void *value,
                            size_t capacity, size_t *size)
{
    return hlg_sketch_encode(keyed->sketch, encoding, value, capacity, size);
}

hlg_status hlg_keyed_import(hlg_keyed *keyed, const void *value, size_t size)
{
    return hlg_sketch_merge_value(keyed->sketch, value, size);
}
