/* The steps that complete each key's standing after the scan, in their order. What one of them
 * cannot find out becomes a problem of the scan. */
#ifndef AUDIT_CHECKS_H
#define AUDIT_CHECKS_H

#include "audit/audit.h"

static inline struct policy_match match_of(const struct audit *audit, const struct audited *key)
{
    const hlg_bytes name = list_at(&audit->names, key->name);
    struct policy_match match;

    policy_match(audit->policy, name.data, name.size, &match);
    return match;
}

/* Asks each node whether it still keys the adds to its marked keys. */
void check_writers(struct audit *audit);

/* Finds what each mark says under the policy. */
void check_marks(struct audit *audit);

/* Fetches each key's companions and bridge by name, so they need not match the audit's pattern, nor
 * be on their key's node. A `live` server's keys may grow meanwhile. */
void check_companions(struct audit *audit, const struct endpoint *endpoint, bool live);

#endif
