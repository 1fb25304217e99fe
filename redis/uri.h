/* Where a server is, and how to log in to it. */
#ifndef REDIS_URI_H
#define REDIS_URI_H

#include <stdbool.h>

enum {
    SOCKET_PATH_SIZE = 108, /* of sockaddr_un's sun_path */
    DEFAULT_TIMEOUT_SECONDS = 10
};

struct endpoint {
    char path[SOCKET_PATH_SIZE]; /* a Unix socket; if empty, host and port apply */
    char host[256];
    unsigned port;
    bool tls;
    const char *cacert; /* NULL for the system's authorities */
    char user[256];
    char password[1024];
    unsigned database;
    unsigned timeout_seconds; /* for connecting, for each write, and for each whole reply */
};

/*
 *     redis[s]://[[USER]:PASSWORD@ | USER@]HOST[:PORT][/DATABASE]
 *     unix://[[USER]:PASSWORD@ | USER@]/PATH[?db=DATABASE]
 *
 * Returns NULL, or what is wrong. The text never quotes the URI, which may hold a password.
 */
const char *uri_parse(struct endpoint *endpoint, const char *uri);

/* Points `endpoint` at a cluster node's HOST:PORT. An empty host means the same host. */
bool endpoint_redirect(struct endpoint *endpoint, const char *address);

#endif
