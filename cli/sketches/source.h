/* A sketch that a command was given: a file, plain or keyed, or a key on the user's server. */
#ifndef CLI_SKETCHES_SOURCE_H
#define CLI_SKETCHES_SOURCE_H

#include "cli/options/server.h"
#include "cli/sketches/text.h"
#include "common/redis/fetch.h"

#include <hllguard/keyed.h>

#define NO_SUCH_KEY "the server has no such key; check its name, and the database in the URI"

struct sketch_source {
    const char *name;
    unsigned database; /* of a key */
    struct sketch_text saved;
    char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty for a plain value */
    hlg_bytes value;                    /* all of it, or the part inside a keyed file */
    unsigned mark;                      /* or MARK_NONE */
    hlg_value_info info;
};

/* Succeeds for an invalid value too. The caller frees `*source`, even after a failure. */
int read_sketch(const char *path, struct sketch_source **source);
int fetch_sketch(const struct server_options *options, const char *key,
                 struct sketch_source **source);

/* The user's server. Set `endpoint`, zero the rest, and end with pipeline_close. */
struct key_reader {
    struct endpoint endpoint;
    struct pipeline pipeline;
};

/* The same for one of several keys, which messages call `name`. An absent key has size 0. */
int read_key_value(struct key_reader *server, const char *name, hlg_bytes key,
                   struct sketch_source **source);

/* Refuses an invalid value, with the reason; warns of an irregular one. */
int require_sketch(const struct sketch_source *source);

/* Decodes an accepted value into a new sketch. */
int decode_sketch(const struct sketch_source *source, hlg_sketch **sketch);

/* For commands that only read: checks a keyed file's MAC, or says that there is no key to. */
int authenticate_sketch(const struct sketch_source *source, const hlg_key *key,
                        const char *scope_name);

/* Finds the canonical form under which the key and scope give the file's key id. */
int scope_of_sketch(const struct sketch_source *source, const hlg_key *key, const char *name,
                    hlg_scope **scope);

/* Authenticates a keyed file, and folds it in. */
int merge_keyed(const struct sketch_source *source, hlg_keyed *keyed, const hlg_scope *scope);

#endif
