/* The output of `hllguard attack`, written as the elements come. */
#ifndef REPORTS_ELEMENTS_H
#define REPORTS_ELEMENTS_H

#include "reports/evaluation.h"

struct element_writer {
    FILE *out;
    const char *attack;
    bool json, hex, nul;
    uint64_t written;
};

void write_element(struct element_writer *writer, hlg_bytes element);
/* Ends the JSON document. `confirmed_on` may be NULL. */
void finish_elements_json(const struct element_writer *writer, const struct effort *effort,
                          uint64_t predicted, const char *confirmed_on);

#endif
