/* The certificates and key that every TLS connection of a run shares. */
#ifndef CLI_OPTIONS_TLS_H
#define CLI_OPTIONS_TLS_H

#include "common/redis/uri.h"

/* Any may be NULL. The files are PEM. Each is read once, and so may be a pipe. */
struct tls_options {
    const char *authorities; /* in place of the system's */
    const char *certificate; /* ours, and the chain above it */
    const char *key;         /* if it is not in the certificate's file */
    const char *sni;
};

/* Gives a TLS endpoint its credentials, which last until the program ends. Returns an exit code. */
int parse_tls(const struct tls_options *options, struct endpoint *endpoint);

#endif
