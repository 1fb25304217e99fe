/*
 * Multicollisions that no seed prevents, after Aumasson, Bernstein and Bosslet (2012).
 *
 * A block is mixed without the seed, so we can find a partner whose mix differs in the top bit
 * alone. The state then differs in its top bit alone, and multiplying by an odd number keeps it so
 * until a second such swap cancels it. Swapping any even number of n blocks gives 2^(n-1) strings
 * with one hash, whatever comes before or after them, provided that the blocks stay aligned.
 * For MurmurHash3, the strings are the two blocks of murmur3_pair.h, in every order.
 */
#include "attack/strategies/murmur3_pair.h"
#include "attack/strategies/search.h"
#include "attack/strategies/unmurmur.h"
#include "common/util/random.h"

#include <inttypes.h>
#include <string.h>

enum {
    BLOCKS_MAX = 63,
    TAG_SIZE = 8 /* base64url characters that tell MurmurHash3 families apart */
};

/* The strings of a family share one hash. */
struct families {
    uint64_t count, size;
};

static size_t alignment_of(const struct model *model)
{
    return model->uses_murmur3 ? MURMUR3_ALIGNMENT : 8;
}

/* The bytes that align the blocks after the prefix; the most that can take, if it is unknown. */
static size_t padding_for(const struct plan *plan)
{
    const size_t alignment = alignment_of(plan->model);

    return plan->prefix_length == PREFIX_UNKNOWN ? alignment - 1
                                                 : -(size_t)plan->prefix_length % alignment;
}

/* How long a string of our own choosing may be. */
static size_t room_in(const struct shape *shape)
{
    if (shape == NULL)
        return SHAPE_LENGTH_MAX;
    return shape->alphabets[0] == ALPHABET_BYTE ? shape->length : shape->free_text;
}

static const char *collide_obstacle(const struct plan *plan)
{
    if (plan->model->uses_murmur3)
        return room_in(plan->shape) >= padding_for(plan) + MURMUR3_PAIR_SIZE + TAG_SIZE
                   ? NULL
                   : "it needs 40 or more bytes of free text; if the application does not check "
                     "its identifiers, use the shape text:640";
    if (!plan->model->uses_murmur64a)
        return "it needs text that is hashed by MurmurHash64A or 128-bit MurmurHash3";
    if (plan->shape != NULL && (plan->shape->alphabets[0] != ALPHABET_BYTE ||
                                plan->shape->length < 16 + padding_for(plan)))
        return "it needs 16 or more arbitrary bytes; if the application does not check its "
               "identifiers, use the shape bytes:176";
    return NULL;
}

/* No line ending, NUL or start of a byte-order mark, so that the strings can be lines. */
static bool fits_a_line(uint64_t block)
{
    for (size_t i = 0; i < 8; i++, block >>= 8)
        if (memchr("\n\r\xef", (int)(block & 255), 4) != NULL)
            return false;
    return true;
}

static void draw_partners(struct outsider *outsider, uint64_t seed, uint64_t partners[2])
{
    do {
        partners[0] = random_next(&seed);
        partners[1] = murmur_unmix(hlg_murmur_mix(partners[0]) ^ UINT64_C(1) << 63);
        charge_hashes(outsider, 1);
    } while (!fits_a_line(partners[0]) || !fits_a_line(partners[1]));
}

