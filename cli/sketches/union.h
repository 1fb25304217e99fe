/*
 * Unions of sketches from files and from the user's server, which is only read. An int result is
 * an exit code.
 *
 * Sketches are united only under one mark. Where the keys' own marks differ, their bridges are read
 * in their places and then, if there is a policy, their archives.
 */
#ifndef CLI_SKETCHES_UNION_H
#define CLI_SKETCHES_UNION_H

#include "cli/options/keys.h"
#include "cli/sketches/term.h"

struct union_options {
    struct server_options server;
    struct key_options key;
    const char *policy;
    bool skip_missing;
};

// clang-format off
#define UNION_OPTIONS(into) \
    SERVER_OPTIONS((into).server), \
    TEXT("policy", 0, (into).policy, "FILE", "find the keys' archives and witnesses in this policy"), \
    FLAG("skip-missing", 0, (into).skip_missing, "take a key that does not exist as empty")
// clang-format on

struct union_reader {
    const struct union_options *options; /* the caller sets this, and zeroes the rest */
    hlg_key *key;
    struct policy policy;
    struct key_reader server;
    term_array terms;
};

struct sketch_union {
    hlg_sketch *sketch;                 /* the caller frees it, even after a failure */
    hlg_value_info info;                /* of the least valid term */
    char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty unless a term is a keyed sketch file */
    unsigned mark;
    char label[320]; /* "FIRST and 6 more" */
};

int union_reader_open(struct union_reader *reader);
void union_reader_close(struct union_reader *reader);

/* Reads terms that have been named. Keyed files are authenticated under `scope_name`. */
int read_terms(struct union_reader *reader, struct term *terms, size_t count,
               const char *scope_name);

/* Finds a mark that all the terms have, for which it may replace keys by their archives. */
int find_common_mark(struct union_reader *reader, struct term *terms, size_t count, unsigned *mark);

/* Fills a zeroed union from some or all of those terms. */
int unite(struct union_reader *reader, const struct term *terms, size_t count, unsigned mark,
          struct sketch_union *result);

#endif
