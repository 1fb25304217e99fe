/* What `count --product` does: the count that another product would give for lists of elements. */
#ifndef CLI_SKETCHES_PRODUCT_COUNT_H
#define CLI_SKETCHES_PRODUCT_COUNT_H

#include "attack/models/model.h"
#include "cli/options/keys.h"
#include "common/input/input.h"

struct product_count {
    const struct model *model;
    const struct key_options *key;
    hlg_scope *scope; /* to count tokens, or NULL */
    struct counter counter;
    uint64_t skipped;
};

/* The caller sets the first three members, and closes `counter`. The first and last return exit
 * codes. */
int product_count_open(struct product_count *count);
input_handler product_count_take;
int product_count_report(struct product_count *count, bool json);

#endif
