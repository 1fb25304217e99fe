#include "audit/explain/replay.h"

#include <hllguard/murmur.h>

#include <math.h>
#include <sodium.h>

enum {
    /* With 2^14 registers, the sum just fits. A rank above this weighs as this does, which
     * overstates a chance by less than 2^-49. */
    WEIGHT_BITS = 49,
    LOOK_AHEAD = 16 /* rows whose slots in the set are fetched early */
};

static uint64_t weight_of(unsigned rank)
{
    return UINT64_C(1) << (rank < WEIGHT_BITS ? WEIGHT_BITS - rank : 0);
}

bool replay_open(struct replay *replay, bool follows_sources, bool is_keyed)
{
    *replay = (struct replay){.rows_per_checkpoint = 1,
                              .next_checkpoint = 1,
                              .follows_sources = follows_sources,
                              .weight = HLG_REDIS_REGISTERS * weight_of(0)};
    set_open(&replay->seen, NULL);
    randombytes_buf(replay->key, sizeof replay->key);
    return hlg_sketch_new(&replay->public, HLG_REDIS_PRECISION) == HLG_OK &&
           hlg_sketch_new(&replay->fresh, HLG_REDIS_PRECISION) == HLG_OK &&
           (!is_keyed || hlg_sketch_new(&replay->unkeyed, HLG_REDIS_PRECISION) == HLG_OK);
}

void replay_close(struct replay *replay)
{
    hlg_sketch_free(replay->public);
    hlg_sketch_free(replay->fresh);
    hlg_sketch_free(replay->unkeyed);
    set_close(&replay->seen);
    sources_free(&replay->sources);
}

static uint64_t fresh_hash(const struct replay *replay, hlg_bytes bytes)
{
    uint8_t hash[crypto_shorthash_siphash24_BYTES];

    crypto_shorthash_siphash24(hash, bytes.data, bytes.size, replay->key);
    return hlg_load(hash, sizeof hash);
}

struct hashed_row replay_hash(const struct replay *replay, hlg_bytes element, hlg_bytes identity)
{
    struct hashed_row row = {hlg_murmur64a(element.data, element.size, HLG_REDIS_SEED)};

    if (replay->follows_sources)
        row.print = fingerprint_of(replay->key, element);
    row.fresh_hash = replay->follows_sources && identity.data == element.data
                         ? row.print.low
                         : fresh_hash(replay, identity);
    return row;
}

static uint64_t count_of(const hlg_sketch *sketch)
{
    uint64_t count;

    return hlg_sketch_count(sketch, &count) == HLG_OK ? count : UINT64_MAX;
}

struct checkpoint replay_counts(const struct replay *replay)
{
    return (struct checkpoint){replay->rows, count_of(replay->public), count_of(replay->fresh)};
}

static void add_checkpoint(struct replay *replay)
{
    replay->checkpoints[replay->checkpoint_count++] = replay_counts(replay);
    if (replay->checkpoint_count == CHECKPOINTS_MAX) {
        replay->checkpoint_count /= 2;
        replay->rows_per_checkpoint *= 2;
        for (size_t i = 0; i < replay->checkpoint_count; i++)
            replay->checkpoints[i] = replay->checkpoints[2 * i + 1];
    }
    replay->next_checkpoint += replay->rows_per_checkpoint;
}

/* Only an element's first appearance is evidence, since a repeat can raise nothing. */
static bool credit(struct replay *replay, uint64_t hash, hlg_bytes name)
{
    const unsigned rank = hlg_hash_rank(hash, HLG_REDIS_PRECISION);
    const unsigned held =
        hlg_sketch_registers(replay->public)[hlg_hash_index(hash, HLG_REDIS_PRECISION)];
    struct source *source = sources_find(&replay->sources, fresh_hash(replay, name), name);

    if (source == NULL)
        return false;
    if (source->elements++ == 0)
        source->first_row = replay->rows;
    source->last_row = replay->rows;
    source->rank_sum += rank;
    source->expected_raises += ldexp((double)replay->weight, -WEIGHT_BITS - HLG_REDIS_PRECISION);
    if (rank > held) {
        source->raises++;
        replay->weight -= weight_of(held) - weight_of(rank);
    }
    return true;
}

bool replay_add(struct replay *replay, const struct hashed_row *hashed, size_t count,
                const struct list *sources)
{
    for (size_t i = 0; i < count; i++) {
        replay->rows++;
        if (replay->follows_sources) {
            if (i + LOOK_AHEAD < count)
                set_prefetch(&replay->seen, hashed[i + LOOK_AHEAD].print);
            if (set_insert(&replay->seen, hashed[i].print)
                    ? !credit(replay, hashed[i].public_hash, list_at(sources, i))
                    : replay->seen.out_of_memory)
                return false;
        }
        hlg_sketch_add_hash(replay->public, hashed[i].public_hash);
        hlg_sketch_add_hash(replay->fresh, hashed[i].fresh_hash);
        if (replay->unkeyed != NULL)
            hlg_sketch_add_hash(replay->unkeyed, hashed[i].unkeyed_hash);
        if (replay->rows == replay->next_checkpoint)
            add_checkpoint(replay);
    }
    return true;
}
