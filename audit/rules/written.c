/* Values that PFADD never leaves behind, so that someone must have written them directly. */
#include "audit/rule.h"

#define BY_WRITER "a write with SET, SETRANGE, APPEND or RESTORE, not PFADD"
#define FIND_WRITER "find who can write this key, and rebuild it from logs"

static bool is_invalid(const struct inspection *inspection)
{
    return inspection->info.verdict == HLG_VERDICT_INVALID && !inspection->standing.not_a_sketch;
}

static bool is_unsupported(const struct inspection *inspection)
{
    return inspection->info.verdict == HLG_VERDICT_UNSUPPORTED;
}

static enum finding_outcome unchecked(const struct inspection *inspection)
{
    (void)inspection;
    return OUTCOME_UNCHECKED;
}

static bool is_irregular(const struct inspection *inspection)
{
    return inspection->info.verdict == HLG_VERDICT_IRREGULAR &&
           inspection->info.reason != HLG_REASON_FORGED_CACHE;
}

static bool has_forged_cache(const struct inspection *inspection)
{
    return inspection->info.cache_forged;
}

static void describe(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence)
{
    const hlg_value_info *info = &inspection->info;

    (void)evidence;
    SAY("At byte %zu, %s", info->offset, hlg_reason_text(info->reason));
}

static void describe_cache(struct finding *finding, const struct inspection *inspection,
                           const struct evidence *evidence)
{
    (void)evidence;
    SAY("PFCOUNT replies with a cached %s, but the registers give %s",
        grouped(inspection->info.cached_count).text, grouped(inspection->count).text);
}

const struct rule invalid_rule = {
    .id = "invalid-encoding",
    .summary = "The value is not a well-formed sketch",
    .attack = BY_WRITER "; such values have crashed servers",
    .advice = "run no PF command on it; " FIND_WRITER,
    .fires = is_invalid,
    .describe = describe,
};

const struct rule unsupported_rule = {
    .id = "unsupported-encoding",
    .summary = "The value has an encoding byte that we do not know",
    .attack = "a newer server's or another product's encoding, or " BY_WRITER,
    .advice = "find what wrote it, and leave such keys out with --pattern",
    .fires = is_unsupported,
    .outcome = unchecked,
    .describe = describe,
};

const struct rule irregular_rule = {
    .id = "irregular-encoding",
    .summary = "Servers accept the value, but never write it",
    .attack = BY_WRITER,
    .advice = FIND_WRITER,
    .fires = is_irregular,
    .describe = describe,
};

const struct rule forged_cache_rule = {
    .id = "forged-cache",
    .summary = "The cached count is not that of the registers",
    .attack = BY_WRITER,
    .advice = "name it twice to read past the cache (PFCOUNT KEY KEY), and " FIND_WRITER,
    .fires = has_forged_cache,
    .describe = describe_cache,
};
