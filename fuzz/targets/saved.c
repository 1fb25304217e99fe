/* Any file unwraps safely; and a value comes back whole from each way of saving it.
 * No MSan: it reaches jansson. */
#include "cli/sketches/text.h"
#include "fuzz/kit/reference.h"

#include <sodium.h>

static struct sketch_text saved;

static void check_unwraps_to(const uint8_t *value, size_t size, size_t saved_size)
{
    saved.size = saved_size;
    sketch_text_unwrap(&saved);
    REQUIRE(saved.problem == NULL && saved.size == size && memcmp(saved.bytes, value, size) == 0);
}

static void check_forms(const uint8_t *value, size_t size)
{
    char *const text = (char *)saved.bytes;
    char *end = stpcpy(text, "\"");

    for (size_t i = 0; i < size; i++)
        end += value[i] >= 'A' && value[i] <= 'Z' ? snprintf(end, 2, "%c", value[i])
                                                  : snprintf(end, 5, "\\x%02x", value[i]);
    check_unwraps_to(value, size, (size_t)(stpcpy(end, "\"\n") - text));
    check_unwraps_to(value, size, strlen(sodium_bin2hex(text, SKETCH_TEXT_MAX, value, size)));
    for (int variant = 1; variant <= 7; variant += 2)
        check_unwraps_to(value, size,
                         strlen(sodium_bin2base64(text, sodium_base64_encoded_len(size, variant),
                                                  value, size, variant)));
    memcpy(text, value, size);
    check_unwraps_to(value, size, size);
    text[size] = '\n';
    check_unwraps_to(value, size, size + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t registers[REGISTER_COUNT];

    size = size < sizeof saved.bytes ? size : sizeof saved.bytes;
    memcpy(saved.bytes, data, saved.size = size);
    sketch_text_unwrap(&saved);
    REQUIRE(saved.size <= size);
    REQUIRE(saved.form != NULL || (saved.size == size && memcmp(saved.bytes, data, size) == 0));
    if (reference_decode(data, size, registers) <= HLG_VERDICT_IRREGULAR)
        check_forms(data, size);
    return 0;
}
