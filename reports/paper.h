/* The report of `hllguard reproduce paper`. */
#ifndef REPORTS_PAPER_H
#define REPORTS_PAPER_H

#include "attack/paper.h"
#include "reports/page.h"

size_t paper_disagreements(const struct paper *paper);
void paper_page(struct page *page, const struct paper *paper, const char *command);
json_t *paper_json(const struct paper *paper, const char *command);

#endif
