/* --strip-port takes the port off each address that inet_pton knows, and off nothing else. */
#include "common/input/addresses.h"
#include "fuzz/fuzz.h"

#include <arpa/inet.h>

static bool is_in_family(int family, const char *text)
{
    uint8_t address[16];

    return inet_pton(family, text, address) == 1;
}

static bool strips_to(const char *text, const char *address)
{
    return is_text(strip_port((hlg_bytes){text, strlen(text)}), address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hlg_bytes stripped = strip_port((hlg_bytes){data, size});
    char *text = as_string(data, size), *host = as_string(stripped.data, stripped.size);
    const bool is_v4 = is_in_family(AF_INET, text), is_v6 = is_in_family(AF_INET6, text);
    char longer[80];

    host[strcspn(host, "%")] = '\0'; /* a zone stays */
    if (stripped.size < size)
        REQUIRE(is_in_family(*data == '[' ? AF_INET6 : AF_INET, host));
    REQUIRE(strip_port(stripped).size == stripped.size);
    if (is_v4 || is_v6) {
        REQUIRE(strips_to(text, text));
        snprintf(longer, sizeof longer, is_v4 ? "%s:%zu" : "[%s]:%zu", text, size * 1021 % 65536);
        REQUIRE(strips_to(longer, text));
        snprintf(longer, sizeof longer, "[%s]", text);
        REQUIRE(strips_to(longer, is_v6 ? text : longer));
    }
    free(text);
    free(host);
    return 0;
}
