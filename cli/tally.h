/* The sketch that count, merge and convert build: plain or keyed, and how it is put out. */
#ifndef CLI_TALLY_H
#define CLI_TALLY_H

#include "cli/stored.h"

// clang-format off
#define TO_OPTION TEXT("to", 0, to, "FORMAT", "redis (default) or ascii; with -K, a bare value for SET")
#define ESTIMATOR_OPTION TEXT("estimator", 0, estimator, "E", "how to read the registers (default ertl)")
// clang-format on

struct tally {
    hlg_sketch *plain; /* one of these two */
    hlg_keyed *keyed;
    hlg_scope *scope; /* owned; NULL for a plain sketch */
    hlg_encoding encoding;
    hlg_estimator estimator;
    uint64_t skipped; /* invalid elements */
};

/* NULL text is Redis's. */
int parse_encoding(const char *text, hlg_encoding *encoding);
int parse_estimator(const struct arguments *arguments, hlg_estimator *estimator);
void list_estimators(void);

/* Reads the options, so that a mistake is found before the work. */
int tally_configure(struct tally *tally, const struct arguments *arguments);
/* Makes the sketch: a keyed one if `scope` is set. */
int tally_open(struct tally *tally);
/* Opens the tally as the files need, and folds them all in. */
int tally_merge_files(struct tally *tally, const struct arguments *arguments);
int tally_save(const struct tally *tally, const struct arguments *arguments);
/* Saves under -o, and prints the count. A saturated sketch is a finding. */
int tally_report(const struct tally *tally, const struct arguments *arguments);
void tally_close(struct tally *tally);

#endif
