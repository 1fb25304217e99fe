/* The report of `hllguard audit`. JSON and SARIF are streamed, as there may be many keys. */
#ifndef REPORTS_AUDIT_H
#define REPORTS_AUDIT_H

#include "audit/audit.h"
#include "reports/findings.h"

/* How many keys cannot be checked, and the first cause. There must be some. */
struct message audit_unchecked_keys(const struct audit *audit);

/* Each takes a struct audit. */
page_writer audit_page;
file_writer audit_json, audit_sarif, audit_metrics;

#endif
