/* Checks that each key of a policy bears the mark that the server module gives its scope. */
#ifndef AUDIT_MARKS_H
#define AUDIT_MARKS_H

#include "audit/audit.h"

/* Sets `marks_required`, and whether each key's mark is foreign. Only a `live` server can be asked
 * whether it has the module. What cannot be checked becomes a problem of the scan. */
void check_marks(struct audit *audit, const struct endpoint *endpoint, bool live);

#endif
