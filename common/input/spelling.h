/* The old interface, until its callers have moved. */
#ifndef COMMON_INPUT_SPELLING_H
#define COMMON_INPUT_SPELLING_H

#include "common/input/addresses.h"
#include "common/input/elements.h"

#define watch_for_nat64(batch, canon) ((void)0)
#define reject_spelling(batch, index, canon)                                                       \
    reject_line(batch, (batch)->lines[index], "it does not parse under --canon %s",                \
                hlg_canon_name(canon))

#endif
