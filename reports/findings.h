/* What each rule's finding says, in every form of report. */
#ifndef REPORTS_FINDINGS_H
#define REPORTS_FINDINGS_H

#include "audit/rule.h"
#include "reports/page.h"

struct message {
    char text[1024];
};

/* The whole finding, as sentences. */
struct message finding_message(const struct finding *finding);

/* `fired` is what rules_fired returned. */
void write_findings(struct page *page, const struct inspection *inspection, unsigned fired);
void write_blind_spots(struct page *page);
json_t *inspection_json(const struct inspection *inspection, unsigned fired);

#endif
