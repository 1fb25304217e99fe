/* Master keys, scopes and tokens. docs/formats.md specifies the derivation. */
#ifndef HLLGUARD_KEY_H
#define HLLGUARD_KEY_H

#include <hllguard/base.h>

#define HLG_KEY_BYTES 32
#define HLG_KEY_TEXT_MAX 128 /* a key file's line, with its line feed and a NUL */
#define HLG_KEY_ID_LENGTH 16
#define HLG_TOKEN_LENGTH 16

/* Both live in libsodium's guarded memory, and are wiped when freed. */
typedef struct hlg_key hlg_key;
typedef struct hlg_scope hlg_scope;

typedef enum hlg_prf {
    HLG_PRF_SIPHASH24 = 0,
    HLG_PRF_HMAC_SHA256 = 1 /* slower; for runtimes that have no SipHash */
} hlg_prf;

/* What makes two spellings one identity. */
typedef enum hlg_canon {
    HLG_CANON_NONE = 0, /* the bytes as they are */
    HLG_CANON_IP = 1,   /* 4 or 16 address bytes; an IPv4-mapped address gives its 4 */
    HLG_CANON_IP64 = 2, /* the same, but IPv6 keeps its first 8 bytes */
    HLG_CANON_UUID = 3, /* 16 bytes; any case, with or without hyphens, braces or urn:uuid: */
    HLG_CANON_FOLD = 4  /* ASCII lower case, outer spaces and tabs removed */
} hlg_canon;

/* The names that the derivation uses, or NULL past the last. */
HLG_API const char *hlg_prf_name(hlg_prf prf);
HLG_API const char *hlg_canon_name(hlg_canon canon);

/* Writes the canonical form, which is never longer than the element or 16 bytes, whichever is
 * more. `capacity` must be at least that. */
HLG_API HLG_CHECKED hlg_status hlg_canonical(hlg_canon canon, const void *element, size_t size,
                                             void *form, size_t capacity, size_t *form_size);

HLG_API HLG_CHECKED hlg_status hlg_key_generate(hlg_key **key, hlg_prf prf);

/* For a master key that a secrets manager holds as bytes. They must be uniformly random. */
HLG_API HLG_CHECKED hlg_status hlg_key_import(hlg_key **key, hlg_prf prf,
                                              const uint8_t master[HLG_KEY_BYTES]);

/* Reads the contents of a key file. `line` may be NULL; on failure it receives the number of the
 * faulty line, or 0 if there is no key line. */
HLG_API HLG_CHECKED hlg_status hlg_key_parse(hlg_key **key, const char *text, size_t size,
                                             size_t *line);

/* Writes the key file's line and returns its length. The caller wipes `text` after use. */
HLG_API size_t hlg_key_format(const hlg_key *key, char text[HLG_KEY_TEXT_MAX]);

HLG_API void hlg_key_free(hlg_key *key);

/* Derives the secrets of one counter and period, such as "visitors:2026-12-25". The name is not
 * empty. The scope does not refer to `key` afterwards. */
HLG_API HLG_CHECKED hlg_status hlg_scope_new(hlg_scope **scope, const hlg_key *key, hlg_canon canon,
                                             const char *name);

HLG_API void hlg_scope_free(hlg_scope *scope);

/* Hex digits that identify the key, PRF, canonical form and name together. They are not secret. */
HLG_API const char *hlg_scope_key_id(const hlg_scope *scope);

/* Writes what to give PFADD in place of the element, with a NUL after it. */
HLG_API HLG_CHECKED hlg_status hlg_token(const hlg_scope *scope, const void *element, size_t size,
                                         char token[HLG_TOKEN_LENGTH + 1]);

#endif
