/*
 * A shape numbers the identifiers that an outsider may send, its candidates. All are distinct.
 *
 * Neighbouring candidates form a run, in which only a window of up to four bytes changes, by
 * table. So the rest is formatted once, and hashed once, for up to 4,096 candidates.
 */
#ifndef ATTACK_SHAPES_SHAPE_H
#define ATTACK_SHAPES_SHAPE_H

#include "common/util/list.h"
#include "common/util/problem.h"
#include "common/util/table.h"

#include <hllguard/key.h>

enum {
    SHAPE_LENGTH_MAX = 1024,
    RUN_MAX = 4096
};

#define SHAPE_SIZE_MAX (UINT64_C(1) << 62)

enum alphabet {
    ALPHABET_NONE, /* a literal character */
    ALPHABET_DIGIT,
    ALPHABET_HEX,
    ALPHABET_LETTER,
    ALPHABET_BASE64URL,
    ALPHABET_UUID_VARIANT,
    ALPHABET_BYTE
};

struct run {
    uint8_t text[SHAPE_LENGTH_MAX];
    size_t size;
    size_t window, width;    /* offset and size of the bytes that change */
    const uint32_t *endings; /* the window's contents for each candidate, little-endian */
    size_t count;
};

struct shape {
    /* Describes the run that starts at `index`. NULL for a list. */
    void (*start_run)(const struct shape *shape, uint64_t index, struct run *run);
    uint64_t size;   /* candidates; a larger space is sampled */
    uint64_t origin; /* where the numbering starts; it wraps around */
    bool binary;     /* they cannot be written as lines */
    bool ipv6;
    bool integers;   /* in decimal */
    hlg_canon canon; /* what undoes a respelling */
    uint32_t endings[2 * RUN_MAX];

    uint64_t first;      /* ranges */
    uint8_t network[16]; /* IPv6 */

    size_t length;    /* patterns; 0 for other shapes */
    size_t free_text; /* any UTF-8 of up to this many bytes is accepted too */
    uint8_t text[SHAPE_LENGTH_MAX];
    uint8_t alphabets[SHAPE_LENGTH_MAX];
    size_t numbered_from; /* free characters before this one come from the seed */
    size_t window, width, run_size;

    const struct list *list;
};

struct shape_kind {
    const char *syntax; /* its name, and after a colon what it takes */
    /* Gets a zeroed shape, and the text after the colon. Returns NULL, or what is wrong. */
    const char *(*parse)(struct shape *shape, const char *text);
};

#define SHAPE_TABLE(ROW)                                                                           \
    ROW(SHAPE_UUID4, uuid4_shape)                                                                  \
    ROW(SHAPE_PORT, port_shape)                                                                    \
    ROW(SHAPE_INT, int_shape)                                                                      \
    ROW(SHAPE_IPV4, ipv4_shape)                                                                    \
    ROW(SHAPE_IPV6, ipv6_shape)                                                                    \
    ROW(SHAPE_IPPORT, ipport_shape)                                                                \
    ROW(SHAPE_U32LE, u32le_shape)                                                                  \
    ROW(SHAPE_BYTES, bytes_shape)                                                                  \
    ROW(SHAPE_TEXT, text_shape)                                                                    \
    ROW(SHAPE_MASK, mask_shape)

enum {
    SHAPE_TABLE(ROW_INDEX) SHAPE_KINDS
};

extern const struct shape_kind SHAPE_TABLE(ROW_OBJECT) *const shape_kinds[SHAPE_KINDS];

bool shape_parse(struct shape *shape, const char *text, struct problem *problem);

/* The shape has the elements that the list has now. */
void shape_from_list(struct shape *shape, const struct list *list);

/* Chooses which part of a space larger than SHAPE_SIZE_MAX is numbered. */
void shape_seed(struct shape *shape, uint64_t seed);

/* Reads candidates; quickest in rising order. Start it as {.shape = shape}. */
struct cursor {
    const struct shape *shape;
    uint64_t start;
    struct run run;
};

/* The bytes last until the cursor is used again. */
hlg_bytes cursor_at(struct cursor *cursor, uint64_t index);

/* Visits different candidates all over a shape, by a random stride that is coprime with its size.
 */
struct sampler {
    struct cursor cursor;
    uint64_t index, stride;
};

struct sampler start_sampling(const struct shape *shape, uint64_t *random);
hlg_bytes next_sample(struct sampler *sampler);

/* MurmurHash64A of candidates from `index` on. Returns how many: 1 to `most`, up to RUN_MAX. */
size_t shape_murmur(const struct shape *shape, uint64_t index, size_t most, uint64_t seed,
                    uint64_t *hashes);

/* For patterns: an alphabet's size, a character of it, and a candidate drawn from all of them. */
unsigned alphabet_size(enum alphabet alphabet);
uint8_t alphabet_character(enum alphabet alphabet, uint64_t digit);
void pattern_draw(const struct shape *shape, uint64_t seed, uint8_t *text);

#endif
