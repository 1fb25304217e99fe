/* The sketch that count, merge and convert build, plain or keyed, and how it is put out. */
#ifndef CLI_SKETCHES_TOTAL_H
#define CLI_SKETCHES_TOTAL_H

#include "cli/options/common.h"
#include "cli/sketches/union.h"

struct total_options {
    const char *output;
    struct choice to, estimator;
    bool json;
};

// clang-format off
#define TO_OPTION(into, help) CHOICE("to", (into).to, "FORMAT", "format", encoding_name, help)
#define TOTAL_OPTIONS(into, help) \
    TEXT("output", 'o', (into).output, "FILE", help), \
    TO_OPTION(into, "redis (default) or ascii; with -K, a bare value for SET"), \
    ESTIMATOR_OPTION((into).estimator)
// clang-format on

struct sketch_total {
    hlg_sketch *plain; /* one of these two */
    hlg_keyed *keyed;
    hlg_scope *scope; /* owned; NULL for a plain sketch */
    unsigned mark;    /* of the values that were merged */
    uint64_t skipped; /* invalid elements */
};

/* Finds a mistake in the options before the work is done. */
int check_total_options(const struct total_options *options);
/* Makes the sketch of a zeroed total: a keyed one if `scope` has been set. */
int total_open(struct sketch_total *total);
/* Fills a zeroed total with the union of files or keys. No word means stdin. */
int total_merge(struct sketch_total *total, const struct union_options *options, char *const *words,
                int count);
int total_save(const struct sketch_total *total, const struct total_options *options);
/* Saves under -o, and prints the count. A saturated sketch is a finding. */
int total_report(const struct sketch_total *total, const struct total_options *options);
void total_close(struct sketch_total *total);

#endif
