#include "reports/comparison.h"

#include <math.h>

void comparison_page(struct page *page, const void *context)
{
    const struct comparison_report *report = context;
    const struct comparison *result = &report->comparison;

    page_columns(page, "sketch|>count");
    for (size_t i = 0; i < 2; i++) {
        page_text(page, report->names[i]);
        page_text(page, grouped(result->counts[i]).text);
    }
    page_table_end(page);
    if (result->differ)
        page_item(page,
                  "They DIFFER by more than chance: honest sketches of the same traffic are "
                  "this far apart with probability %.2g. One was manipulated, or they did not get "
                  "the same elements. Trust the one whose scope no outsider could probe.",
                  result->chance);
    else if (result->is_incomplete)
        page_item(page, "The keys CANNOT BE CHECKED, because their witnesses have the same hash.");
    else
        page_item(page,
                  "No evidence of a difference: honest sketches of the same traffic are this "
                  "far apart with probability %.2g.",
                  result->chance);
    if (result->exceeds_events)
        page_item(page, "A count EXCEEDS the %s events, which no honest count of them does.",
                  grouped(result->events).text);
    if (result->irregular)
        page_item(page, "A value is IRREGULAR: no server wrote it, and its PFCOUNT may not be the "
                        "count above. hllguard inspect says more.");
    page_item(page, "The false-alarm rate of this check is %g.", result->false_alarm_rate);
}

json_t *comparison_json(const void *report)
{
    const struct comparison *result = &((const struct comparison_report *)report)->comparison;
    const uint64_t *counts = result->counts;
    const double ratio = counts[0] == UINT64_MAX || counts[1] == UINT64_MAX
                             ? NAN
                             : (double)counts[0] / (double)counts[1];

    return json_pack(
        "{s:i, s:s, s:[o,o], s:o, s:f, s:f, s:b, s:o, s:b, s:b}", "schema", 1, "verdict",
        result->has_findings    ? "findings"
        : result->is_incomplete ? "incomplete"
                                : "no-evidence",
        "counts", json_count(counts[0]), json_count(counts[1]), "ratio", json_number(ratio),
        "chance", result->chance, "false_alarm_rate", result->false_alarm_rate, "differ",
        result->differ, "events", json_count(result->events), "exceeds_events",
        result->exceeds_events, "irregular", result->irregular);
}
