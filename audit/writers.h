/* Whether the nodes that hold marked keys still key what is added to them. */
#ifndef AUDIT_WRITERS_H
#define AUDIT_WRITERS_H

#include "audit/audit.h"

/* Asks each of the audit's nodes, and sets `module_nodes`, the module's statistics and each marked
 * key's `writer`. A node that gives no clear answer becomes a problem of the scan. */
void check_writers(struct audit *audit);

#endif
