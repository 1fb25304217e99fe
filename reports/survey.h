/* The renderers of a struct survey, and the notes that go with a struct draft. */
#ifndef REPORTS_SURVEY_H
#define REPORTS_SURVEY_H

#include "hardened/survey/draft.h"
#include "hardened/survey/survey.h"
#include "reports/page.h"

page_writer survey_page, draft_page;
json_maker survey_json;

/* Lists the commands that would be refused or stay plain. */
void write_incidents(struct page *page, const struct rehearsal *rehearsal);

/* A time for people, rounded up: "3 hours" or "184 days". */
struct numeral duration(long long seconds);

#endif
