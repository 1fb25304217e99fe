/* The findings of an earlier audit, which the user has accepted. */
#ifndef AUDIT_BASELINE_H
#define AUDIT_BASELINE_H

#include "audit/inspection.h"

struct baseline {
    struct json_t *keys; /* maps "DATABASE KEY_HEX" to the report's entry, if that has findings */
};

/* Reads a report of `audit --json`; "-" is stdin. Call baseline_free even after a failure. */
bool baseline_load(struct baseline *baseline, const char *path, struct problem *problem);
void baseline_free(struct baseline *baseline);

/*
 * Returns a bit for each rule whose finding on this key the baseline accepts. An accepted finding
 * must not hide a later attack. So it is new again once the key has lost another companion, or has
 * moved further from one by a tenth of its count. If memory runs out, nothing is accepted.
 */
unsigned baseline_accepts(const struct baseline *baseline, unsigned database, hlg_bytes key,
                          const struct inspection *inspection);

#endif
