/*
 * The mark, version 1: three bytes by which the server module knows whose tokens a value holds.
 * They stand in bytes 5 to 7 of a Redis value, which servers carry along and never use.
 *
 * A mark is not secret, and proves nothing against someone who can write the key. It catches
 * mistakes, and misses one in 2^24.
 */
#ifndef HARDENED_POLICY_MARK_H
#define HARDENED_POLICY_MARK_H

#include <hllguard/key.h>
#include <hllguard/value.h>

enum {
    MARK_NONE = 0,
    MARK_OFFSET = 5,
    MARK_SIZE = 3,
    MARK_LIFE_SIZE = 7 /* what mark_life writes */
};

/* Prints a mark as the first six digits of a key id are printed. */
#define MARK_FORMAT "%06x"

/* The mark of a scope's values: the first three bytes of its key id, or 1 if they are all zero. */
unsigned mark_of_key_id(const char key_id[HLG_KEY_ID_LENGTH]);

/* A fresh counter's key has a random mark instead, never MARK_NONE, chosen when the key is made.
 * So any mark is right for it. Its scope is the policy's, followed by these bytes: '#' and the
 * mark's six digits. */
void mark_life(unsigned mark, char suffix[MARK_LIFE_SIZE]);

/* Returns MARK_NONE for an unmarked value, and for any bytes that lack a Redis sketch's header. */
unsigned mark_read(const void *value, size_t size);

/* `field` is a value's byte MARK_OFFSET. */
void mark_write(unsigned mark, uint8_t field[MARK_SIZE]);

/* Judges a value as hlg_value_inspect would if it had no mark, and returns the mark. The library
 * calls a marked value irregular, and that reason would hide a later one, such as a forged cache.
 */
unsigned mark_inspect(const void *value, size_t size, hlg_value_info *info);

#endif
