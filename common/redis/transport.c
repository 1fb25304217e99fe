#include "common/redis/transport.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static const char closed[] = "the server closed the connection";
static const char late[] = "the server did not answer in time";

static const char *await(const struct transport *transport, short events, double deadline)
{
    struct pollfd watched = {transport->descriptor, events, 0};
    int ready;

    do {
        double left = deadline - monotonic_seconds();

        ready = left > 0 ? poll(&watched, 1, (int)(left * 1000) + 1) : 0;
    } while (ready < 0 && errno == EINTR);
    if (ready < 0)
        return strerror(errno);
    return ready == 0 ? late : NULL;
}

static const char *dial(struct transport *transport, const struct sockaddr *address, socklen_t size,
                        double deadline)
{
    int error = 0;
    socklen_t error_size = sizeof error;

    transport_close(transport);
    transport->descriptor =
        socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (transport->descriptor < 0 ||
        (connect(transport->descriptor, address, size) != 0 && errno != EINPROGRESS))
        return strerror(errno);

    const char *problem = await(transport, POLLOUT, deadline);
    if (problem != NULL)
        return problem;
    getsockopt(transport->descriptor, SOL_SOCKET, SO_ERROR, &error, &error_size);
    return error != 0 ? strerror(error) : NULL;
}

static const char *dial_host(struct transport *transport, const struct endpoint *endpoint,
                             double deadline)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    const char *problem = "the host has no address";
    char port[8];

    snprintf(port, sizeof port, "%u", endpoint->port);
    int error = getaddrinfo(endpoint->host, port, &hints, &addresses);
    if (error != 0)
        return gai_strerror(error);
    for (struct addrinfo *next = addresses; next != NULL && problem != NULL; next = next->ai_next)
        problem = dial(transport, next->ai_addr, next->ai_addrlen, deadline);
    freeaddrinfo(addresses);
    if (problem == NULL)
        setsockopt(transport->descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return problem;
}

/* An alert is the server's refusal. Under TLS 1.3, one that is about our certificate comes only
 * after the handshake has seemed to succeed. */
static const char *tls_problem(struct transport *transport)
{
    const unsigned long error = ERR_get_error();
    const char *reason = ERR_GET_LIB(error) == ERR_LIB_SSL ? ERR_reason_error_string(error) : NULL;

    ERR_clear_error();
    transport->rejected = reason != NULL && !transport->heard;
    if (transport->wants_certificate && !transport->heard)
        transport->obstacle = SSL_get_certificate(transport->tls) == NULL
                                  ? OBSTACLE_CERTIFICATE_NEEDED
                                  : OBSTACLE_CERTIFICATE_REFUSED;
    return reason != NULL ? reason : closed;
}

/* After an OpenSSL call that gave `result`: NULL once it is worth calling again. */
static const char *tls_await(struct transport *transport, int result, double deadline)
{
    switch (SSL_get_error(transport->tls, result)) {
    case SSL_ERROR_WANT_READ:
        return await(transport, POLLIN, deadline);
    case SSL_ERROR_WANT_WRITE:
        return await(transport, POLLOUT, deadline);
    default:
        return tls_problem(transport);
    }
}

static bool has_name(X509 *certificate, const char *name)
{
    if (name == NULL || *name == '\0')
        return false;
    return is_ip_address(name) ? X509_check_ip_asc(certificate, name, 0) == 1
                               : X509_check_host(certificate, name, 0, 0, NULL) == 1;
}

/* OpenSSL calls this for each certificate of the chain, the server's own last. `sni` replaces the
 * host that the user gave. A server that a verified one referred us to may have any of its names.
 */
