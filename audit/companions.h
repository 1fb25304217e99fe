/* Checks each key of a policy's counters against its archive, witness, events and bridge. */
#ifndef AUDIT_COMPANIONS_H
#define AUDIT_COMPANIONS_H

#include "audit/audit.h"

/* Follows check_marks, and completes the standing of each counter's keys. Companions are fetched by
 * name, so they need not match the audit's pattern, nor be on their key's node. A `live` server's
 * keys may grow meanwhile. What cannot be read becomes a problem of the scan. */
void check_companions(struct audit *audit, const struct endpoint *endpoint, bool live);

#endif
