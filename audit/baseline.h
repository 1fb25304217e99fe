/* The findings of an earlier audit. A finding is known by its database, its key and its rule. */
#ifndef AUDIT_BASELINE_H
#define AUDIT_BASELINE_H

#include "common/util/problem.h"

#include <hllguard/base.h>

struct baseline {
    struct json_t *rules; /* an object that maps "DATABASE KEY_HEX" to a bit for each rule */
};

/* Reads a report of `audit --json`; "-" is stdin. Call baseline_free even after a failure. */
bool baseline_load(struct baseline *baseline, const char *path, struct problem *problem);
void baseline_free(struct baseline *baseline);

/* A bit for each rule that fired for this key. If memory runs out, no finding counts as known. */
unsigned baseline_rules(const struct baseline *baseline, unsigned database, hlg_bytes key);

#endif