static int verify(int trusted, X509_STORE_CTX *store)
{
    const SSL *tls = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct transport *transport = SSL_get_app_data(tls);
    const struct endpoint *at = transport->endpoint;
    X509 *certificate = X509_STORE_CTX_get_current_cert(store);
    const bool host_counts = at->sni == NULL || at->named_by != NAMED_BY_USER;

    if (!trusted || X509_STORE_CTX_get_error_depth(store) > 0)
        return trusted;
    if (has_name(certificate, at->sni) || has_name(certificate, at->hostname) ||
        (host_counts && has_name(certificate, at->host)))
        return 1;
    transport->misnamed = true;
    X509_STORE_CTX_set_error(store, is_ip_address(at->host) && at->sni == NULL
                                        ? X509_V_ERR_IP_ADDRESS_MISMATCH
                                        : X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
}

static int note_certificate_request(SSL *tls, void *transport)
{
    (void)tls;
    ((struct transport *)transport)->wants_certificate = true;
    return 1;
}

static bool prepare_tls(struct transport *transport)
{
    const struct endpoint *at = transport->endpoint;
    const char *name = at->hostname[0] != '\0' ? at->hostname : at->host;
    SSL *tls = transport->tls = SSL_new(at->credentials);

    if (tls == NULL)
        return false;
    if (at->sni != NULL)
        name = at->sni;
    SSL_set_verify(tls, SSL_VERIFY_PEER, verify);
    SSL_set_cert_cb(tls, note_certificate_request, transport);
    return SSL_set_app_data(tls, transport) == 1 && SSL_set_fd(tls, transport->descriptor) == 1 &&
           (is_ip_address(name) || SSL_set_tlsext_host_name(tls, name) == 1);
}

static const char *start_tls(struct transport *transport, double deadline)
{
    static const enum obstacle misnamed[] = {[NAMED_BY_USER] = OBSTACLE_MISNAMED,
                                             [NAMED_BY_CLUSTER] = OBSTACLE_MISNAMED_NODE,
                                             [NAMED_BY_SENTINEL] = OBSTACLE_MISNAMED_PRIMARY};
    static _Thread_local char message[256];
    const char *problem = NULL;
    int result;

    ERR_clear_error();
    if (!prepare_tls(transport))
        return tls_problem(transport);
    while (problem == NULL && (result = SSL_connect(transport->tls)) != 1)
        problem = tls_await(transport, result, deadline);
    if (problem == NULL)
        return NULL;

    const long verdict = SSL_get_verify_result(transport->tls);
    if (verdict != X509_V_OK) {
        snprintf(message, sizeof message, "its certificate is not trusted: %s",
                 X509_verify_cert_error_string(verdict));
        transport->rejected = true;
        transport->obstacle =
            transport->misnamed ? misnamed[transport->endpoint->named_by] : OBSTACLE_UNTRUSTED;
        return message;
    }
    snprintf(message, sizeof message, "no TLS handshake: %s", problem);
    if (transport->obstacle == OBSTACLE_NONE)
        transport->obstacle = problem == closed ? OBSTACLE_PLAIN_OR_FULL : OBSTACLE_MAYBE_PLAIN;
    return message;
}

const char *transport_open(struct transport *transport, const struct endpoint *endpoint,
                           double deadline)
{
    *transport = (struct transport){.descriptor = -1};
    if (endpoint->path[0] != '\0') {
        struct sockaddr_un address = {.sun_family = AF_UNIX};

        memcpy(address.sun_path, endpoint->path, sizeof address.sun_path);
        return dial(transport, (struct sockaddr *)&address, sizeof address, deadline);
    }
    const char *problem = dial_host(transport, endpoint, deadline);

    transport->endpoint = endpoint;
    return problem == NULL && endpoint->tls ? start_tls(transport, deadline) : problem;
}

/* After a read or write that moved nothing: NULL once it is worth trying again. */
static const char *retry(struct transport *transport, ssize_t result, short events, double deadline)
{
    if (transport->tls != NULL)
        return tls_await(transport, (int)result, deadline);
    if (result == 0 || errno == EPIPE || errno == ECONNRESET) {
        if (!transport->heard && transport->endpoint != NULL)
            transport->obstacle = OBSTACLE_MAYBE_TLS;
        return closed;
    }
    return errno == EAGAIN || errno == EINTR ? await(transport, events, deadline) : strerror(errno);
}

const char *transport_write(struct transport *transport, const char *bytes, size_t size,
                            double deadline)
{
    const char *problem = NULL;

    while (size > 0 && problem == NULL) {
        size_t part = size < 1 << 20 ? size : 1 << 20;
        ssize_t moved = transport->tls ? SSL_write(transport->tls, bytes, (int)part)
                                       : send(transport->descriptor, bytes, part, MSG_NOSIGNAL);
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
        } else {
            problem = retry(transport, moved, POLLOUT, deadline);
        }
    }
    return problem;
}

const char *transport_read(struct transport *transport, char *bytes, size_t *size, double deadline)
{
    const char *problem = monotonic_seconds() > deadline ? late : NULL;

    while (problem == NULL) {
        ssize_t moved = transport->tls ? SSL_read(transport->tls, bytes, (int)*size)
                                       : recv(transport->descriptor, bytes, *size, 0);
        if (moved > 0) {
            *size = (size_t)moved;
            transport->heard = true;
            transport->obstacle = OBSTACLE_NONE;
            break;
        }
        problem = retry(transport, moved, POLLIN, deadline);
    }
    return problem;
}

void transport_close(struct transport *transport)
{
    SSL_free(transport->tls);
    if (transport->descriptor >= 0)
        close(transport->descriptor);
    *transport = (struct transport){.descriptor = -1};
}
