/*
 * Tokens into any number of keys.
 *
 * Tokens must never be keyed twice, so the command is spelled pFADd, which a server takes as PFADD.
 * Our server module refuses that spelling on a key that its policy covers. The tokens then go by
 * HLLGUARD.TOKENS, with their key id for the module to check.
 *
 * A key with an expiry gets its tokens and EXPIRE in one transaction, so it never exists without.
 * Its first bytes are read beforehand, since EXPIRE would also apply to a key that is no sketch.
 * That read is a transaction too, which proves that the user may make one. EXPIRE would apply as
 * well to a sketch that the module refuses, so one that exists first gets an add of no tokens.
 */
#ifndef HARDENED_BACKFILL_SENDER_H
#define HARDENED_BACKFILL_SENDER_H

#include "common/redis/pipeline.h"

#include <hllguard/key.h>

enum {
    SENDER_TOKENS = 256 /* in a command: few enough not to hold up the server's other clients */
};

struct token {
    char text[HLG_TOKEN_LENGTH + 1];
};

struct destination {
    hlg_bytes key;
    const char *key_id;
    long expire; /* in seconds, or 0 to leave the key's expiry alone */
};

struct sender {
    struct pipeline pipeline; /* to drain and to close; it also has the error */
    /* If a key is no sketch, or the module refuses it, note that and go on with the others. */
    bool persevere;
    uint64_t refused; /* tokens */
    char first_refusal[CLIENT_ERROR_SIZE];
};

bool sender_open(struct sender *sender, const struct endpoint *endpoint);
/* Copies what it is given. The tokens have arrived once the pipeline is drained. */
bool sender_send(struct sender *sender, const struct destination *to, const struct token *tokens,
                 size_t count);

#endif
