#include "cli/options/keys.h"

#include <string.h>

void warn_if_exposed(const struct master *master)
{
    if (master->exposed)
        note("warning: others can read or change the key file %s; run chmod 600 on it",
             master->path);
}

int check_key_option(const char *path)
{
    return path != NULL && strcmp(path, "-") == 0
               ? fail(EXIT_USAGE, "stdin is for the data; give -K a file, or a pipe such as <(...)")
               : EXIT_DONE;
}

int read_key(const char *path, hlg_key **key)
{
    struct master master;
    struct problem problem;

    if (check_key_option(path) != EXIT_DONE)
        return EXIT_USAGE;
    if (!master_read(&master, path, FROM_FILE_OR_PIPE, &problem))
        return report_problem(&problem);
    warn_if_exposed(&master);
    *key = master.key;
    return EXIT_DONE;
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
