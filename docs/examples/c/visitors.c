#include <hllguard/hllguard.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    const char *visitors[] = {"198.51.100.9", "::ffff:198.51.100.9", "2001:db8::1"};
    hlg_key *key = NULL;
    hlg_scope *scope = NULL;
    hlg_keyed *sketch = NULL;
    uint64_t count = 0;

    /* A service would read its key file, and give the text to hlg_key_parse. */
    hlg_status status = hlg_key_generate(&key, HLG_PRF_SIPHASH24);
    if (status == HLG_OK)
        status = hlg_scope_new(&scope, key, HLG_CANON_IP, "visitors:2026-12-25");
    if (status == HLG_OK)
        status = hlg_keyed_new(&sketch, scope);
    for (size_t i = 0; i < 3 && status == HLG_OK; i++)
        status = hlg_keyed_add(sketch, visitors[i], strlen(visitors[i]));
    if (status == HLG_OK)
        status = hlg_keyed_count(sketch, &count);
    printf("%s: %" PRIu64 " visitors\n", hlg_status_text(status), count);

    hlg_keyed_free(sketch);
    hlg_scope_free(scope);
    hlg_key_free(key);
    return status != HLG_OK;
}
