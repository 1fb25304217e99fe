/* The findings of `hllguard conform`: its failures, grouped by cause. */
#ifndef REPORTS_CONFORM_DEFECTS_H
#define REPORTS_CONFORM_DEFECTS_H

#include "fuzz/conform/conform.h"
#include "reports/page.h"

void defects_page(struct page *page, const struct conformance *conformance);
json_t *defects_json(const struct conformance *conformance);
/* One of them, as the text of an XML element. Returns false if memory ran out. */
bool defect_xml(FILE *out, const struct conformance *conformance, size_t index);

#endif
