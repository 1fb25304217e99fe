/* The report of `hllguard conform`. */
#ifndef REPORTS_CONFORM_H
#define REPORTS_CONFORM_H

#include "fuzz/conform/conform.h"
#include "reports/page.h"

/* Each takes a struct conformance. */
page_writer conform_page;
json_maker conform_json;
file_writer conform_junit;

struct cause {
    char text[256];
};

/* What could not be checked, as a clause; empty if everything was. */
struct cause why_incomplete(const struct conformance *conformance);

#endif
