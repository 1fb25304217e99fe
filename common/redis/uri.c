#include "common/redis/uri.h"
#include "common/util/number.h"
#include "common/util/table.h"

#include <arpa/inet.h>
#include <sodium.h>
#include <string.h>

/* Copies [from, end) with its %XX escapes decoded. */
static bool decode(char *into, size_t capacity, const char *from, const char *end)
{
    size_t size = 0;

    for (; from < end; from++) {
        uint8_t byte = (uint8_t)*from;

        if (byte == '%') {
            if (end - from < 3 || sodium_hex2bin(&byte, 1, from + 1, 2, NULL, NULL, NULL) != 0)
                return false;
            from += 2;
        }
        if (byte == 0 || size + 1 == capacity)
            return false;
        into[size++] = (char)byte;
    }
    into[size] = '\0';
    return true;
}

static bool number(unsigned *value, const char *from, const char *end, unsigned low, unsigned high)
{
    uint64_t parsed = 0;
    const bool whole = parse_decimal(from, high, &parsed) == end;

    *value = (unsigned)parsed;
    return whole && parsed >= low;
}

static const char *parse_socket(struct endpoint *endpoint, const char *path)
{
    const char *query = path + strcspn(path, "?");

    if (*path != '/' || query == path + 1)
        return "the socket's path must be absolute, as in unix:///run/redis/redis.sock";
    if (!decode(endpoint->path, sizeof endpoint->path, path, query))
        return "the socket's path is longer than 107 bytes, or has a % that is not an escape";
    if (*query != '\0' && (strncmp(query, "?db=", 4) != 0 ||
                           !number(&endpoint->database, query + 4, strchr(query, '\0'), 0, 999999)))
        return "only ?db=NUMBER may follow the socket's path";
    endpoint->names_database = *query != '\0';
    return NULL;
}

static const char *parse_host(struct endpoint *endpoint, const char *host)
{
    const bool bracketed = *host == '[';
    const char *end = host + strcspn(host, bracketed ? "]/" : ":/?");
    const char *rest = end;

    if (bracketed && *rest++ != ']')
        return "the IPv6 address lacks its closing ]";
    host += bracketed;
    if (host == end)
        return "it names no host, and there is no default";
    if (!decode(endpoint->host, sizeof endpoint->host, host, end))
        return "the host is too long, or has a % that is not an escape";
    if (strchr(rest, '?') != NULL)
        return "it has a query, which is not read. A database is written HOST:PORT/NUMBER, and TLS "
               "rediss://; other settings are options";

    const char *slash = rest + strcspn(rest, "/");
    if (rest != slash && (*rest != ':' || !number(&endpoint->port, rest + 1, slash, 1, 65535)))
        return "the port must be from 1 to 65535 (an IPv6 address goes in brackets, and a / in a "
               "password is written %2F)";
    endpoint->names_database = *slash != '\0' && slash[1] != '\0';
    if (endpoint->names_database &&
        !number(&endpoint->database, slash + 1, strchr(slash, '\0'), 0, 999999))
        return "only a database number may follow the host (a / in a password is written %2F)";
    return NULL;
}

static const struct scheme {
    const char *prefix;
    bool tls, is_socket;
} schemes[] = {{"redis://"},
               {"valkey://"},
               {"rediss://", .tls = true},
               {"valkeys://", .tls = true},
               {"unix://", .is_socket = true}};

static const struct scheme *scheme_of(const char *uri)
{
    for (size_t i = 0; i < LENGTH(schemes); i++)
        if (strncasecmp(uri, schemes[i].prefix, strlen(schemes[i].prefix)) == 0)
            return &schemes[i];
    return NULL;
}

static const char *parse_uri(struct endpoint *endpoint, const char *uri)
{
    const struct scheme *scheme = scheme_of(uri);

    *endpoint = (struct endpoint){.port = 6379, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    if (scheme == NULL)
        return "it must start with redis://, rediss://, valkey://, valkeys:// or unix://";
    endpoint->tls = scheme->tls;

    const char *rest = uri + strlen(scheme->prefix);
    const char *at = memrchr(rest, '@', strcspn(rest, "/"));
    if (at != NULL) {
        const char *colon = memchr(rest, ':', (size_t)(at - rest));

        if (!decode(endpoint->user, sizeof endpoint->user, rest, colon ? colon : at) ||
            (colon && !decode(endpoint->password, sizeof endpoint->password, colon + 1, at)))
            return "the user or password is too long, or has a % that is not an escape (write %25)";
        rest = at + 1;
    }
    return scheme->is_socket ? parse_socket(endpoint, rest) : parse_host(endpoint, rest);
}

bool uri_parse(struct endpoint *endpoint, const char *uri, struct problem *problem)
{
    const char *fault = parse_uri(endpoint, uri);

    return fault == NULL || bad_input(problem, "bad URI: %s", fault);
}

void uri_remove_password(char *word)
{
    char *login = NULL;

    for (char *at = word; *at != '\0' && login == NULL; at++)
        if (scheme_of(at) != NULL)
            login = at + strlen(scheme_of(at)->prefix);
    if (login == NULL || *login == '/')
        return;

    /* A / in the password should have been escaped, but it is a password all the same. */
    char *at = memrchr(login, '@', strcspn(login, "/")), *const colon = strchr(login, ':');
    if (at == NULL)
        at = strrchr(login, '@');
    if (at != NULL && colon != NULL && colon < at) {
        const size_t kept = strlen(at) + 1;

        memmove(colon, at, kept);
        memset(colon + kept, 0, (size_t)(at - colon));
    }
}

bool endpoint_move(struct endpoint *endpoint, const char *host, long long port)
{
    if (port < 1 || port > 65535 || strlen(host) >= HOST_SIZE || strcmp(host, "?") == 0 ||
        (*host == '\0' && endpoint->host[0] == '\0'))
        return false;
    if (*host != '\0')
        snprintf(endpoint->host, HOST_SIZE, "%s", host);
    endpoint->port = (unsigned)port;
    endpoint->path[0] = endpoint->hostname[0] = '\0';
    endpoint->named_by = NAMED_BY_CLUSTER;
    return true;
}

bool endpoint_redirect(struct endpoint *endpoint, const char *address)
{
    const char *colon = strrchr(address, ':');
    char host[HOST_SIZE];
    unsigned port;

    if (colon == NULL || colon - address >= HOST_SIZE ||
        !number(&port, colon + 1, strchr(colon, '\0'), 1, 65535))
        return false;
    snprintf(host, sizeof host, "%.*s", (int)(colon - address), address);
    return endpoint_move(endpoint, host, port);
}

bool same_address(const struct endpoint *first, const struct endpoint *second)
{
    return first->port == second->port && strcmp(first->host, second->host) == 0 &&
           strcmp(first->path, second->path) == 0;
}

bool is_ip_address(const char *host)
{
    struct in6_addr address;

    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}
