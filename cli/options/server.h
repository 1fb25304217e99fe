/* The user's own server, from the command line. */
#ifndef CLI_OPTIONS_SERVER_H
#define CLI_OPTIONS_SERVER_H

#include "cli/options/options.h"
#include "cli/options/tls.h"
#include "common/util/array.h"

struct server_options {
    const char *uri, *sentinel;
    struct tls_options tls;
    struct number timeout;
    bool standalone, quoted_input;
};

// clang-format off
#define SERVER_OPTIONS(into) \
    TEXT("uri", 'u', (into).uri, "URI", "redis[s]://, valkey[s]:// or unix:///path; password from REDISCLI_AUTH"), \
    TEXT("cacert", 0, (into).tls.authorities, "FILE", "trust these authorities for rediss://, not the system's"), \
    TEXT("cert", 0, (into).tls.certificate, "FILE", "the client certificate to show"), \
    TEXT("cert-key", 0, (into).tls.key, "FILE", "its private key, if that is in another file"), \
    TEXT("sni", 0, (into).tls.sni, "NAME", "the name to ask for, and to expect on the server's certificate"), \
    TEXT("sentinel", 0, (into).sentinel, "NAME", "the URI names a Sentinel; use its primary of this name"), \
    FLAG("standalone", 0, (into).standalone, "do not ask whether the server is part of a cluster"), \
    FLAG("quoted-input", 0, (into).quoted_input, "read key names with redis-cli's quoting, as in \"a\\x00b\""), \
    NUMBER("timeout", 0, (into).timeout, 1, 3600, "seconds to wait for the server (default 10)")
// clang-format on

/* It may be called again with the same options: their files are read only once. */
int parse_endpoint(const struct server_options *options, struct endpoint *endpoint);

/* The key that `word` names, which --quoted-input lets hold any byte. A NUL follows it, uncounted.
 * `name` starts zeroed, and the caller frees it, even after a failure. */
int parse_key_name(const struct server_options *options, const char *word, byte_array *name);

#endif
