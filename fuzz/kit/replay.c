/* Runs a target on files, with no engine: for MSan, and for coverage. */
#include "fuzz/fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 20];

    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");

        REQUIRE(file != NULL);

        const size_t size = fread(bytes, 1, sizeof bytes, file);
        uint8_t *data = exact_block(size, bytes, size);

        fclose(file);
        dprintf(2, "Running: %s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
