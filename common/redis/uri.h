/* Where a server is, and how to log in to it. */
#ifndef COMMON_REDIS_URI_H
#define COMMON_REDIS_URI_H

#include "common/redis/obstacle.h"
#include "common/util/problem.h"

enum {
    SOCKET_PATH_SIZE = 108, /* of sockaddr_un's sun_path */
    HOST_SIZE = 257,
    DEFAULT_TIMEOUT_SECONDS = 10
};

/* It may be copied. What it points to belongs to whoever filled it in, and outlasts the copies. */
struct endpoint {
    char path[SOCKET_PATH_SIZE]; /* a Unix socket; if empty, host and port apply */
    char host[HOST_SIZE];
    unsigned port;
    char user[256];
    char password[1024];
    unsigned database;
    bool names_database;      /* the URI gave one */
    unsigned timeout_seconds; /* for connecting, for each write, and for each whole reply */
    bool standalone;          /* do not ask whether it is a cluster */

    const char *const *advice; /* a sentence to add for each obstacle, or NULL for none */

    bool tls;
    struct ssl_ctx_st *credentials; /* an SSL_CTX, with the authorities and our certificate */
    const char *sni;                /* the name to ask for and expect, or NULL for the host's */

    /* If there is a `service`, the address is that of a Sentinel, which knows its primary. */
    struct {
        const char *service;
        const char *user, *password; /* NULL if the Sentinel's login is the primary's */
    } sentinel;

    /* An address that the user did not give, but another server did. */
    enum {
        NAMED_BY_USER,
        NAMED_BY_CLUSTER,
        NAMED_BY_SENTINEL
    } named_by;
    char hostname[HOST_SIZE]; /* that a cluster announces for the node; empty if not known */
};

/*
 *     redis[s]://[[USER]:PASSWORD@ | USER@]HOST[:PORT][/DATABASE]      or valkey[s]://
 *     unix://[[USER]:PASSWORD@ | USER@]/PATH[?db=DATABASE]
 *
 * A problem never quotes the URI, which may hold a password.
 */
bool uri_parse(struct endpoint *endpoint, const char *uri, struct problem *problem);

/* If `word` holds such a URI, as in --uri=URI, cuts the password out and zeroes the bytes that this
 * frees. It also does so for a malformed URI. */
void uri_remove_password(char *word);

/* Points `endpoint` at a cluster node. An empty host means the same host. These return false, and
 * change nothing, if that is no address: "?", for one, stands for a node that has no host name. */
bool endpoint_move(struct endpoint *endpoint, const char *host, long long port);
/* The same for a redirect's HOST:PORT. */
bool endpoint_redirect(struct endpoint *endpoint, const char *address);

bool same_address(const struct endpoint *first, const struct endpoint *second);
bool is_ip_address(const char *host);

#endif
