/* The table of shapes, and what works on the runs of any of them. */
#include "attack/shapes/shape.h"
#include "common/util/number.h"
#include "common/util/random.h"

#include <hllguard/murmur.h>

#include <string.h>

const struct shape_kind *const shape_kinds[SHAPE_KINDS] = {SHAPE_TABLE(ROW_ADDRESS)};

bool shape_parse(struct shape *shape, const char *text, struct problem *problem)
{
    const size_t size = strcspn(text, ":");
    const char *fault = "no shape has that name; --help lists them";

    memset(shape, 0, sizeof *shape);
    for (size_t i = 0; i < SHAPE_KINDS; i++)
        if (strcspn(shape_kinds[i]->syntax, ":") == size &&
            memcmp(shape_kinds[i]->syntax, text, size) == 0)
            fault = shape_kinds[i]->parse(shape, text + size + (text[size] == ':'));
    return fault == NULL || bad_input(problem, "bad shape \"%.200s\": %s", text, fault);
}

void shape_from_list(struct shape *shape, const struct list *list)
{
    memset(shape, 0, sizeof *shape);
    shape->list = list;
    shape->size = list_count(list);
}

/* The numbering wraps around, so a run must stop at the shape's last identifier. */
static void start_run(const struct shape *shape, uint64_t index, struct run *run)
{
    const uint64_t position = (index + shape->origin) % shape->size;

    shape->start_run(shape, position, run);
    run->count = (size_t)smaller(run->count, shape->size - position);
}

static void set_window(struct run *run, uint32_t ending)
{
    for (size_t i = 0; i < run->width; i++)
        run->text[run->window + i] = (uint8_t)(ending >> 8 * i);
}

hlg_bytes cursor_at(struct cursor *cursor, uint64_t index)
{
    struct run *run = &cursor->run;

    if (cursor->shape->list != NULL)
        return list_at(cursor->shape->list, (size_t)index);
    if (index - cursor->start >= run->count) {
        start_run(cursor->shape, index, run);
        cursor->start = index;
    }
    set_window(run, run->endings[index - cursor->start]);
    return (hlg_bytes){run->text, run->size};
}

static uint64_t word_at(const struct run *run, size_t at)
{
    return hlg_load(run->text + at, run->size - at < 8 ? run->size - at : 8);
}

/* Takes one word of the text into the state of every candidate. `shift` moves the window to its
 * place in the word: left, or right for the part that spills over from the word before. */
static inline void absorb_window(uint64_t *states, const struct run *run, uint64_t word, int shift,
                                 bool is_block)
{
    for (size_t i = 0; i < run->count; i++) {
        uint64_t ending = run->endings[i];
        uint64_t whole = word | (shift >= 0 ? ending << shift : ending >> -shift);

        states[i] = hlg_murmur_absorb(states[i], is_block ? hlg_murmur_mix(whole) : whole);
    }
}

/* The commonest cases, in one pass: the window lies within the word at `at`. */
static void hash_narrow_run(const struct run *run, size_t at, uint64_t state, uint64_t *hashes)
{
    const unsigned shift = 8 * (unsigned)(run->window - at);
    const uint32_t *endings = run->endings;
    const size_t count = run->count;
    const uint64_t word = word_at(run, at);
    uint64_t suffix[SHAPE_LENGTH_MAX / 8];
    size_t words = 0;

    if (run->size - at < 8) {
        for (size_t i = 0; i < count; i++)
            hashes[i] =
                hlg_murmur_finish(hlg_murmur_absorb(state ^ word, (uint64_t)endings[i] << shift));
        return;
    }
    for (size_t next = at + 8; next < run->size; next += 8)
        suffix[words++] =
            run->size - next < 8 ? word_at(run, next) : hlg_murmur_mix(word_at(run, next));

    /* The first multiply of hlg_murmur_mix is linear, so it can do the shift as well. */
    const uint64_t base = word * HLG_MURMUR_MULTIPLIER, step = HLG_MURMUR_MULTIPLIER << shift;

#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const uint64_t block = base + endings[i] * step;
        uint64_t hash = hlg_murmur_absorb(state, (block ^ block >> 47) * HLG_MURMUR_MULTIPLIER);

        for (size_t next = 0; next < words; next++)
            hash = hlg_murmur_absorb(hash, suffix[next]);
        hashes[i] = hlg_murmur_finish(hash);
    }
}

static void hash_run(struct run *run, uint64_t seed, uint64_t *hashes)
{
    uint64_t state = hlg_murmur_start(seed, run->size);
    size_t at = 0;

    set_window(run, 0);
    for (; at + 8 <= run->window; at += 8)
        state = hlg_murmur_absorb(state, hlg_murmur_mix(hlg_load(run->text + at, 8)));
    if (run->window + run->width <= at + 8) {
        hash_narrow_run(run, at, state, hashes);
        return;
    }
    for (size_t i = 0; i < run->count; i++)
        hashes[i] = state;
    for (; at < run->size; at += 8) {
        const bool is_block = run->size - at >= 8;
        uint64_t word = word_at(run, at);

        if (at < run->window + run->width) {
            absorb_window(hashes, run, word, 8 * ((int)run->window - (int)at), is_block);
            continue;
        }
        word = is_block ? hlg_murmur_mix(word) : word;
        for (size_t i = 0; i < run->count; i++)
            hashes[i] = hlg_murmur_absorb(hashes[i], word);
    }
    for (size_t i = 0; i < run->count; i++)
        hashes[i] = hlg_murmur_finish(hashes[i]);
}

size_t shape_murmur(const struct shape *shape, uint64_t index, size_t most, uint64_t seed,
                    uint64_t *hashes)
{
    struct run run;

    if (shape->list != NULL) {
        most = most < RUN_MAX ? most : RUN_MAX;
        for (size_t i = 0; i < most; i++) {
            hlg_bytes element = list_at(shape->list, (size_t)index + i);

            hashes[i] = hlg_murmur64a(element.data, element.size, seed);
        }
        return most;
    }
    start_run(shape, index, &run);
    if (run.count > most)
        run.count = most;
    hash_run(&run, seed, hashes);
    return run.count;
}

struct sampler start_sampling(const struct shape *shape, uint64_t *random)
{
    struct sampler sampler = {{.shape = shape}, random_next(random) % shape->size};

    for (sampler.stride = random_next(random) % shape->size;
         greatest_divisor(sampler.stride, shape->size) != 1;)
        sampler.stride++;
    return sampler;
}

hlg_bytes next_sample(struct sampler *sampler)
{
    const uint64_t index = sampler->index;

    sampler->index = (index + sampler->stride) % sampler->cursor.shape->size;
    return cursor_at(&sampler->cursor, index);
}
