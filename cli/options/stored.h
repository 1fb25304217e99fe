/* The stored value that a log is checked against, and how its elements were hashed. */
#ifndef CLI_OPTIONS_STORED_H
#define CLI_OPTIONS_STORED_H

#include "audit/explain/explain.h"
#include "cli/options/keys.h"
#include "cli/options/policy.h"
#include "cli/sketches/source.h"

struct stored_options {
    const char *sketch_file, *redis_key, *policy;
    struct key_options key;
    struct server_options server;
};

struct stored_counter {
    struct sketch_source *source; /* NULL if no value was named */
    struct stored_value value;
    struct feed feed;
    hlg_canon canon; /* of the tokens; for a plain feed, of the recount alone */

    struct policy policy;
    struct keyring keyring;
    struct master master;
    hlg_scope *scope;
};

/* Fills a zeroed counter, which is freed even after a failure. Returns an exit code. */
int load_stored_counter(const struct stored_options *options, struct stored_counter *counter);
void stored_counter_free(struct stored_counter *counter);

#endif
