/*
 * Run under valgrind, which then reports any branch or address that depends on the master key.
 * `secret_flow add` is the control: the register update does depend on it.
 */
#include <hllguard/hllguard.h>

#include <string.h>
#include <valgrind/memcheck.h>

int main(int argc, char **argv)
{
    static const char *const elements[] = {"user:1",      "192.0.2.1",
                                           "2001:db8::1", "123e4567-e89b-42d3-a456-426614174000",
                                           "Name",        "64:ff9b::192.0.2.1"};
    const bool add = argc > 1 && strcmp(argv[1], "add") == 0;
    uint8_t master[HLG_KEY_BYTES] = {0};
    char text[HLG_KEY_TEXT_MAX];
    bool failed = !RUNNING_ON_VALGRIND;

    VALGRIND_MAKE_MEM_UNDEFINED(master, sizeof master);
    for (unsigned variant = 0; variant < 2 * sizeof elements / sizeof *elements && !failed;
         variant++) {
        const char *element = elements[variant / 2];
        uint8_t undefined[HLG_TOKEN_LENGTH] = {0};
        hlg_key *key;
        hlg_scope *scope = NULL;
        hlg_keyed *keyed = NULL;

        failed = hlg_key_import(&key, variant % 2, master) != HLG_OK ||
                 hlg_key_format(key, text) == 0 ||
                 hlg_scope_new(&scope, key, variant / 2, "visitors:2026-12-25") != HLG_OK ||
                 hlg_token(scope, element, strlen(element), text) != HLG_OK ||
                 hlg_keyed_new(&keyed, scope) != HLG_OK ||
                 (add && hlg_keyed_add(keyed, element, strlen(element)) != HLG_OK);
        /* The check means something only if the key was followed all the way into the token. */
        failed |= VALGRIND_GET_VBITS(text, undefined, sizeof undefined) != 1 || undefined[0] == 0;
        hlg_keyed_free(keyed);
        hlg_scope_free(scope);
        hlg_key_free(key);
    }
    return failed;
}
