/* The call to the decoder that is under way, and how it is reported if it goes wrong. */
#ifndef FUZZ_KIT_FINDINGS_H
#define FUZZ_KIT_FINDINGS_H

#include "fuzz/conform/describe.h"
#include "fuzz/fuzz.h"

enum {
    INPUT_MAX = 16 << 20,
    INPUTS_REMEMBERED = 1 << 16
};

enum hook {
    HOOK_DECODE,
    HOOK_ADD,
    HOOK_MERGE,
    HOOKS
};

struct kept_bytes {
    size_t size;
    uint8_t bytes[INPUT_MAX];
};

/* It is in shared memory, so that a supervisor can read it after a crash. */
struct hook_call {
    uint64_t finished[INPUTS_REMEMBERED]; /* hashes of inputs, each in the slot of its low bits */
    bool skips_finished;
    uint64_t inputs;     /* that have been run */
    unsigned forms_seen; /* a READS_ bit for each form of which an input was a valid value */
    bool is_running;
    enum hook hook;
    uint64_t input_hash;
    struct kept_bytes input, value, argument;

    uint64_t cause; /* of a wrong answer, or 0 */
    char fault[80];
    char expected[sizeof(struct description) + 80], got[sizeof(struct description) + 80];
};

struct hook_call *current_call(void);
/* Returns false if the input is to be skipped. */
bool begin_input(hlg_bytes input);
void end_input(void);
/* Returns false if the hook must be left out, since it has already crashed on this input. */
bool begin_call(enum hook hook, hlg_bytes value, hlg_bytes argument);
void end_call(void);

/* Reports a wrong answer and ends the process, unless this fault of this hook has been reported for
 * the same `kind` of value. Fill in the call's `expected` and `got` first. */
void report_mismatch(const char *fault, unsigned kind);

/* For the supervisor. What it marks as known, the fuzzers that it starts later pass over. */
void become_supervised(void);
bool mark_known(uint64_t key); /* returns whether it is new */
uint64_t key_of_hook(enum hook hook);
/* Writes the operands of the call and, after a wrong answer, what was expected and what came. */
void print_call(FILE *out);
const char *hook_name(enum hook hook);

#endif
