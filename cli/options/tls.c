#include "cli/options/tls.h"

#include "cli/output/console.h"
#include "common/util/table.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

/* Returns a file's certificates and keys, or NULL. It never prompts for a passphrase. */
static STACK_OF(X509_INFO) * read_pem(const char *path)
{
    BIO *file = path != NULL ? BIO_new_file(path, "r") : NULL;
    STACK_OF(X509_INFO) *items =
        file != NULL ? PEM_X509_INFO_read_bio(file, NULL, NULL, NULL) : NULL;

    BIO_free(file);
    return items;
}

/* These three return NULL, or what is wrong. */

static const char *use_key(SSL_CTX *context, const STACK_OF(X509_INFO) * items, const char *absent)
{
    for (int i = 0; i < sk_X509_INFO_num(items); i++) {
        const X509_PKEY *key = sk_X509_INFO_value(items, i)->x_pkey;

        if (key != NULL && key->dec_pkey == NULL)
            return "the client's key is encrypted; write --cert-key <(openssl pkey -in FILE)";
        if (key != NULL && SSL_CTX_use_PrivateKey(context, key->dec_pkey) == 1)
            return NULL;
    }
    return absent;
}

/* The first certificate is the client's own, and any others lead to its authority. */
static const char *use_chain(SSL_CTX *context, const STACK_OF(X509_INFO) * items)
{
    bool usable = true;
    int count = 0;

    for (int i = 0; i < sk_X509_INFO_num(items) && usable; i++) {
        X509 *certificate = sk_X509_INFO_value(items, i)->x509;

        if (certificate != NULL)
            usable = count++ == 0 ? SSL_CTX_use_certificate(context, certificate) == 1
                                  : SSL_CTX_add1_chain_cert(context, certificate) == 1;
    }
    if (count == 0 || !usable)
        return "no client certificate could be loaded; --cert takes a PEM file, and a certificate "
               "that OpenSSL does not find too weak";
    return SSL_CTX_check_private_key(context) == 1
               ? NULL
               : "--cert-key is not the key of the certificate in --cert";
}

static const char *load_files(SSL_CTX *context, const struct tls_options *options)
{
    if ((options->authorities != NULL ? SSL_CTX_load_verify_file(context, options->authorities)
                                      : SSL_CTX_set_default_verify_paths(context)) != 1)
        return "no certificate authority could be loaded; --cacert takes a PEM file";
    if (options->certificate == NULL)
        return NULL;

    /* The key comes first, so that one that does not fit is told from one that cannot be read. */
    STACK_OF(X509_INFO) *keys = read_pem(options->key), *chain = read_pem(options->certificate);
    const char *fault =
        options->key != NULL
            ? use_key(context, keys, "no private key could be loaded; --cert-key takes a PEM file")
            : use_key(context, chain, "--cert holds no private key; name its file with --cert-key");

    if (fault == NULL)
        fault = use_chain(context, chain);
    sk_X509_INFO_pop_free(keys, X509_INFO_free);
    sk_X509_INFO_pop_free(chain, X509_INFO_free);
    return fault;
}

int parse_tls(const struct tls_options *options, struct endpoint *endpoint)
{
    static SSL_CTX *context;
    const char *const paths[] = {options->authorities, options->certificate, options->key};
    static const char *const names[] = {"cacert", "cert", "cert-key"};

    endpoint->sni = options->sni;
    if ((endpoint->credentials = context) != NULL)
        return EXIT_DONE;
    for (size_t i = 0; i < LENGTH(paths); i++) {
        if (paths[i] != NULL && !endpoint->tls)
            return fail(EXIT_USAGE, "--%s is for TLS: start the URI with rediss://", names[i]);
        /* To open it, only to see if that works, would spoil a named pipe. */
        if (paths[i] != NULL && access(paths[i], R_OK) != 0)
            return fail(EXIT_USAGE, "%s: cannot open it: %s; check the path", paths[i],
                        strerror(errno));
    }
    if (options->key != NULL && options->certificate == NULL)
        return fail(EXIT_USAGE, "--cert-key needs its certificate; give that with --cert");
    if (options->sni != NULL && !endpoint->tls)
        return fail(EXIT_USAGE, "--sni is for TLS: start the URI with rediss://");
    if (options->sni != NULL && (*options->sni == '\0' || strlen(options->sni) > 255))
        return fail(EXIT_USAGE, "--sni takes a host name");
    if (!endpoint->tls)
        return EXIT_DONE;
    if ((endpoint->credentials = context = SSL_CTX_new(TLS_client_method())) == NULL)
        return fail(EXIT_INCOMPLETE, "OpenSSL could not be set up");
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* A reply says how long it is, so one that is cut short is noticed without TLS's help. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);

    const char *fault = load_files(context, options);
    ERR_clear_error();
    return fault == NULL ? EXIT_DONE : fail(EXIT_INCOMPLETE, "%s", fault);
}
