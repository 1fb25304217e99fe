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

/* Makes an empty sketch. In: `scope`, which must outlive it. Out: `keyed`.
 * Errors: HLG_ERR_MEMORY. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_new(hlg_keyed **keyed, const hlg_scope *scope);

/* Frees `keyed`, but not its scope. */
HLG_API void hlg_keyed_free(hlg_keyed *keyed);

/* Adds one element. It does not tell whether a register rose, because a feedback attack needs just
 * that. In: `element`. Errors: those of hlg_token. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_add(hlg_keyed *keyed, const void *element, size_t size);

/* Adds the token that hlg_token_verbatim makes, for an element that gave HLG_ERR_ELEMENT. */
HLG_API void hlg_keyed_add_verbatim(hlg_keyed *keyed, const void *element, size_t size);

/* Adds elements in order, faster than a call for each, and stops at the first that fails.
 * In: `count` `elements`. Out: `added`, the number that were added, even on failure.
 * Errors: those of hlg_token. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_add_many(hlg_keyed *keyed, const hlg_bytes *elements,
                                                  size_t count, size_t *added);

/* Makes `into` count the union of itself and `from`. Errors: HLG_ERR_KEY_MISMATCH. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_merge(hlg_keyed *into, const hlg_keyed *from);

/* Estimates the number of distinct elements. Out: `count`. Errors: HLG_ERR_SATURATED. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_count(const hlg_keyed *keyed, uint64_t *count);

/* Counts the registers of each rank. Out: `histogram`, for hlg_estimate. */
HLG_API void hlg_keyed_histogram(const hlg_keyed *keyed, hlg_histogram *histogram);

/* Writes a keyed sketch file: the key id and the registers, authenticated but not encrypted.
 * Out: `file`, and its `size`, which is at most HLG_KEYED_FILE_MAX. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_save(const hlg_keyed *keyed, void *file, size_t capacity,
                                              size_t *size);

/* Authenticates a keyed sketch file and merges it. To load one, merge it into a new sketch.
 * In: `file`. Errors: those of hlg_keyed_file_peek, HLG_ERR_KEY_MISMATCH, HLG_ERR_VALUE. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_merge_file(hlg_keyed *keyed, const void *file,
                                                    size_t size);

/* Looks inside a keyed sketch file without the key. A checksum catches damage, but anyone can
 * recompute it: only hlg_keyed_merge_file authenticates.
 * In: `file`. Out: `key_id`, with a NUL; `value`, the Redis value, which points into the file.
 * Errors: HLG_ERR_NOT_KEYED, HLG_ERR_VERSION, HLG_ERR_AUTHENTICATION. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_file_peek(const void *file, size_t size,
                                                   char key_id[HLG_KEY_ID_LENGTH + 1],
                                                   hlg_bytes *value);

/* Writes the bare value, for SET on a server that is fed this scope's tokens. It has no key id, so
 * nothing will refuse to merge it with the wrong sketch.
 * In: `encoding`. Out: `value` and its `size`. Errors: HLG_ERR_UNREPRESENTABLE. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_export(const hlg_keyed *keyed, hlg_encoding encoding,
                                                void *value, size_t capacity, size_t *size);

/* Merges a bare value, such as GET's reply.
 * In: `value`, which the caller knows to hold only this scope's tokens. Errors: HLG_ERR_VALUE. */
HLG_API HLG_CHECKED hlg_status hlg_keyed_import(hlg_keyed *keyed, const void *value, size_t size);

#endif
