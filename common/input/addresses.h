/* Addresses as logs write them: with a port, or in a list such as X-Forwarded-For. */
#ifndef COMMON_INPUT_ADDRESSES_H
#define COMMON_INPUT_ADDRESSES_H

#include "common/input/bytes.h"

/* The address in A.B.C.D:PORT, [V6]:PORT or [V6]. Anything else is returned as it is. */
hlg_bytes strip_port(hlg_bytes text);

/* With or without a port, brackets or a zone. */
bool is_address(hlg_bytes text);

/* Whether one of the text's words is an address. */
bool has_address(hlg_bytes text);

/* Whether it has several items, and starts and ends with an address. */
bool is_address_list(hlg_bytes text);

/* The item at `position` from the right, counting from 1, or the first if the list is shorter. Text
 * with no address among its items is returned as it is. */
hlg_bytes pick_forwarded(hlg_bytes text, size_t position);

#endif
