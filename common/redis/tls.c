#include "common/redis/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdbool.h>

enum {
    PEM_FILE_MAX = 1 << 20
};

/* OpenSSL would otherwise prompt, and without a terminal take the answer from our input. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is OpenSSL's
static int decline_passphrase(char *passphrase, int capacity, int writing, void *asked)
{
    (void)passphrase, (void)capacity, (void)writing;
    *(bool *)asked = true;
    return -1;
}

/* Returns the file's text, which is empty if it cannot be read, or NULL if memory ran out. The
 * text can be rewound, as a pipe cannot, and is wiped when it is freed. */
static BIO *read_whole(const char *path)
{
    BIO *file = BIO_new_file(path, "r"), *text = BIO_new(BIO_s_secmem());
    char block[4096];
    int size;

    if (text != NULL)
        BIO_set_flags(text, BIO_FLAGS_NONCLEAR_RST);
    while (file != NULL && text != NULL && BIO_pending(text) < PEM_FILE_MAX &&
           (size = BIO_read(file, block, sizeof block)) > 0)
        BIO_write(text, block, size);
    OPENSSL_cleanse(block, sizeof block);
    BIO_free(file);
    return text;
}

static bool use_key(SSL_CTX *context, BIO *text, bool *encrypted)
{
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, decline_passphrase, encrypted);
    const bool used = key != NULL && SSL_CTX_use_PrivateKey(context, key) == 1;

    EVP_PKEY_free(key);
    return used;
}

/* The first certificate is the client's own, and any others lead to its authority. */
static bool use_chain(SSL_CTX *context, BIO *text, bool *encrypted)
{
    X509 *certificate = PEM_read_bio_X509_AUX(text, NULL, decline_passphrase, encrypted);
    bool used = certificate != NULL && SSL_CTX_use_certificate(context, certificate) == 1;

    X509_free(certificate);
    while (used && (certificate = PEM_read_bio_X509(text, NULL, decline_passphrase, encrypted))) {
        used = SSL_CTX_add1_chain_cert(context, certificate) == 1;
        X509_free(certificate);
    }
    return used;
}

static enum tls_result load_identity(SSL_CTX *context, const struct tls_files *files)
{
    BIO *text = read_whole(files->key != NULL ? files->key : files->certificate);
    bool encrypted = false;

    /* In this order, a key that does not fit is told apart from one that cannot be read. */
    const bool has_key = text != NULL && use_key(context, text, &encrypted);
    if (has_key && files->key != NULL) {
        BIO_free(text);
        text = read_whole(files->certificate);
    }

    const bool has_certificate =
        has_key && text != NULL && BIO_reset(text) == 1 && use_chain(context, text, &encrypted);
    BIO_free(text);
    if (encrypted)
        return TLS_KEY_ENCRYPTED;
    if (!has_key)
        return files->key != NULL ? TLS_NO_KEY : TLS_NO_KEY_IN_CERTIFICATE;
    if (!has_certificate)
        return TLS_NO_CERTIFICATE;
    return SSL_CTX_check_private_key(context) == 1 ? TLS_LOADED : TLS_KEY_MISMATCH;
}

enum tls_result tls_load(const struct tls_files *files, SSL_CTX **credentials)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    enum tls_result result = TLS_LOADED;

    if (context == NULL)
        return TLS_UNAVAILABLE;
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF
    /* A reply says how long it is, so one that is cut short is noticed without TLS's help. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
#endif
    if ((files->authorities != NULL
             ? SSL_CTX_load_verify_locations(context, files->authorities, NULL)
             : SSL_CTX_set_default_verify_paths(context)) != 1)
        result = TLS_NO_AUTHORITY;
    else if (files->certificate != NULL)
        result = load_identity(context, files);
    ERR_clear_error();
    if (result == TLS_LOADED)
        *credentials = context;
    else
        SSL_CTX_free(context);
    return result;
}
