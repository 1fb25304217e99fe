/* The master key and its scopes, from the command line. */
#ifndef CLI_OPTIONS_KEYS_H
#define CLI_OPTIONS_KEYS_H

#include "cli/options/options.h"
#include "hardened/policy/master.h"

struct key_options {
    const char *file;
    struct texts scopes;
    struct choice canon;
};

// clang-format off
#define KEY_OPTIONS(into) \
    TEXT("key", 'K', (into).file, "FILE", "the master key, from hllguard keygen"), \
    TEXTS("scope", (into).scopes, "S", "the counter and period, such as visitors:2026-12-25")
#define CANON_OPTION(into) CHOICE("canon", (into).canon, "C", "canonical form", canon_name, \
    "canonical form: none (default), ip, ip64, ip64-nat, uuid or fold")
// clang-format on

choice_name canon_name;

void warn_if_exposed(const struct master *master);

/* Refuses -K -. `path` may be NULL. */
int check_key_option(const char *path);

int read_key(const char *path, hlg_key **key);

/* Leaves `key` NULL if there is no -K. -K needs from one to `most_scopes` of --scope. */
int load_key(const struct key_options *options, size_t most_scopes, hlg_key **key);

int derive_scope(const struct key_options *options, const hlg_key *key, const char *name,
                 hlg_scope **scope);

/* Both steps, for a command with one scope. Leaves `scope` NULL if there is no -K. */
int load_scope(const struct key_options *options, hlg_scope **scope);

#endif
