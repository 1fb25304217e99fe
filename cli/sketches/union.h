/* The union of sketches from files and from the user's server, which is only read. */
#ifndef CLI_SKETCHES_UNION_H
#define CLI_SKETCHES_UNION_H

#include "cli/options/keys.h"
#include "cli/sketches/source.h"
#include "cli/sketches/union_plan.h"

struct union_options {
    struct server_options server;
    struct key_options key;
    const char *policy;
    bool skip_missing;
};

// clang-format off
#define UNION_OPTIONS(into) \
    SERVER_OPTIONS((into).server), \
    TEXT("policy", 0, (into).policy, "FILE", "find the keys' scopes and companions in this policy"), \
    FLAG("skip-missing", 0, (into).skip_missing, "take a key that does not exist as empty")
// clang-format on

struct union_reader {
    const struct union_options *options; /* the caller sets this, and zeroes the rest */
    hlg_key *key;
    struct policy policy;
    struct endpoint endpoint;
    struct route route; /* opened for the first key */
    bool connected;
};

struct sketch_union {
    hlg_sketch *sketch;                 /* the caller frees it, even after a failure */
    size_t count;                       /* of the sketches that went into it */
    hlg_value_info info;                /* of the least valid */
    char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty unless they are keyed files */
    unsigned mark;
    char label[320]; /* "FIRST and 6 more" */
};

int check_union_options(const struct union_options *options);
int union_reader_open(struct union_reader *reader);
void union_reader_close(struct union_reader *reader);

/* Fills a zeroed union. Keyed files are authenticated under `scope_name` if there is a key. */
int read_union(struct union_reader *reader, const struct member *members, size_t count,
               const char *scope_name, struct sketch_union *result);

/* Refuses to combine what key ids or marks show to have different hashes. */
int require_same_hash(const struct sketch_union *first, const char *name, const char *key_id,
                      unsigned mark);

#endif
