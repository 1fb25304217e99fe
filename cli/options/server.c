#include "cli/options/server.h"

#include "common/util/escapes.h"

#include <string.h>

// NOLINTBEGIN(bugprone-suspicious-missing-comma): each item has its index
static const char *const advice[OBSTACLES] = {
    [OBSTACLE_LOADING] = "Try again when the server has loaded its data",
    [OBSTACLE_BUSY] = "Try again when the script that holds up the server has ended",
    [OBSTACLE_SLOT_MOVING] = "A slot is being moved; try again when it has arrived",
    [OBSTACLE_CLUSTER_DOWN] = "redis-cli --cluster check HOST:PORT shows what the cluster lacks",
    [OBSTACLE_LINK_DOWN] = "This is a replica that has lost its primary; name the primary",
    [OBSTACLE_READ_ONLY] = "Name the primary, or a Sentinel with --sentinel NAME",
    [OBSTACLE_TOO_FEW_REPLICAS] = "Try again when min-replicas-to-write replicas are connected",
    [OBSTACLE_OUT_OF_MEMORY] = "Free some of the server's memory, or raise its maxmemory",
    [OBSTACLE_CANNOT_SAVE] = "The server cannot save its data; its log says why",
    [OBSTACLE_PROTECTED_MODE] = "Give the server a password, or connect from its own machine",
    [OBSTACLE_TOO_MANY_CLIENTS] = "Try again later, or raise the server's maxclients",

    [OBSTACLE_PASSWORD_NEEDED] = "Put it in REDISCLI_AUTH",
    [OBSTACLE_PASSWORD_UNWANTED] = "Take it out of the URI, or unset REDISCLI_AUTH",
    [OBSTACLE_WRONG_LOGIN] =
        "Check the user in the URI, and the password there or in REDISCLI_AUTH",
    [OBSTACLE_USER_ALONE] =
        "The URI has a user and no password; a password alone is written :PASSWORD@HOST",
    [OBSTACLE_SENTINEL_LOGIN] =
        "A Sentinel's own login goes in HLLGUARD_SENTINEL_AUTH and HLLGUARD_SENTINEL_USER",

    [OBSTACLE_MAYBE_TLS] = "If this port takes TLS, start the URI with rediss://",
    [OBSTACLE_MAYBE_PLAIN] = "Is this port plain redis://?",
    [OBSTACLE_PLAIN_OR_FULL] =
        "Either the server has reached its maxclients, or this port is plain redis://",
    [OBSTACLE_CERTIFICATE_NEEDED] =
        "The server asks for a client certificate; give --cert and --cert-key",
    [OBSTACLE_CERTIFICATE_REFUSED] =
        "Check that --cert is in date, and signed by the server's tls-ca-cert-file",
    [OBSTACLE_UNTRUSTED] = "It must be in date, and signed by an authority in --cacert",
    [OBSTACLE_MISNAMED] = "Use the name on the certificate, in the URI or with --sni",
    [OBSTACLE_MISNAMED_NODE] = "Give --sni a name that is on every node's certificate, or set each "
                               "node's cluster-announce-hostname to the name on its own",
    [OBSTACLE_MISNAMED_PRIMARY] =
        "Give --sni a name that is on the Sentinel's and the servers' certificates, or let the "
        "Sentinel watch host names, with resolve-hostnames and announce-hostnames",

    [OBSTACLE_MAYBE_SENTINEL] = "For a Sentinel, name its primary with --sentinel NAME",
    [OBSTACLE_NOT_SENTINEL] = "With --sentinel, the URI names one, usually on port 26379",
    [OBSTACLE_NO_SUCH_SERVICE] = "SENTINEL MASTERS lists its names",
    [OBSTACLE_SLOW_FAILOVER] =
        "The Sentinel still names it as the primary; if a failover needs longer, raise --timeout",
    [OBSTACLE_MAYBE_CLUSTER] = "If it is not a cluster, add --standalone",
    [OBSTACLE_CLUSTER_FORBIDDEN] =
        "Grant +cluster|slots and +cluster|nodes, or read each primary with --standalone",
    [OBSTACLE_HOSTNAME_FORBIDDEN] =
        "If it is set already, let this user read it with +cluster|nodes",
    [OBSTACLE_NO_HOSTNAME] = "That node needs a cluster-announce-hostname",
    [OBSTACLE_NO_ADDRESS] = "Its nodes announce no address; name the key's own node, or set "
                            "cluster-preferred-endpoint-type",
    [OBSTACLE_SHARED_ADDRESS] =
        "Give each node an address of its own, or read each with --standalone",
    [OBSTACLE_PROXY_CLUSTER] = "If it is a proxy that does not pass CLUSTER on, add --standalone",
    [OBSTACLE_PROXY_SCAN] =
        "If it is a proxy that does not pass INFO or SCAN on, name each server behind it in turn",

    [OBSTACLE_DATABASES_FORBIDDEN] = "Grant +info and +select, or name one database in the URI, as "
                                     "in redis://HOST/0 or unix:///PATH?db=0",
    [OBSTACLE_LINK_UNKNOWN] = "Grant +info, or name the primary",
    [OBSTACLE_ONLY_GET] = "GETRANGE was refused first: the key is not a string, or this is an "
                          "Active-Active database, where reading a sketch needs +get",

    [OBSTACLE_WRITE_FORBIDDEN] = "If an ACL refused it, grant +eval +evalsha +getrange +setrange "
                                 "+pfadd +expire +del, on these keys and on ~hllguard:*. The "
                                 "server module also needs +hllguard.pfadd, and a cluster +asking",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

int parse_endpoint(const struct server_options *options, struct endpoint *endpoint)
{
    const char *password = getenv("REDISCLI_AUTH");
    struct problem problem;

    if (options->uri == NULL)
        return fail(EXIT_USAGE, "name the server with -u URI; there is no default");
    if (!uri_parse(endpoint, options->uri, &problem))
        return report_problem(&problem);
    endpoint->advice = advice;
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
    return parse_tls(&options->tls, endpoint);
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
