/* A value in one line of words, for the reports of conform and of the fuzzing kit. */
#ifndef FUZZ_CONFORM_DESCRIBE_H
#define FUZZ_CONFORM_DESCRIBE_H

#include <hllguard/base.h>

struct description {
    char text[512]; /* printable ASCII */
};

/* What any bytes hold, opcode by opcode. Repeats are counted, and a long middle is left out. */
struct description describe_value(hlg_bytes value);

/* Whether they are valid and, if not, why not. */
struct description describe_verdict(hlg_bytes value);

#endif
