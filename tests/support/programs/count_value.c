/* The library as a decoder for `hllguard conform -- count_value @@`. */
#include <hllguard/value.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static uint8_t value[HLG_VALUE_MAX + 1];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    uint64_t count;

    if (file == NULL)
        return 2;

    const size_t size = fread(value, 1, sizeof value, file);
    fclose(file);
    if (hlg_value_count(value, size, &count) != HLG_OK)
        puts("invalid");
    else
        printf("%" PRIu64 "\n", count);
    return 0;
}
