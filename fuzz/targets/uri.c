/* A URI that parses names a server, and means the same with every character escaped. */
#include "common/redis/uri.h"
#include "fuzz/fuzz.h"

static char *put_escaped(char *out, const char *text, const char *after)
{
    while (*text != '\0')
        out += snprintf(out, 4, "%%%02x", (unsigned char)*text++);
    return stpcpy(out, after);
}

static void check_respelling(const struct endpoint *at)
{
    const bool is_socket = at->path[0] != '\0';
    struct endpoint again;
    struct problem problem;
    char uri[3 * sizeof again];
    char *end = stpcpy(uri, is_socket ? "unix://" : at->tls ? "rediss://" : "redis://");

    end = put_escaped(end, at->user, ":");
    end = put_escaped(end, at->password, is_socket ? "@/" : "@");
    end = put_escaped(end, is_socket ? at->path + 1 : at->host, "");
    if (is_socket)
        snprintf(end, 32, "?db=%u", at->database);
    else
        snprintf(end, 32, ":%u/%u", at->port, at->database);
    REQUIRE(uri_parse(&again, uri, &problem));
    REQUIRE(strcmp(again.user, at->user) == 0 && strcmp(again.password, at->password) == 0);
    REQUIRE(strcmp(again.host, at->host) == 0 && strcmp(again.path, at->path) == 0);
    REQUIRE(again.port == at->port && again.database == at->database && again.tls == at->tls);
}

static void check_without_password(const struct endpoint *at, char *uri)
{
    struct endpoint again;
    struct problem problem;

    uri_remove_password(uri);
    REQUIRE(uri_parse(&again, uri, &problem) && again.password[0] == '\0');
    REQUIRE(strcmp(again.user, at->user) == 0 && again.database == at->database);
    REQUIRE(strcmp(again.host, at->host) == 0 && strcmp(again.path, at->path) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct endpoint endpoint = {.host = "here"};
    struct problem problem;
    char *text = as_string(data, size);

    if (endpoint_redirect(&endpoint, text))
        REQUIRE(endpoint.host[0] != '\0' && endpoint.port >= 1 && endpoint.port <= 65535);
    if (uri_parse(&endpoint, text, &problem)) {
        REQUIRE((endpoint.path[0] == '/') != (endpoint.host[0] != '\0'));
        check_respelling(&endpoint);
        check_without_password(&endpoint, text);
    }
    free(text);
    return 0;
}
