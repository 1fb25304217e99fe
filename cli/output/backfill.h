/* What `hllguard add` says when it ends. Each returns the exit code. */
#ifndef CLI_OUTPUT_BACKFILL_H
#define CLI_OUTPUT_BACKFILL_H

#include "hardened/backfill/backfill.h"

int report_backfill(const struct backfill *backfill, bool json);
int report_failed_backfill(const struct backfill *backfill, const struct problem *problem);

#endif
