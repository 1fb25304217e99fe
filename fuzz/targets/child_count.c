/* What a child prints as its count is refused, or is read as the number that it spells. */
#include "attack/drivers/dialogue.h"
#include "fuzz/fuzz.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_string(data, size);
    uint64_t count;

    if (parse_count(text, &count))
        REQUIRE(count <= INT64_MAX && fabs((double)count - strtod(text, NULL)) <= 0.5);
    free(text);
    return 0;
}
