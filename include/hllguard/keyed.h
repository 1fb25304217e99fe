/*
 * The keyed sketch: the Redis sketch of a scope's tokens. It is a type of its own so that it
 * cannot reach a plain merge, which would count every element twice.
 */
#ifndef HLLGUARD_KEYED_H
#define HLLGUARD_KEYED_H

#include <hllguard/key.h>
#include <hllguard/value.h>

#define HLG_KEYED_FILE_MAX (16 + HLG_ENCODED_MAX + 40)

typedef struct hlg_keyed hlg_keyed;

/* `scope` must outlive the sketch. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_new(hlg_keyed **keyed, const hlg_scope *scope);
HLG_API void hlg_keyed_free(hlg_keyed *keyed);

/* Does not tell whether a register rose: that is what a feedback attack listens for. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_add(hlg_keyed *keyed, const void *element, size_t size);

/* Adds elements in order, faster than a call for each. It stops at the first that fails: `added`
 * receives the number before it, and those stay added. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_add_many(hlg_keyed *keyed, const hlg_bytes *elements,
                                                  size_t count, size_t *added);

/* HLG_ERR_KEY_MISMATCH unless the key ids are equal. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_merge(hlg_keyed *into, const hlg_keyed *from);

HLG_API HLG_CHECKED hlg_status hlg_keyed_count(const hlg_keyed *keyed, uint64_t *count);
HLG_API void hlg_keyed_histogram(const hlg_keyed *keyed, hlg_histogram *histogram);

/* Writes a keyed sketch file: the key id and the registers, authenticated but not encrypted. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_save(const hlg_keyed *keyed, void *file, size_t capacity,
                                              size_t *size);

/* Authenticates a keyed sketch file and folds it in. To load one, fold it into a new sketch. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_merge_file(hlg_keyed *keyed, const void *file,
                                                    size_t size);

/* Finds the key id and the Redis value inside a file, without the key. A checksum catches damage,
 * but anyone can recompute it: only hlg_keyed_merge_file authenticates. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_file_peek(const void *file, size_t size,
                                                   char key_id[HLG_KEY_ID_LENGTH + 1],
                                                   hlg_bytes *value);

/* Writes the bare value, for SET on a server that is fed this scope's tokens. It has no key id,
 * so nothing will refuse to merge it with the wrong sketch. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_export(const hlg_keyed *keyed, hlg_encoding encoding,
                                                void *value, size_t capacity, size_t *size);

/* The reverse: folds in a bare value, such as GET's reply. The caller vouches that it holds this
 * scope's tokens and no others. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_import(hlg_keyed *keyed, const void *value, size_t size);

#endif
