/* The saved output of `redis-cli monitor`, reduced to what it says about sketches. */
#ifndef HARDENED_SURVEY_MONITOR_H
#define HARDENED_SURVEY_MONITOR_H

#include "common/util/array.h"
#include "common/util/problem.h"

#include <hllguard/base.h>

enum {
    MONITOR_LINE_MAX = 4 << 20 /* of a longer line, only the whole words in so much are read */
};

struct seen_command {
    enum verb {
        VERB_OTHER,
        VERB_ADD,    /* the key, and then the elements */
        VERB_COUNT,  /* the keys */
        VERB_MERGE,  /* the destination, and then the sources */
        VERB_MOVE,   /* RENAME or COPY: the source, and the destination */
        VERB_FETCH,  /* the keys whose values the client reads, which may be of any type */
        VERB_STORE,  /* the keys that the client sets to a sketch */
        VERB_EXPIRE, /* the key; see `ttl` */
        VERB_DELETE  /* the keys */
    } verb;
    const char *name; /* in capitals */
    uint64_t line;
    bool in_script;
    bool is_protected; /* our module or scripts sent it, so its elements may be tokens */
    long long ttl;     /* in seconds */
    ARRAY(hlg_bytes) words;
};

static inline bool is_union(const struct seen_command *command)
{
    return (command->verb == VERB_COUNT || command->verb == VERB_MERGE) && command->words.count > 1;
}

/* The command lasts only for the call. */
typedef bool command_taker(void *context, const struct seen_command *command,
                           struct problem *problem);

/* Reads one line, without its ending, and decodes it in place; a NUL must follow it. A last word
 * with no closing quote is left out. `command` starts zeroed, and the caller frees its words. */
bool monitor_parse(struct seen_command *command, char *line, size_t size, struct problem *problem);

/* Reads a file, which may be gzipped; "-" is stdin. It fails if the file has no command at all. */
bool monitor_read(const char *path, command_taker *take, void *context, struct problem *problem);

#endif
