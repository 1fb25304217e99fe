/*
 * Version 1 of the derivation and of tokens:
 *
 *     derive(purpose) = HMAC-SHA256(master, "hllguard-v1" 00 prf 00 canon 00 purpose 00 scope)
 */
#include "core/kernels.h"
#include "hardened/keyed/secrets.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(hlg_scope) + sizeof(crypto_auth_hmacsha256_state) <= HLG_SCOPE_SIZE &&
                   _Alignof(hlg_scope) <= HLG_SCOPE_ALIGNMENT,
               "every scope must fit the caller's memory");

static size_t scope_size(hlg_prf prf)
{
    return sizeof(hlg_scope) +
           (prf == HLG_PRF_SIPHASH24 ? 0 : sizeof(crypto_auth_hmacsha256_state));
}

static void derive(uint8_t subkey[SUBKEY_SIZE], const hlg_key *key, hlg_canon canon,
                   const char *purpose, const void *name, size_t size)
{
    const char *fields[] = {"hllguard-v1", hlg_prf_name(key->prf), hlg_canon_name(canon), purpose};
    crypto_auth_hmacsha256_state state = key->hmac;

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        crypto_auth_hmacsha256_update(&state, (const uint8_t *)fields[i], strlen(fields[i]) + 1);
    crypto_auth_hmacsha256_update(&state, name, size);
    crypto_auth_hmacsha256_final(&state, subkey);
    sodium_memzero(&state, sizeof state);
}

static void derive_scope(hlg_scope *scope, const hlg_key *key, hlg_canon canon, const void *name,
                         size_t size)
{
    uint8_t id[SUBKEY_SIZE];

    scope->prf = key->prf;
    scope->canon = canon;
    derive(scope->token_key, key, canon, "token", name, size);
    derive(scope->mac_key, key, canon, "mac", name, size);
    derive(id, key, canon, "id", name, size);
    if (key->prf != HLG_PRF_SIPHASH24)
        crypto_auth_hmacsha256_init(scope->token_hmac, scope->token_key, SUBKEY_SIZE);
    memcpy(scope->id, id, KEY_ID_SIZE);
    sodium_bin2hex(scope->id_text, sizeof scope->id_text, id, KEY_ID_SIZE);
    sodium_memzero(id, sizeof id);
}

/* Not sodium_malloc: it takes four mappings, and Linux gives a process about 65,000. */
hlg_status hlg_scope_new(hlg_scope **scope, const hlg_key *key, hlg_canon canon, const char *name)
{
    *scope = NULL;
    if (hlg_canon_name(canon) == NULL || *name == '\0')
        return HLG_ERR_ARGUMENT;
    *scope = malloc(scope_size(key->prf));
    if (*scope == NULL)
        return HLG_ERR_MEMORY;
    (*scope)->allocated = true;
    derive_scope(*scope, key, canon, name, strlen(name));
    return HLG_OK;
}

hlg_status hlg_scope_init(hlg_scope **scope, void *memory, size_t capacity, const hlg_key *key,
                          hlg_canon canon, const void *name, size_t size)
{
    *scope = NULL;
    if (hlg_canon_name(canon) == NULL || size == 0 || (uintptr_t)memory % HLG_SCOPE_ALIGNMENT != 0)
        return HLG_ERR_ARGUMENT;
    if (capacity < HLG_SCOPE_SIZE)
        return HLG_ERR_BUFFER;
    *scope = memory;
    (*scope)->allocated = false;
    derive_scope(*scope, key, canon, name, size);
    return HLG_OK;
}

void hlg_scope_free(hlg_scope *scope)
{
    if (scope == NULL)
        return;

    const bool allocated = scope->allocated;
    sodium_memzero(scope, allocated ? scope_size(scope->prf) : HLG_SCOPE_SIZE);
    if (allocated)
        free(scope);
}

const char *hlg_scope_key_id(const hlg_scope *scope)
{
    return scope->id_text;
}

hlg_prf hlg_scope_prf(const hlg_scope *scope)
{
    return scope->prf;
}

void hlg_scope_token_key(const hlg_scope *scope, uint8_t token_key[HLG_KEY_BYTES])
{
    memcpy(token_key, scope->token_key, HLG_KEY_BYTES);
}

static void apply_prf(const hlg_scope *scope, const uint8_t *form, size_t size,
                      uint8_t tag[TAG_SIZE])
{
    if (scope->prf == HLG_PRF_SIPHASH24) {
        crypto_shorthash_siphash24(tag, form, size, scope->token_key);
        return;
    }
    crypto_auth_hmacsha256_state state = *scope->token_hmac;
    uint8_t digest[crypto_auth_hmacsha256_BYTES];

    crypto_auth_hmacsha256_update(&state, form, size);
    crypto_auth_hmacsha256_final(&state, digest);
    memcpy(tag, digest, TAG_SIZE);
    sodium_memzero(digest, sizeof digest);
    sodium_memzero(&state, sizeof state);
}

hlg_status hlg_any_tag(const hlg_scope *scope, const void *element, size_t size,
                       uint8_t tag[TAG_SIZE])
{
    uint8_t small[256];
    size_t form_size;

    if (scope->canon == HLG_CANON_NONE) {
        apply_prf(scope, size > 0 ? element : "", size, tag);
        return HLG_OK;
    }
    /* SipHash has no incremental form in libsodium, so a long element is folded on the heap. */
    const bool is_long = size > sizeof small;
    uint8_t *form = is_long ? malloc(size) : small;
    if (form == NULL)
        return HLG_ERR_MEMORY;

    hlg_status status =
        hlg_canonical(scope->canon, element, size, form, is_long ? size : sizeof small, &form_size);
    if (status == HLG_OK)
        apply_prf(scope, form, form_size, tag);
    if (is_long)
        free(form);
    return status;
}

static void spell_token(const uint8_t tag[TAG_SIZE], char token[HLG_TOKEN_LENGTH + 1])
{
    hlg_scalar_kernels.hex((uint8_t *)token, tag, TAG_SIZE);
    token[HLG_TOKEN_LENGTH] = '\0';
}

hlg_status hlg_token(const hlg_scope *scope, const void *element, size_t size,
                     char token[HLG_TOKEN_LENGTH + 1])
{
    uint8_t tag[TAG_SIZE];
    hlg_status status = hlg_tag(scope, element, size, tag);

    if (status == HLG_OK)
        spell_token(tag, token);
    return status;
}

void hlg_token_verbatim(const hlg_scope *scope, const void *element, size_t size,
                        char token[HLG_TOKEN_LENGTH + 1])
{
    uint8_t tag[TAG_SIZE];

    apply_prf(scope, size > 0 ? element : "", size, tag);
    spell_token(tag, token);
}
