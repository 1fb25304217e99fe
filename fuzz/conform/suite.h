/* The valid, irregular and invalid values that conform tests with, and that seed the fuzzers. */
#ifndef FUZZ_CONFORM_SUITE_H
#define FUZZ_CONFORM_SUITE_H

#include "common/util/list.h"

#include <hllguard/value.h>

struct suite {
    struct list names; /* each ends in NUL, and is safe as a file name */
    struct list values;
};

/* Fills a zeroed suite. Returns false if memory ran out. Call suite_free either way. */
bool suite_generate(struct suite *suite, hlg_encoding encoding, uint64_t seed);
void suite_free(struct suite *suite);

static inline const char *suite_name(const struct suite *suite, size_t index)
{
    return list_at(&suite->names, index).data;
}

#endif
