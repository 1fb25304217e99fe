/* What the two kinds of `hllguard add` share. An int result is an exit code. */
#ifndef HARDENED_BACKFILL_JOB_H
#define HARDENED_BACKFILL_JOB_H

#include "cli/options/keys.h"
#include "cli/options/server.h"
#include "hardened/backfill/sender.h"

struct add_options {
    struct server_options server;
    struct key_options key;
    struct texts also;
    const char *policy, *time_format;
    struct number expire;
    struct input_format input;
    bool json;
};

struct add_job {
    const struct add_options *options;
    const char *target; /* a key, or a template */
    char *const *paths;
    int path_count;
    struct input_format input; /* that of the options, and the fields of the template */
    struct endpoint endpoint;
    struct sender sender;
    uint64_t elements, skipped;
};

/* Into the key that is named, and those of --also. */
int add_to_named_keys(struct add_job *job);
/* Each row into the key that the template makes of it, and that key's companions. */
int add_by_policy(struct add_job *job);

/* Connects, and gives the input to `handle`. When the input pauses, and at its end, calls
 * `send_held` and waits for the server. */
int job_run(struct add_job *job, batch_handler *handle, int (*send_held)(void *context),
            void *context);
int job_send(struct add_job *job, const struct destination *to, const struct token *tokens,
             size_t count);

/* Ends a job that has run. Takes `fields`, which under --json follow the common ones. */
int job_report(const struct add_job *job, json_t *fields);

#endif
