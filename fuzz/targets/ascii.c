/* Both of OxiMem's ASCII forms. */
#include "fuzz/kit/oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *value = exact_block(size, data, size);

    check_value(value, size);
    check_body(hlg_ascii_sparse_decode, 's', value, size);
    check_body(hlg_ascii_dense_decode, 'd', value, size);
    free(value);
    return 0;
}
