/* A key file that parses holds the key's own line, and that line parses to the same key. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = (char *)exact_block(size, data, size);
    char line[HLG_KEY_TEXT_MAX], again[HLG_KEY_TEXT_MAX];
    size_t number = SIZE_MAX;
    hlg_key *key;

    if (hlg_key_parse(&key, text, size, &number) != HLG_OK) {
        REQUIRE(key == NULL && number <= size);
    } else {
        const size_t length = hlg_key_format(key, line);

        for (size_t i = 0; i < size; i++) /* hex digits may be capitals */
            text[i] = (char)(text[i] >= 'A' && text[i] <= 'F' ? text[i] + 'a' - 'A' : text[i]);
        REQUIRE(memmem(text, size, line, length - 1) != NULL);
        hlg_key_free(key);
        REQUIRE(hlg_key_parse(&key, line, length, NULL) == HLG_OK);
        REQUIRE(hlg_key_format(key, again) == length && strcmp(line, again) == 0);
        hlg_key_free(key);
    }
    free(text);
    return 0;
}
