#include "cli/options/keys.h"

#include "common/input/files.h"
#include "common/input/spelling.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

enum {
    KEY_FILE_MAX = 1 << 14
};

/* No message quotes the file: a faulty line may still be most of a key. */
static int parse_key(const char *path, const char *text, size_t size, hlg_key **key)
{
    size_t line;

    if (size > KEY_FILE_MAX)
        return fail(EXIT_USAGE, "%s: too large to be a key file; make one with hllguard keygen",
                    path);

    const hlg_status status = hlg_key_parse(key, text, size, &line);
    if (status == HLG_OK)
        return EXIT_DONE;
    if (status == HLG_ERR_VERSION)
        return fail(EXIT_USAGE, "%s: line %zu: this key is from a later hllguard; upgrade", path,
                    line);
    if (status != HLG_ERR_KEY_SYNTAX)
        return out_of_memory();
    if (line == 0)
        return fail(EXIT_USAGE, "%s has no key in it; make one with hllguard keygen", path);
    return fail(EXIT_USAGE,
                "%s: line %zu: a key file has one line, \"hllguard-key-v1 PRF\" and 64 "
                "hex digits, in UTF-8; make one with hllguard keygen",
                path, line);
}

int read_key(const char *path, hlg_key **key)
{
    struct stat status;
    size_t size;
    int descriptor;

    if (strcmp(path, "-") == 0)
        return fail(EXIT_USAGE, "stdin is for the data; give -K a file, or a pipe such as <(...)");
    /* A key given in place of its file's name is not repeated into a log. */
    if (strstr(path, "hllguard-key-v") != NULL || strspn(path, "0123456789abcdefABCDEF") == 64)
        return fail(EXIT_USAGE, "-K takes the name of a key file, never the key itself");

    char *text = sodium_malloc(KEY_FILE_MAX + 1);
    int code = text != NULL ? open_input(path, &descriptor) : out_of_memory();

    if (code == EXIT_DONE) {
        code = read_bytes(path, descriptor, text, KEY_FILE_MAX + 1, &size);
        if (code == EXIT_DONE)
            code = parse_key(input_name(path), text, size, key);
        if (code == EXIT_DONE && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
            (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
            note("warning: others can read or change the key file %s; run chmod 600 on it", path);
        close_input(descriptor);
    }
    sodium_free(text);
    return code;
}

int load_key(const struct key_options *options, size_t most_scopes, hlg_key **key)
{
    *key = NULL;
    if (options->file == NULL)
        return options->scopes.count == 0 && !options->canon.given
                   ? EXIT_DONE
                   : fail(EXIT_USAGE, "--scope and --canon need a key: add -K FILE");
    if (options->scopes.count == 0)
        return fail(EXIT_USAGE, "-K needs --scope, which names the counter and the period, as in "
                                "--scope visitors:2026-12-25; there is no default");
    if (options->scopes.count > most_scopes)
        return fail(EXIT_USAGE, "--scope is given too many times");
    return read_key(options->file, key);
}

const char *canon_name(int canon)
{
    return hlg_canon_name((hlg_canon)canon);
}

int derive_scope(const struct key_options *options, const hlg_key *key, const char *name,
                 hlg_scope **scope)
{

    *scope = NULL;

    if (*name == '\0')
        return fail(EXIT_USAGE, "the scope is empty; name the counter and the period");
    return hlg_scope_new(scope, key, (hlg_canon)options->canon.index, name) == HLG_OK
               ? EXIT_DONE
               : out_of_memory();
}

int load_scope(const struct key_options *options, hlg_scope **scope)
{
    hlg_key *key;
    int code = load_key(options, 1, &key);

    *scope = NULL;
    if (key != NULL)
        code = derive_scope(options, key, options->scopes.items[0], scope);
    hlg_key_free(key);
    return code;
}

int reject_element(const struct key_options *options, struct batch *batch, size_t index,
                   hlg_status status)
{
    return status == HLG_ERR_ELEMENT
               ? reject_spelling(batch, index, (hlg_canon)options->canon.index)
               : out_of_memory();
}
