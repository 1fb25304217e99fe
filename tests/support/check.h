/* cmocka, and what most of the test programs need. They run from the top of the repository. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include "common/util/random.h"
#include "common/util/table.h"

#include <hllguard/hllguard.h>

#include <math.h>
#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test(name)
#define TEST_MAIN(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL) != 0;                \
    }

#define assert_ok(call) assert_int_equal(call, HLG_OK)
#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
#define assert_near(value, expected, share)                                                        \
    assert_between((double)(value), (double)(expected) * (1 - (share)),                            \
                   (double)(expected) * (1 + (share)))

void check_between(double value, double low, double high, const char *text, const char *file,
                   int line);

/* A failed check does not return, which cmocka's header does not tell the analyser. */
void *present(void *pointer) __attribute__((returns_nonnull));

hlg_sketch *new_sketch(unsigned precision);
uint64_t count_of(const hlg_sketch *sketch);
void set_register(hlg_sketch *sketch, size_t index, unsigned rank);
/* Adds elem:FIRST to elem:END-1, as the recorded vectors do. */
void add_elements(hlg_sketch *sketch, uint64_t first, uint64_t end);

/* Under the vectors' master key, the bytes 0 to 31. */
hlg_scope *new_scope(hlg_prf prf, hlg_canon canon, const char *name);

/* In a block of exactly its size, so that a sanitizer sees any read past the end. */
uint8_t *exact_copy(const void *bytes, size_t size);
uint8_t *read_fixture(const char *folder, const char *name, size_t *size);

struct tsv {
    FILE *file;
    char line[512];
    char *fields[8];
    size_t rows;
};

/* Steps through the rows of tests/data/vectors/NAME after its header. Start with a zeroed `tsv`. */
bool next_row(struct tsv *tsv, const char *name);
uint64_t field_number(const struct tsv *tsv, size_t index);

#endif
