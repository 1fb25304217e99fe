/* Master keys, scopes and tokens. docs/formats.md specifies the derivation. */
#ifndef HLLGUARD_KEY_H
#define HLLGUARD_KEY_H

#include <hllguard/base.h>

#define HLG_KEY_BYTES 32
#define HLG_KEY_TEXT_MAX 128 /* a key file's line, with its line feed and a NUL */
#define HLG_KEY_ID_LENGTH 16
#define HLG_TOKEN_LENGTH 16
#define HLG_SCOPE_SIZE 384
#define HLG_SCOPE_ALIGNMENT 8

/* A master key lives in libsodium's guarded memory: between guard pages and, where the system
 * allows, out of swap and core dumps. It is wiped when freed. */
typedef struct hlg_key hlg_key;

/* A scope holds the secrets of one name, which reveal neither the master key nor another scope. It
 * is wiped when freed, but lives in ordinary memory, which can reach swap and core dumps. To guard
 * scopes too, give hlg_scope_init memory from sodium_malloc. */
typedef struct hlg_scope hlg_scope;

typedef enum hlg_prf {
    HLG_PRF_SIPHASH24 = 0,
    HLG_PRF_HMAC_SHA256 = 1 /* slower; for runtimes that have no SipHash */
} hlg_prf;

/* What makes two spellings one identity. An address may have a port, brackets or a zone. */
typedef enum hlg_canon {
    HLG_CANON_NONE = 0, /* the bytes as they are */
    HLG_CANON_IP = 1,   /* 4 or 16 address bytes; an IPv4-mapped address gives its 4 */
    HLG_CANON_IP64 = 2, /* the same, but IPv6 keeps 8 bytes; NAT64 and Teredo give the 4 inside */
    HLG_CANON_UUID = 3, /* 16 bytes; any case, with or without hyphens, braces or urn:uuid: */
    HLG_CANON_FOLD = 4, /* ASCII lower case, outer spaces and tabs removed */
    HLG_CANON_IP64_NAT = 5 /* the same as IP64, with tokens of its own */
} hlg_canon;

/* Returns: the name of `prf` in a key file and in the derivation, or NULL past the last. */
HLG_API const char *hlg_prf_name(hlg_prf prf);

/* Returns: the name of `canon` in the derivation, or NULL past the last. */
HLG_API const char *hlg_canon_name(hlg_canon canon);

/* Writes an element in a canonical form.
 * In: `canon`; `element`; `capacity`, which is at least `size` and at least 16.
 * Out: `form` and `form_size`. Errors: HLG_ERR_ELEMENT. */
HLG_API HLG_CHECKED hlg_status hlg_canonical(hlg_canon canon, const void *element, size_t size,
                                             void *form, size_t capacity, size_t *form_size);

/* Makes a random master key. In: `prf`. Out: `key`. Errors: HLG_ERR_MEMORY, HLG_ERR_SODIUM. */
HLG_API HLG_CHECKED hlg_status hlg_key_generate(hlg_key **key, hlg_prf prf);

/* Makes a master key from bytes, such as a secrets manager holds.
 * In: `prf`; `master`, uniformly random. Out: `key`. Errors: HLG_ERR_MEMORY, HLG_ERR_SODIUM. */
HLG_API HLG_CHECKED hlg_status hlg_key_import(hlg_key **key, hlg_prf prf,
                                              const uint8_t master[HLG_KEY_BYTES]);

/* Reads a key file. In: `text`, its contents.
 * Out: `key`. On failure `line`, unless NULL, receives the number of the faulty line, or 0 if there
 * is no key line.
 * Errors: HLG_ERR_KEY_SYNTAX, HLG_ERR_VERSION, HLG_ERR_MEMORY, HLG_ERR_SODIUM. */
HLG_API HLG_CHECKED hlg_status hlg_key_parse(hlg_key **key, const char *text, size_t size,
                                             size_t *line);

/* Writes a key file. Out: `text`, one line and a NUL, which the caller wipes after use.
 * Returns: the length of the line, with its line feed. */
HLG_API size_t hlg_key_format(const hlg_key *key, char text[HLG_KEY_TEXT_MAX]);

/* Wipes and frees `key`. */
HLG_API void hlg_key_free(hlg_key *key);

/* Derives the secrets of one counter and period.
 * In: `key`, which may be freed afterwards; `canon`; `name`, not empty, such as
 * "visitors:2026-12-25".
 * Out: `scope`. Errors: HLG_ERR_MEMORY. */
HLG_API HLG_CHECKED hlg_status hlg_scope_new(hlg_scope **scope, const hlg_key *key, hlg_canon canon,
                                             const char *name);

/* Derives the same scope into the caller's memory, and allocates nothing.
 * In: `memory`, of `capacity` bytes, at least HLG_SCOPE_SIZE, and aligned to HLG_SCOPE_ALIGNMENT;
 * `key`; `canon`; `name`, any `size` bytes but not none.
 * Out: `scope`, which is good while the memory is neither moved nor changed. */
HLG_API HLG_CHECKED hlg_status hlg_scope_init(hlg_scope **scope, void *memory, size_t capacity,
                                              const hlg_key *key, hlg_canon canon, const void *name,
                                              size_t size);

/* Wipes `scope`, and frees its memory if hlg_scope_new made it. */
HLG_API void hlg_scope_free(hlg_scope *scope);

/* Returns: 16 hex digits that identify the key, PRF, canonical form and name together. They are not
 * secret, and last as long as `scope`. */
HLG_API const char *hlg_scope_key_id(const hlg_scope *scope);

/* Returns: the PRF of the key from which `scope` was derived. */
HLG_API hlg_prf hlg_scope_prf(const hlg_scope *scope);

/* Gives the secret with which another system can make this scope's tokens, and no other scope's.
 * Out: `token_key`, which the caller wipes after use. SipHash takes its first 16 bytes. */
HLG_API void hlg_scope_token_key(const hlg_scope *scope, uint8_t token_key[HLG_KEY_BYTES]);

/* Makes what to give PFADD in place of an element. In: `element`. Out: `token`, with a NUL.
 * Errors: HLG_ERR_ELEMENT; HLG_ERR_MEMORY, only for over 256 bytes in a canonical form. */
HLG_API HLG_CHECKED hlg_status hlg_token(const hlg_scope *scope, const void *element, size_t size,
                                         char token[HLG_TOKEN_LENGTH + 1]);

/* Makes the token of an element's bytes as they stand, whatever the scope's canonical form. Use it
 * after HLG_ERR_ELEMENT, so that the element is still counted. Out: `token`, with a NUL. */
HLG_API void hlg_token_verbatim(const hlg_scope *scope, const void *element, size_t size,
                                char token[HLG_TOKEN_LENGTH + 1]);

#endif
