#include "cli/options/server.h"

#include "common/redis/quoting.h"
#include "common/util/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int parse_tls(const struct server_options *options, struct endpoint *endpoint)
{
    static struct ssl_ctx_st *credentials;
    const struct {
        const char *option, *path;
    } files[] = {{"cacert", options->tls.authorities},
                 {"cert", options->tls.certificate},
                 {"cert-key", options->tls.key}};

    for (size_t i = 0; i < LENGTH(files) && credentials == NULL; i++) {
        if (files[i].path == NULL)
            continue;
        if (!endpoint->tls)
            return fail(EXIT_USAGE, "--%s is for TLS: start the URI with rediss://",
                        files[i].option);
        /* To open it, only to see if that works, would spoil a named pipe. */
        if (access(files[i].path, R_OK) != 0)
            return fail(EXIT_USAGE, "%s: cannot open it: %s; check the path", files[i].path,
                        strerror(errno));
    }
    if (options->tls.key != NULL && options->tls.certificate == NULL)
        return fail(EXIT_USAGE, "--cert-key needs its certificate; give that with --cert");
    if (options->sni != NULL && !endpoint->tls)
        return fail(EXIT_USAGE, "--sni is for TLS: start the URI with rediss://");
    if (options->sni != NULL && (*options->sni == '\0' || strlen(options->sni) > 255))
        return fail(EXIT_USAGE, "--sni takes a host name");

    const char *problem =
        endpoint->tls && credentials == NULL ? tls_load(&options->tls, &credentials) : NULL;
    endpoint->credentials = credentials;
    endpoint->sni = options->sni;
    return problem == NULL ? EXIT_DONE : fail(EXIT_INCOMPLETE, "%s", problem);
}

int parse_endpoint(const struct server_options *options, struct endpoint *endpoint)
{
    const char *password = getenv("REDISCLI_AUTH");

    if (options->uri == NULL)
        return fail(EXIT_USAGE, "name the server with -u URI; there is no default");

    const char *problem = uri_parse(endpoint, options->uri);
    if (problem != NULL)
        return fail(EXIT_USAGE, "bad URI: %s", problem);
    if (endpoint->password[0] == '\0' && password != NULL &&
        (size_t)snprintf(endpoint->password, sizeof endpoint->password, "%s", password) >=
            sizeof endpoint->password)
        return fail(EXIT_USAGE, "REDISCLI_AUTH is longer than 1,023 bytes");
    endpoint->timeout_seconds = (unsigned)number_or(options->timeout, DEFAULT_TIMEOUT_SECONDS);
    /* What a Sentinel watches is never a cluster. */
    endpoint->standalone = options->standalone || options->sentinel != NULL;
    endpoint->sentinel.service = options->sentinel;
    endpoint->sentinel.user = getenv("HLLGUARD_SENTINEL_USER");
    endpoint->sentinel.password = getenv("HLLGUARD_SENTINEL_AUTH");
    return parse_tls(options, endpoint);
}

int parse_key_name(const struct server_options *options, const char *word, byte_array *name)
{
    if (!bytes_append(name, word, strlen(word) + 1))
        return out_of_memory();
    name->count--;

    const char *problem =
        options->quoted_input ? unquote_name(word, name->items, &name->count) : NULL;
    name->items[name->count] = '\0';
    return problem == NULL ? EXIT_DONE : fail(EXIT_USAGE, "bad key name %s: %s", word, problem);
}
