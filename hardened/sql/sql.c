#include "hardened/sql/sql.h"
#include "common/util/table.h"

#include <hllguard/murmur.h>

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

enum {
    SHA256_BLOCK = 64,
    INNER_PAD = 0x36,
    OUTER_PAD = 0x5c
};

/*
 * In a template, @e is the column and @k the key. @0 and @1 are SipHash's two key words. Where HMAC
 * is missing, as in ClickHouse before 25.12, it is spelt out as in RFC 2104, with the padded keys
 * @i and @o. A one-time key is a subquery that mentions no row, and so is evaluated once.
 */
static const struct dialect {
    const char *name;
    const char *templates[2]; /* by PRF */
    const char *bytes[2];     /* what goes before and after a constant in hex */
    const char *one_time_key; /* a block of random bytes */
    const char *prerequisite;
} dialects[] = {
    {"postgresql",
     {[HLG_PRF_HMAC_SHA256] = "encode(substr(hmac(convert_to(cast(@e as text), 'UTF8'), "
                              "@k, 'sha256'), 1, 8), 'hex')"},
     {"decode('", "', 'hex')"},
     "(select gen_random_bytes(64))",
     "create extension pgcrypto"},
    {"duckdb",
     {[HLG_PRF_HMAC_SHA256] = "left(sha256(@o || unhex(sha256(@i || "
                              "encode(cast(@e as varchar))))), 16)"},
     {"unhex('", "')"},
     "(select encode(sha256(cast(uuid() as varchar))))"},
    {"clickhouse",
     {[HLG_PRF_SIPHASH24] = "lower(hex(reinterpretAsFixedString(sipHash64Keyed((toUInt64(@0), "
                            "toUInt64(@1)), toString(@e)))))",
      [HLG_PRF_HMAC_SHA256] = "lower(substring(hex(SHA256(concat(@o, SHA256(concat(@i, "
                              "toString(@e)))))), 1, 16))"},
     {"unhex('", "')"},
     "(select randomString(64))"},
    {"spark",
     {[HLG_PRF_HMAC_SHA256] = "substr(sha2(concat(@o, unhex(sha2(concat(@i, "
                              "encode(cast(@e as string), 'UTF-8')), 256))), 256), 1, 16)"},
     {"X'", "'"},
     /* Without the aggregate, Spark would inline the subquery, and draw a key for each row. */
     "(select encode(sha2(max(k), 256), 'UTF-8') from "
     "(select reflect('java.util.UUID', 'randomUUID') as k from range(1)))"},
    {"trino",
     {[HLG_PRF_HMAC_SHA256] = "lower(to_hex(substr(hmac_sha256(to_utf8(cast(@e as varchar)), "
                              "@k), 1, 8)))"},
     {"X'", "'"},
     "(select to_utf8(cast(uuid() as varchar)))"},
};

const char *dialect_name(int dialect)
{
    return (size_t)dialect < LENGTH(dialects) ? dialects[dialect].name : NULL;
}

int dialect_named(const char *name)
{
    for (int index = 0; name != NULL && dialect_name(index) != NULL; index++)
        if (strcmp(dialect_name(index), name) == 0)
            return index;
    return -1;
}

const char *dialect_prerequisite(int dialect)
{
    return dialects[dialect].prerequisite;
}

bool dialect_has(int dialect, hlg_prf prf)
{
    return dialects[dialect].templates[prf] != NULL;
}

static void write_bytes(FILE *file, const struct dialect *dialect, const uint8_t *key, size_t size,
                        unsigned pad)
{
    fputs(dialect->bytes[0], file);
    for (size_t i = 0; i < size; i++)
        fprintf(file, "%02x", key[i] ^ pad);
    fputs(dialect->bytes[1], file);
}

void write_token_sql(FILE *file, int index, const hlg_scope *scope, const char *column)
{
    const struct dialect *dialect = &dialects[index];
    const hlg_prf prf = scope != NULL ? hlg_scope_prf(scope) : HLG_PRF_HMAC_SHA256;
    uint8_t key[SHA256_BLOCK] = {0};

    if (scope != NULL)
        hlg_scope_token_key(scope, key);
    for (const char *next = dialect->templates[prf]; *next; next++) {
        if (*next != '@')
            fputc(*next, file);
        else if (*++next == 'e')
            fputs(column, file);
        else if (scope == NULL)
            fputs(dialect->one_time_key, file);
        else if (*next == 'k')
            write_bytes(file, dialect, key, HLG_KEY_BYTES, 0);
        else if (*next == 'i' || *next == 'o')
            write_bytes(file, dialect, key, sizeof key, *next == 'i' ? INNER_PAD : OUTER_PAD);
        else
            fprintf(file, "%" PRIu64, hlg_load(key + (*next == '1' ? 8 : 0), 8));
    }
    sodium_memzero(key, sizeof key);
}
