/*
 * A model of the module: what each command must reply, and what every register and mark must then
 * be. It follows docs/formats.md, and shares no code with the module or with hardened/policy.
 */
#ifndef TESTS_HARDENED_MODULE_MODEL_H
#define TESTS_HARDENED_MODULE_MODEL_H

#include <hllguard/hllguard.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *what);

enum {
    REGISTERS = 1 << HLG_REDIS_PRECISION,
    KEYS = 18, /* numbered from 1 */
    WORDS_MAX = 24,
    WORD_MAX = 40,
    REFUSED = -1,  /* in place of the reply: an error */
    ANY_REPLY = -2 /* anything but an error */
};

struct value {
    enum {
        ABSENT,
        EMPTY,
        FILLED,
        JUNK
    } kind;
    unsigned mark;
    uint8_t registers[REGISTERS];
    /* These depend on the server's encoding, so the model reads them and does not predict them. */
    unsigned seal;
    bool is_dense;
};

struct command {
    char words[WORDS_MAX][WORD_MAX];
    size_t count, named[WORDS_MAX], named_count;
    bool from_script;
};

/* The model turns `expected` from what the keys held before a command into what they must hold
 * after it. It takes each new life, which is random, from `found`. */
extern struct value expected[KEYS], found[KEYS];

const char *key_name(size_t key);

/* Reads the master keys from the files key and other.key. */
void model_start(void);
void model_end(void);

/* Moves to any of a few policies, by writing policy.json. */
void model_change_policy(uint64_t choice);

/* These return the reply. */
long long model_add(const struct command *command);
long long model_union(const struct command *command);

/* How often the rarer rules have applied. */
extern struct model_counts {
    size_t lives, bridges_fed, unions_by_bridge, bridges_merged, archives_merged, witnesses_merged;
} model_counts;

#endif
