/* What each mark says under the policy. */
#ifndef AUDIT_MARKS_H
#define AUDIT_MARKS_H

#include "audit/audit.h"

/* Follows check_writers. Sets `marks_required`, and each key's `keying` and `witness_is_whole`.
 * Marks that cannot be checked for want of the master keys become a problem of the scan. */
void check_marks(struct audit *audit);

#endif
