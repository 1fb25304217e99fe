/* Redis's dense values. Few mutations keep the length, so each is also tried at the right one. */
#include "fuzz/kit/oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *value = exact_block(size, data, size);
    uint8_t *fitted = exact_block(REDIS_HEADER + DENSE_BODY, data, size);

    check_value(value, size);
    if (size != REDIS_HEADER + DENSE_BODY)
        check_value(fitted, REDIS_HEADER + DENSE_BODY);
    check_body(hlg_dense_decode, 0, value, size);
    free(value);
    free(fitted);
    return 0;
}
