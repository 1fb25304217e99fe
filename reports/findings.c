#include "reports/findings.h"

struct message finding_message(const struct finding *finding)
{
    char odds[80] = "";
    struct message message;

    if (finding->outcome == OUTCOME_TAMPERING)
        snprintf(odds, sizeof odds,
                 finding->chance > 0 ? " An honest sketch does that with a chance of at most %.2g."
                                     : " Honest traffic never does that.",
                 finding->chance);
    snprintf(message.text, sizeof message.text, "%s.%s It fits %s. What to do: %s.", finding->seen,
             odds, finding->attack, finding->advice);
    return message;
}

void write_findings(struct page *page, const struct inspection *inspection, unsigned fired)
{
    for (enum rule_id rule = 0; rule < RULES; rule++) {
        if ((fired >> rule & 1) == 0)
            continue;

        const struct finding finding = finding_of(inspection, rule);
        page_item(page, "%s: %s", rules[rule]->id, finding_message(&finding).text);
    }
}

void write_blind_spots(struct page *page)
{
    page_heading(page, "What a stored value cannot show");
    page_item(page,
              "Inflation by the best candidate of every register, which is exactly the honest "
              "sketch of a larger crowd. --events catches it.");
    page_item(page, "Elements that raise no register, or only hide under a large count; and one "
                    "identity in many spellings.");
    page_item(page, "A value written whole by someone who knows these rules.");
    page_item(page, "For those, give the log to hllguard explain, which recounts it under a fresh "
                    "key, or keep a witness and use hllguard compare.");
}

json_t *inspection_json(const struct inspection *inspection, unsigned fired)
{
    const hlg_value_info *info = &inspection->info;
    json_t *findings = json_array();

    for (enum rule_id rule = 0; rule < RULES; rule++) {
        if ((fired >> rule & 1) == 0)
            continue;

        const struct finding finding = finding_of(inspection, rule);
        json_array_append_new(findings, json_pack("{s:s, s:s, s:s, s:s, s:f, s:s, s:s}", "rule",
                                                  rules[rule]->id, "outcome",
                                                  finding_outcome_name(finding.outcome), "message",
                                                  finding_message(&finding).text, "seen",
                                                  finding.seen, "chance", finding.chance, "attack",
                                                  finding.attack, "advice", finding.advice));
    }
    return json_pack(
        "{s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "format", hlg_format_name(info->format),
        "verdict", hlg_verdict_name(info->verdict), "reason", hlg_reason_name(info->reason),
        "offset", json_count(info->reason != HLG_REASON_NONE ? info->offset : UINT64_MAX), "count",
        json_count(inspection->count), "cached_count",
        json_count(info->cache_fresh ? info->cached_count : UINT64_MAX), "mark",
        inspection->mark != MARK_NONE ? json_sprintf(MARK_FORMAT, inspection->mark) : json_null(),
        "findings", findings);
}
