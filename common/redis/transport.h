/* Bytes to and from a server, over a Unix socket, TCP or TLS. Nothing waits past its deadline. */
#ifndef COMMON_REDIS_TRANSPORT_H
#define COMMON_REDIS_TRANSPORT_H

#include "common/redis/uri.h"
#include "common/util/clock.h"

#include <stddef.h>

struct transport {
    int descriptor;
    struct ssl_st *tls;
    const struct endpoint *endpoint; /* NULL on a Unix socket */
    bool heard;                      /* the server has sent something */
    bool wants_certificate;          /* it asked for ours */

    /* More about a failure. */
    bool rejected; /* one side will not accept the other, so another try would fail too */
    bool misnamed; /* the only fault is the name on the server's certificate */
    enum obstacle obstacle;
};

/* Each returns NULL, or the cause of failure. The program must ignore SIGPIPE. Neither the
 * transport nor the endpoint may move while it is open. */
const char *transport_open(struct transport *transport, const struct endpoint *endpoint,
                           double deadline);
const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline);
/* Reads at least one byte. `size` is the room on entry, and the number read on return. */
const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline);

/* Follows every transport_open, whether it failed or not. */
void transport_close(struct transport *transport);

#endif
