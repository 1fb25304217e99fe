/* Version, status codes and the byte string type. The calling rules are in hllguard.h. */
#ifndef HLLGUARD_BASE_H
#define HLLGUARD_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HLG_VERSION "0.2.0"

#ifdef __cplusplus
#define HLG_API extern "C" __attribute__((visibility("default")))
#else
#define HLG_API __attribute__((visibility("default")))
#endif
#define HLG_CHECKED __attribute__((warn_unused_result))

typedef enum hlg_status {
    HLG_OK = 0,
    HLG_ERR_ARGUMENT = 1,        /* a number or name is out of range */
    HLG_ERR_MEMORY = 2,          /* an allocation failed */
    HLG_ERR_BUFFER = 3,          /* the output buffer is too small */
    HLG_ERR_PRECISION = 4,       /* precisions differ, or the operation needs Redis's */
    HLG_ERR_SATURATED = 5,       /* the registers are too high to give a count */
    HLG_ERR_VALUE = 6,           /* a stored value is invalid or unsupported */
    HLG_ERR_UNREPRESENTABLE = 7, /* the format cannot hold these registers */
    HLG_ERR_KEY_SYNTAX = 8,      /* the text is not a key file */
    HLG_ERR_ELEMENT = 9,         /* the element does not parse in the canonical form */
    HLG_ERR_KEY_MISMATCH = 10,   /* the key ids differ */
    HLG_ERR_NOT_KEYED = 11,      /* the bytes are not a keyed sketch file */
    HLG_ERR_VERSION = 12,        /* a later release wrote the file */
    HLG_ERR_AUTHENTICATION = 13, /* the keyed sketch file was altered */
    HLG_ERR_SODIUM = 14          /* libsodium could not start */
} hlg_status;

typedef struct hlg_bytes {
    const void *data;
    size_t size;
} hlg_bytes;

/* Returns: the version of the running library, which may be later than HLG_VERSION. */
HLG_API const char *hlg_version(void);

/* Returns: a phrase in English for `status`, even an unknown one. The wording may change. */
HLG_API const char *hlg_status_text(hlg_status status);

#endif
