/* Values that honest adds never leave behind, whatever their number. */
#include "audit/rule.h"

#define BY_WRITER "a write with SET, SETRANGE, APPEND or RESTORE, not PFADD"
#define FIND_WRITER "find who can write this key. Then " REBUILD
#define AT_BYTE(info) "At byte %zu, %s", (info).offset, hlg_reason_text((info).reason)

static bool invalid(const struct inspection *key, struct finding *finding)
{
    return key->info.verdict == HLG_VERDICT_INVALID && !key->standing.not_a_sketch &&
           found(finding, OUTCOME_TAMPERING, BY_WRITER "; such values have crashed servers",
                 "run no PF command on it, and " FIND_WRITER, AT_BYTE(key->info));
}

static bool unsupported(const struct inspection *key, struct finding *finding)
{
    return key->info.verdict == HLG_VERDICT_UNSUPPORTED &&
           found(finding, OUTCOME_UNCHECKED,
                 "a newer server's or another product's encoding, or " BY_WRITER,
                 "find what wrote it, and leave such keys out with --pattern", AT_BYTE(key->info));
}

static bool irregular(const struct inspection *key, struct finding *finding)
{
    return key->info.verdict == HLG_VERDICT_IRREGULAR &&
           key->info.reason != HLG_REASON_FORGED_CACHE &&
           found(finding, OUTCOME_TAMPERING, BY_WRITER, FIND_WRITER, AT_BYTE(key->info));
}

static bool forged_cache(const struct inspection *key, struct finding *finding)
{
    return key->info.cache_forged &&
           found(finding, OUTCOME_TAMPERING, BY_WRITER,
                 "name it twice to read past the cache (PFCOUNT KEY KEY), and " FIND_WRITER,
                 "PFCOUNT replies with a cached %s, but the registers give %s",
                 grouped(key->info.cached_count).text, grouped(key->count).text);
}

static bool saturated(const struct inspection *key, struct finding *finding)
{
    return key->info.verdict <= HLG_VERDICT_IRREGULAR && key->count == UINT64_MAX &&
           found(
               finding, OUTCOME_TAMPERING, "forge --count max", REBUILD,
               "The registers are too high to give a count; Redis replies with a negative number");
}

const struct rule invalid_rule = {"invalid-encoding", "The value is not a well-formed sketch",
                                  invalid};
const struct rule unsupported_rule = {"unsupported-encoding",
                                      "The value has an unknown encoding byte", unsupported};
const struct rule irregular_rule = {"irregular-encoding",
                                    "Servers accept the value, but never write it", irregular};
const struct rule forged_cache_rule = {
    "forged-cache", "The cached count is not that of the registers", forged_cache};
const struct rule saturated_rule = {"saturated", "The registers give no count", saturated};
