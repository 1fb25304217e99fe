/* A master key, from its file, with the public numbers by which marks name it. */
#ifndef HARDENED_POLICY_MASTER_H
#define HARDENED_POLICY_MASTER_H

#include "common/util/problem.h"

#include <hllguard/key.h>

enum {
    COLOURS = 4,
    LIVES = 1 << 16
};

struct master {
    const char *path; /* as given; POLICY_PLAIN for no key */
    hlg_key *key;     /* NULL for plain */
    bool exposed;     /* other users can read or change its file: warn */
    /* The key id of the scope "hllguard-module". The rest is taken from it, and is as public. */
    char fingerprint[HLG_KEY_ID_LENGTH + 1];
    uint32_t multiplier, addend;
    unsigned colour;
};

enum master_source {
    FROM_FILE,        /* for a server, which must not wait */
    FROM_FILE_OR_PIPE /* such as <(...) */
};

/* `path` must outlive the master. Free master->key with hlg_key_free. No message quotes the file.
 */
bool master_read(struct master *master, const char *path, enum master_source source,
                 struct problem *problem);

/* Fills in the public numbers of master->key. */
void master_describe(struct master *master);

/* Returns the mark of a life, which is below LIVES. */
unsigned master_life_mark(const struct master *master, hlg_canon canon, unsigned life);

#endif
