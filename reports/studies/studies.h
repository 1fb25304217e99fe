/* The reports of `hllguard reproduce`. Each takes the result of the study of the same name. */
#ifndef REPORTS_STUDIES_STUDIES_H
#define REPORTS_STUDIES_STUDIES_H

#include "reports/page.h"

typedef void study_page(struct page *page, const void *result);
/* Its own fields, of which "agrees" says whether the study came out as it should. */
typedef json_t *study_json(const void *result);

study_page paper_page, accuracy_page, sketches_page, detection_page;
study_json paper_json, accuracy_json, sketches_json, detection_json;

void accuracy_csv(FILE *out, const void *result);

#endif
