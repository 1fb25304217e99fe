/* The report of `hllguard explain`. */
#ifndef REPORTS_EXPLANATION_H
#define REPORTS_EXPLANATION_H

#include "audit/explain/explain.h"
#include "reports/page.h"

struct explanation_report {
    struct explanation explanation;
    uint64_t skipped; /* invalid rows */
    uint64_t outside_period;
    bool has_period;    /* --since or --until was given */
    const char *key_id; /* of the tokens that the server was given, or NULL */
    const char *canon;  /* the form that only the recount used, or NULL */
};

page_writer explanation_page;
json_maker explanation_json;

#endif
