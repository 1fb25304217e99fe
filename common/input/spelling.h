/* Identifiers that are nearly, but not quite, what a canonical form reads. */
#ifndef COMMON_INPUT_SPELLING_H
#define COMMON_INPUT_SPELLING_H

#include "common/input/batch.h"

#include <hllguard/key.h>

bool is_address(hlg_bytes text);

/* The address in A.B.C.D:PORT, [V6]:PORT or [V6]. Anything else is returned as it is. */
hlg_bytes strip_port(hlg_bytes element);

/* Rejects element `index`, which does not parse under `canon`, and says why if it is a near miss.
 */
int reject_spelling(struct batch *batch, size_t index, hlg_canon canon);

/* Warns, once in a run, if `canon` is ip64 and the batch has an address from NAT64. */
void watch_for_nat64(const struct batch *batch, hlg_canon canon);

#endif
