/* What the parser and the checks share. */
#ifndef HARDENED_POLICY_CHECK_H
#define HARDENED_POLICY_CHECK_H

#include "hardened/policy/policy.h"

/* Writes an error, with \xNN for each byte that is not printable ASCII, and returns false. */
__attribute__((format(printf, 2, 3))) bool policy_refuse(struct problem *problem,
                                                         const char *format, ...);

/* Tells whether a policy that has parsed is also safe. */
bool policy_check(const struct policy *policy, struct problem *problem);

#endif
