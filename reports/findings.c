#include "reports/findings.h"

#include <math.h>

#define BY_WRITER "a write with SET, SETRANGE, APPEND or RESTORE, not PFADD"
#define FIND_WRITER "find who can write this key, and rebuild it from logs"
#define USE_KEY "do not trust this count; rebuild it from logs with hllguard add, under a key"
#define HIGH_RANKS "inflate or forge, with few elements"

#define SAY(...) snprintf(finding->seen, sizeof finding->seen, __VA_ARGS__)

static struct numeral about(double expected)
{
    return expected < 0.01 ? (struct numeral){"none"} : (expected < 1 ? factor : rounded)(expected);
}

typedef void describer(struct finding *finding, const struct inspection *inspection,
                       const struct evidence *evidence);

static void encoding(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence)
{
    const hlg_value_info *info = &inspection->info;

    (void)evidence;
    SAY("At byte %zu, %s", info->offset, hlg_reason_text(info->reason));
    if (info->reason == HLG_REASON_MAGIC ||
        (info->reason == HLG_REASON_SHORT_HEADER && info->offset == 0)) {
        finding->attack = "a file or key that never held a sketch, or one that was overwritten; "
                          "redis-cli saves an absent key as an empty line or (nil)";
        finding->advice = "check the key's name and database";
    }
}

static void cache(struct finding *finding, const struct inspection *inspection,
                  const struct evidence *evidence)
{
    (void)evidence;
    SAY("PFCOUNT replies with a cached %s, but the registers give %s",
        grouped(inspection->info.cached_count).text, grouped(inspection->count).text);
}

static void saturated(struct finding *finding, const struct inspection *inspection,
                      const struct evidence *evidence)
{
    (void)inspection, (void)evidence;
    SAY("The registers are too high to give a count; Redis replies with a negative number");
}

static void histogram(struct finding *finding, const struct inspection *inspection,
                      const struct evidence *evidence)
{
    const double usual_rank = log2(fmax(1, (double)inspection->count / HLG_REDIS_REGISTERS));

    SAY("The registers at rank %u number %s, where about %s are expected", evidence->at,
        grouped(evidence->seen).text, about(evidence->expected).text);
    if ((float)evidence->seen > evidence->expected && evidence->at > usual_rank + 3)
        finding->attack = "inflate, forge or few-registers, which raise part of the registers";
}

static void top_rank(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence)
{
    SAY("The highest rank is %u, where %s elements give about %.0f", evidence->at,
        grouped(inspection->count).text, (double)evidence->expected);
    if ((float)evidence->at < evidence->expected)
        finding->attack = "low-rank, or forge with equal ranks";
}

static void blocks(struct finding *finding, const struct inspection *inspection,
                   const struct evidence *evidence)
{
    (void)inspection;
    SAY("Of registers %u to %u, %u are above rank %u, where about %s are expected", evidence->at,
        evidence->at + evidence->size - 1U, evidence->seen, evidence->above,
        about(evidence->expected).text);
}

static void events(struct finding *finding, const struct inspection *inspection,
                   const struct evidence *evidence)
{
    (void)evidence;
    SAY("The count is %s, from only %s events", grouped(inspection->count).text,
        grouped(inspection->events).text);
}

static const struct {
    const char *id, *summary, *attack, *advice;
    describer *describe;
} rules[RULES] = {
    {"invalid-encoding", "The value is not a well-formed sketch",
     BY_WRITER "; such values have crashed servers", "run no PF command on it; " FIND_WRITER,
     encoding},
    {"unsupported-encoding", "The value has an encoding byte that we do not know",
     BY_WRITER ", or another product's format", "find what wrote it", encoding},
    {"irregular-encoding", "Servers accept the value, but never write it", BY_WRITER, FIND_WRITER,
     encoding},
    {"forged-cache", "The cached count is not that of the registers", BY_WRITER,
     "read it with a second, absent key (PFCOUNT KEY none), and " FIND_WRITER, cache},
    {"saturated", "The registers give no count", "forge --count max",
     "delete the key and rebuild it from logs with hllguard add, under a key", saturated},
    {"histogram", "Honest traffic does not give this histogram of ranks",
     "a selection by hash: low-rank, few-registers or forge", USE_KEY, histogram},
    {"top-rank", "The highest rank is implausible for the count", HIGH_RANKS, USE_KEY, top_rank},
    {"uneven-blocks", "The high registers are bunched together",
     "few-registers, or another attack on part of the registers", USE_KEY, blocks},
    {"exceeds-events", "The count is above the number of events",
     "any inflation, or a merge across keys", "check the event total; if it is right, " USE_KEY,
     events},
};

const char *rule_id(enum rule rule)
{
    return rules[rule].id;
}

const char *rule_summary(enum rule rule)
{
    return rules[rule].summary;
}

void describe_finding(struct finding *finding, const struct inspection *inspection, enum rule rule)
{
    const struct evidence *evidence =
        rule >= RULE_HISTOGRAM ? &inspection->evidence[rule - RULE_HISTOGRAM] : NULL;
    char odds[80] = "Honest traffic never does that";

    *finding = (struct finding){rules[rule].id, rules[rule].attack, rules[rule].advice,
                                evidence != NULL ? fmax(evidence->chance, 1e-99) : 0};
    rules[rule].describe(finding, inspection, evidence);
    if (evidence != NULL)
        snprintf(odds, sizeof odds, "An honest sketch does that with a chance of at most %.2g",
                 finding->chance);
    snprintf(finding->message, sizeof finding->message, "%s. %s. It fits %s. What to do: %s.",
             finding->seen, odds, finding->attack, finding->advice);
}

void write_findings(struct page *page, const struct inspection *inspection, unsigned fired)
{
    for (enum rule rule = 0; rule < RULES; rule++) {
        struct finding finding;

        if ((fired >> rule & 1) == 0)
            continue;
        describe_finding(&finding, inspection, rule);
        page_item(page, "%s: %s", finding.rule, finding.message);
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
    page_item(page, "For those, replay a log into hllguard count, or keep a witness and use "
                    "hllguard compare.");
}

json_t *inspection_json(const struct inspection *inspection, unsigned fired)
{
    const hlg_value_info *info = &inspection->info;
    json_t *findings = json_array();

    for (enum rule rule = 0; rule < RULES; rule++) {
        struct finding finding;

        if ((fired >> rule & 1) == 0)
            continue;
        describe_finding(&finding, inspection, rule);
        json_array_append_new(findings, json_pack("{s:s, s:s, s:s, s:f, s:s, s:s}", "rule",
                                                  finding.rule, "message", finding.message, "seen",
                                                  finding.seen, "chance", finding.chance, "attack",
                                                  finding.attack, "advice", finding.advice));
    }
    return json_pack(
        "{s:s, s:s, s:s, s:o, s:o, s:o, s:o}", "format", hlg_format_name(info->format), "verdict",
        hlg_verdict_name(info->verdict), "reason", hlg_reason_name(info->reason), "offset",
        json_count(info->reason != HLG_REASON_NONE ? info->offset : UINT64_MAX), "count",
        json_count(inspection->count), "cached_count",
        json_count(info->cache_fresh ? info->cached_count : UINT64_MAX), "findings", findings);
}