/* Sends the plan's shard of `total` strings. */
static struct families send_families(struct outsider *outsider, const struct plan *plan,
                                     size_t padding, uint64_t total)
{
    uint64_t partners[BLOCKS_MAX][2];
    uint8_t text[SHAPE_LENGTH_MAX];
    uint64_t families = 0;
    size_t blocks = 2;

    while (blocks < BLOCKS_MAX && UINT64_C(1) << (blocks - 1) < total &&
           (plan->shape == NULL || padding + 8 * (blocks + 1) <= plan->shape->length))
        blocks++;

    const size_t length = plan->shape != NULL ? plan->shape->length : padding + 8 * blocks;
    const uint64_t first = shard_start(plan, plan->shard, total);
    const uint64_t end = shard_start(plan, plan->shard + 1, total);

    memset(text, 'x', length);
    for (size_t i = 1; i < blocks; i++)
        draw_partners(outsider, random_fork(plan->seed + padding, i), partners[i]);
    for (uint64_t number = first; number < end; number++) {
        const uint64_t member = number % (UINT64_C(1) << (blocks - 1));
        const uint64_t swaps = member << 1 | (unsigned)__builtin_parityll(member);

        /* A shape too short for one family takes several, which differ in their first block. */
        if (member == 0 || number == first) {
            draw_partners(outsider, random_fork(~plan->seed + padding, number - member),
                          partners[0]);
            families++;
        }
        for (size_t i = 0; i < blocks; i++)
            hlg_store64(text + padding + 8 * i, partners[i][swaps >> i & 1]);
        if (!send_element(outsider, (hlg_bytes){text, length}))
            break;
    }
    return (struct families){families, UINT64_C(1) << (blocks - 1)};
}

static struct families send_murmur3_families(struct outsider *outsider, const struct plan *plan,
                                             size_t padding, uint64_t total)
{
    const size_t room = room_in(plan->shape) - padding;
    const uint64_t first = shard_start(plan, plan->shard, total);
    const uint64_t end = shard_start(plan, plan->shard + 1, total);
    uint8_t text[SHAPE_LENGTH_MAX];
    size_t blocks = 1, tag = 0;

    while (UINT64_C(1) << blocks < total && (blocks + 1) * MURMUR3_PAIR_SIZE <= room)
        blocks++;
    if (UINT64_C(1) << blocks < total) {
        tag = TAG_SIZE;
        blocks = (room - tag) / MURMUR3_PAIR_SIZE;
    }
    const size_t tag_at = padding + blocks * MURMUR3_PAIR_SIZE;
    const size_t length =
        plan->shape != NULL && plan->shape->binary ? plan->shape->length : tag_at + tag;
    struct families families = {0, UINT64_C(1) << blocks};

    memset(text, 'x', length);
    for (uint64_t number = first; number < end; number++) {
        murmur3_collision(text + padding, blocks, number);
        for (size_t i = 0; i < tag; i++)
            text[tag_at + i] =
                alphabet_character(ALPHABET_BASE64URL, number >> blocks >> 6 * i & 63);
        families.count += number == first || number % families.size == 0;
        if (!send_element(outsider, (hlg_bytes){text, length}))
            break;
    }
    return families;
}

/* Returns how many different hashes the strings have. */
static uint64_t send_padded(struct outsider *outsider, const struct plan *plan, size_t padding,
                            uint64_t total)
{
    const struct families families =
        (plan->model->uses_murmur3 ? send_murmur3_families : send_families)(outsider, plan, padding,
                                                                            total);

    if (families.count > 1)
        outsider_note(outsider,
                      "the shape is short, so the strings collide only in groups of %" PRIu64,
                      families.size);
    return families.count;
}

static void collide(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    const uint64_t total = plan->budgets.send;
    uint64_t hashes = 0;

    if (plan->prefix_length != PREFIX_UNKNOWN) {
        hashes = send_padded(outsider, plan, padding_for(plan), total);
    } else {
        /* One of the paddings is right; the other strings count as usual. */
        const size_t paddings = alignment_of(plan->model);

        for (size_t i = 0; i < paddings; i++)
            send_padded(outsider, plan, i, total / paddings + (i < total % paddings));
        hashes = elements_sent(outsider) - elements_sent(outsider) / paddings;
    }
    forecast_random(forecast, plan->model, (double)hashes, 1);
}

const struct attack collide_attack = {
    .name = "collide",
    .summary = "sends strings that share one hash under every seed",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_COLLISIONS,
    .settings = SETTING_PREFIX_LENGTH | SETTING_SHARD,
    .offline = true,
    .shapeless = true,
    .run = collide,
    .obstacle = collide_obstacle,
};
