/* Every vector kernel equals its scalar twin, at any length and alignment. */
#include "fuzz/fuzz.h"
#include "fuzz/kit/twins.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const unsigned placement = (unsigned)take_number(&input, 1) % PLACEMENTS;
    const hlg_bytes bytes = take_bytes(&input, TWINS_SIZE_MAX);

    REQUIRE(differing_kernel(bytes.data, bytes.size, placement) == NULL);
    return 0;
}
