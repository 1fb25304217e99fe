#include "hardened/sql/sql.h"
#include "common/util/table.h"

#include <hllguard/murmur.h>

#include <inttypes.h>
#include <sodium.h>

enum {
    SHA256_BLOCK = 64,
    INNER_PAD = 0x36,
    OUTER_PAD = 0x5c
};

/* In a template, @e is the column and @k the key in hex. @0 and @1 are SipHash's two key words.
 * Where there is no HMAC, it is spelt out as in RFC 2104, with the padded keys @i and @o. */
static const struct dialect {
    const char *name;
    const char *templates[2]; /* by PRF */
    const char *prerequisite;
} dialects[] = {
    {"postgresql",
     {[HLG_PRF_HMAC_SHA256] = "encode(substr(hmac(convert_to(cast(@e as text), 'UTF8'), "
                              "decode('@k', 'hex'), 'sha256'), 1, 8), 'hex')"},
     "create extension pgcrypto"},
    {"duckdb",
     {[HLG_PRF_HMAC_SHA256] = "left(sha256(unhex('@o') || unhex(sha256(unhex('@i') || "
                              "encode(cast(@e as varchar))))), 16)"}},
    {"clickhouse",
     {[HLG_PRF_SIPHASH24] = "lower(hex(reinterpretAsFixedString(sipHash64Keyed((toUInt64(@0), "
                            "toUInt64(@1)), toString(@e)))))",
      [HLG_PRF_HMAC_SHA256] = "lower(hex(substring(HMAC('sha256', toString(@e), unhex('@k')), "
                              "1, 8)))"}},
    {"spark",
     {[HLG_PRF_HMAC_SHA256] = "substr(sha2(concat(X'@o', unhex(sha2(concat(X'@i', "
                              "encode(cast(@e as string), 'UTF-8')), 256))), 256), 1, 16)"}},
    {"trino",
     {[HLG_PRF_HMAC_SHA256] = "lower(to_hex(substr(hmac_sha256(to_utf8(cast(@e as varchar)), "
                              "X'@k'), 1, 8)))"}},
};

const char *dialect_name(int dialect)
{
    return (size_t)dialect < LENGTH(dialects) ? dialects[dialect].name : NULL;
}

const char *dialect_prerequisite(int dialect)
{
    return dialects[dialect].prerequisite;
}

bool dialect_has(int dialect, hlg_prf prf)
{
    return dialects[dialect].templates[prf] != NULL;
}

static void write_hex(FILE *file, const uint8_t *key, size_t size, unsigned pad)
{
    for (size_t i = 0; i < size; i++)
        fprintf(file, "%02x", key[i] ^ pad);
}

void write_token_sql(FILE *file, int dialect, const hlg_scope *scope, const char *column)
{
    uint8_t key[SHA256_BLOCK] = {0};

    hlg_scope_token_key(scope, key);
    for (const char *next = dialects[dialect].templates[hlg_scope_prf(scope)]; *next; next++) {
        if (*next != '@')
            fputc(*next, file);
        else if (*++next == 'e')
            fputs(column, file);
        else if (*next == 'k')
            write_hex(file, key, HLG_KEY_BYTES, 0);
        else if (*next == 'i' || *next == 'o')
            write_hex(file, key, sizeof key, *next == 'i' ? INNER_PAD : OUTER_PAD);
        else
            fprintf(file, "%" PRIu64, hlg_load(key + (*next == '1' ? 8 : 0), 8));
    }
    sodium_memzero(key, sizeof key);
}
