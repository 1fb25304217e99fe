/* The certificates and key that every TLS connection of a run shares. */
#ifndef COMMON_REDIS_TLS_H
#define COMMON_REDIS_TLS_H

struct ssl_ctx_st;

/* PEM files, each of which is read once and so may be a pipe. Any may be NULL. */
struct tls_files {
    const char *authorities; /* in place of the system's */
    const char *certificate; /* ours, and the chain above it */
    const char *key;         /* if it is not in the certificate's file */
};

enum tls_result {
    TLS_LOADED,
    TLS_UNAVAILABLE,
    TLS_NO_AUTHORITY,
    TLS_KEY_ENCRYPTED,
    TLS_NO_KEY, /* in the key's own file */
    TLS_NO_KEY_IN_CERTIFICATE,
    TLS_NO_CERTIFICATE,
    TLS_KEY_MISMATCH
};

/* `*credentials` lasts until the program ends. */
enum tls_result tls_load(const struct tls_files *files, struct ssl_ctx_st **credentials);

#endif
