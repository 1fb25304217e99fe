/* Holds the library's decoders to the reference. */
#ifndef FUZZ_KIT_ORACLE_H
#define FUZZ_KIT_ORACLE_H

#include "core/codecs.h"
#include "fuzz/kit/reference.h"

/* Every public function that reads a value. */
void check_value(const uint8_t *value, size_t size);

/* One body decoder alone, where no limit on the size shields it. `tag` is its encoding byte. */
void check_body(struct fault (*decode)(const uint8_t *, size_t, uint8_t *), uint8_t tag,
                const uint8_t *value, size_t size);

#endif
