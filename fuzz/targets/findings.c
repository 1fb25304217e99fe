/* What a finding is made of: any bytes as a value, and as the output of a decoder that crashed. */
#include "fuzz/conform/crash.h"
#include "fuzz/conform/describe.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct description description = describe_value((hlg_bytes){data, size});

    for (const char *next = description.text; *next != '\0'; next++)
        REQUIRE(*next >= ' ' && *next <= '~');
    REQUIRE(strlen(description.text) < sizeof description.text - 1);

    char *text = as_string(data, size);
    const struct crash crash = crash_of("exit 1", text);

    REQUIRE(strchr(crash.title, '\n') == NULL);
    REQUIRE(crash.text >= text && crash.text + crash.size <= text + strlen(text));
    REQUIRE(sanitizer_report(text) == NULL || crash.text == sanitizer_report(text));
    free(text);
    return 0;
}
