/* Redis's sparse values. */
#include "fuzz/kit/oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *value = exact_block(size, data, size);

    check_value(value, size);
    check_body(hlg_sparse_decode, 1, value, size);
    free(value);
    return 0;
}
