#ifndef FUZZ_KIT_MUTATOR_H
#define FUZZ_KIT_MUTATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes a stored value in place. Returns false if the bytes have no body to work on. */
bool mutate_value(uint8_t *bytes, size_t *size, size_t capacity, uint64_t *random);

#endif
