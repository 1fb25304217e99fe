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

/* Returns NULL, or what is wrong. `*credentials` lasts until the program ends. */
const char *tls_load(const struct tls_files *files, struct ssl_ctx_st **credentials);

#endif
