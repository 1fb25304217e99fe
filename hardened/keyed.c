#include "core/kernels.h"
#include "hardened/secrets.h"

#include <hllguard/overlap.h>

#include <stdlib.h>
#include <string.h>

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

hlg_status hlg_keyed_add(hlg_keyed *keyed, const void *element, size_t size)
{
    char token[HLG_TOKEN_LENGTH + 1];
    hlg_status status = hlg_token(keyed->scope, element, size, token);

    if (status == HLG_OK)
        hlg_sketch_add(keyed->sketch, token, HLG_TOKEN_LENGTH);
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
        status = hlg_tags(keyed->scope, elements + *added,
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
