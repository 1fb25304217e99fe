/*
 * The mark: three bytes that say what a sketch has been fed. They stand in bytes 5 to 7 of a Redis
 * value, which servers carry along and never use. docs/formats.md specifies them.
 *
 * A mark is not secret, and proves nothing against someone who can write the key. Nothing here
 * needs a master key: keyring.h says what a mark means under a policy.
 */
#ifndef HARDENED_POLICY_MARK_H
#define HARDENED_POLICY_MARK_H

#include <hllguard/key.h>
#include <hllguard/value.h>

enum {
    MARK_NONE = 0,
    MARK_OFFSET = 5,
    MARK_SIZE = 3,
    MARK_TOP_BIT = 1 << 23, /* set in a life's mark, and clear in a scope's from version 2 on */
    BODY_OFFSET = 16,
    HEAD_SIZE = 256 /* the start of a value, which holds all that a bridge's seal covers */
};

/* Prints a mark as the first six digits of a key id are printed. */
#define MARK_FORMAT "%06x"

/* What the start of a stored value says. */
struct head {
    enum head_state {
        HEAD_ABSENT,
        HEAD_EMPTY,   /* a sketch as PFADD makes it with no element; its mark means nothing */
        HEAD_FILLED,  /* any other sketch */
        HEAD_UNKNOWN, /* a sketch in an encoding that has no known place for a mark */
        HEAD_OTHER    /* not a sketch */
    } state;
    unsigned mark; /* MARK_NONE unless the state is HEAD_FILLED */
};

/* `value` is NULL for an absent key, and otherwise the value or at least its first 19 bytes. */
struct head head_read(const void *value, size_t size);

/* Tells whether the next add gives birth to the sketch. */
static inline bool head_is_new(struct head head)
{
    return head.state <= HEAD_EMPTY;
}

/* A scope's mark in version 1: the first three bytes of its key id, or 1 if they are all zero. */
unsigned mark_of_key_id(const char key_id[HLG_KEY_ID_LENGTH]);

/* Turns a scope's mark into the one that version 2 writes. */
static inline unsigned mark_shortened(unsigned mark)
{
    return mark == MARK_TOP_BIT ? 1 : mark & ~(unsigned)MARK_TOP_BIT;
}

/* Tells whether two sketches hash alike, and so may be united. */
static inline bool marks_agree(unsigned first, unsigned second)
{
    return mark_shortened(first) == mark_shortened(second);
}

/* Returns bytes 5 to 7 even of an empty sketch, and MARK_NONE for what has no place for a mark. */
unsigned mark_read(const void *value, size_t size);

/* `field` is a value's byte MARK_OFFSET. */
void mark_write(unsigned mark, uint8_t field[MARK_SIZE]);

/* Judges a value as hlg_value_inspect would if it had no mark, and returns the mark. The library
 * calls a marked value irregular, and that reason would hide a later one, such as a forged cache.
 */
unsigned mark_inspect(const void *value, size_t size, hlg_value_info *info);

#endif
