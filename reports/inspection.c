#include "reports/inspection.h"
#include "reports/sarif.h"

#include <math.h>
#include <string.h>

enum {
    BAR_WIDTH = 60
};

/* On a logarithmic scale, so that one register shows beside thousands. */
static size_t bar_length(double registers)
{
    return (size_t)lround(BAR_WIDTH * log1p(registers) / log1p(HLG_REDIS_REGISTERS));
}

static void write_histogram(struct page *page, const hlg_histogram *histogram)
{
    struct plot plot = {
        .title = "Registers at each rank", .x = {"rank", false}, .y = {"registers", true}};
    double expected[HLG_RANKS];
    const bool fitted = expected_histogram(histogram, expected) > 0;
    const bool drawn = page->medium != MEDIUM_HTML;

    page_heading(page, "The ranks, against honest traffic of the same count");
    plot_series(&plot, STROKE_DOTS, "seen");
    for (unsigned rank = 0; rank < HLG_RANKS; rank++)
        plot_point(&plot, rank, histogram->ranks[rank]);
    plot_series(&plot, STROKE_GUIDE, "expected");
    for (unsigned rank = 0; fitted && rank < HLG_RANKS; rank++)
        plot_point(&plot, rank, expected[rank] >= 0.1 ? expected[rank] : NAN);
    page_plot(page, &plot);

    page_columns(page, "rank|>seen|>expected");
    page_columns(page, drawn ? "# seen, * expected (logarithmic)" : "");
    for (unsigned rank = 0; rank < HLG_RANKS; rank++) {
        const size_t seen = bar_length(histogram->ranks[rank]);
        const size_t mark = fitted ? bar_length(expected[rank]) : 0;
        char bar[BAR_WIDTH + 1] = "";

        if (seen == 0 && mark < 2)
            continue;
        memset(bar, ' ', mark);
        memset(bar, '#', seen);
        if (mark > 0)
            bar[mark - 1] = '*';
        page_cell(page, TONE_PLAIN, "%u", rank);
        page_text(page, grouped(histogram->ranks[rank]).text);
        page_text(page, rounded(fitted ? expected[rank] : NAN).text);
        if (drawn)
            page_text(page, bar);
    }
    page_table_end(page);
}

void inspection_page(struct page *page, const void *result)
{
    const struct inspection_report *report = result;
    const hlg_value_info *info = &report->inspection.info;

    page_columns(page, "value|format|validity|>count|>cached count");
    page_columns(page, *report->key_id != '\0' ? "key id" : "");
    page_columns(page, report->inspection.mark != MARK_NONE ? "mark" : "");
    page_text(page, report->name);
    page_text(page, hlg_format_name(info->format));
    page_cell(page, info->verdict == HLG_VERDICT_VALID ? TONE_PLAIN : TONE_BAD, "%s",
              hlg_verdict_name(info->verdict));
    page_text(page, report->histogram != NULL ? grouped(report->inspection.count).text : "none");
    page_text(page, info->cache_fresh ? grouped(info->cached_count).text : "none");
    if (*report->key_id != '\0')
        page_text(page, report->key_id);
    if (report->inspection.mark != MARK_NONE)
        page_cell(page, TONE_PLAIN, MARK_FORMAT, report->inspection.mark);
    page_table_end(page);
    page_paragraph(page, "%s, at a false-alarm rate of %g.",
                   report->fired == 1U << RULE_UNSUPPORTED ? "CANNOT BE CHECKED"
                   : report->fired != 0                    ? "FINDINGS"
                                                           : "No evidence of tampering",
                   report->false_alarm_rate);
    write_findings(page, &report->inspection, report->fired);
    if (report->histogram != NULL) {
        write_histogram(page, report->histogram);
        write_blind_spots(page);
    }
}

static json_t *histogram_json(const hlg_histogram *histogram)
{
    json_t *seen = json_array(), *honest = json_array();
    double expected[HLG_RANKS];
    const bool fitted = expected_histogram(histogram, expected) > 0;

    for (size_t rank = 0; rank < HLG_RANKS; rank++) {
        json_array_append_new(seen, json_integer(histogram->ranks[rank]));
        json_array_append_new(honest, json_number(fitted ? expected[rank] : NAN));
    }
    return json_pack("{s:o, s:o}", "seen", seen, "expected", honest);
}

json_t *inspection_report_json(const void *result)
{
    const struct inspection_report *report = result;
    json_t *document = json_pack("{s:i, s:s, s:s?, s:f}", "schema", 1, "version", HLG_VERSION,
                                 "key_id", *report->key_id ? report->key_id : NULL,
                                 "false_alarm_rate", report->false_alarm_rate);

    if (json_object_update_new(document, inspection_json(&report->inspection, report->fired)) ==
            0 &&
        json_object_set_new(document, "histogram",
                            report->histogram ? histogram_json(report->histogram) : json_null()) ==
            0)
        return document;
    json_decref(document);
    return NULL;
}

bool inspection_sarif(FILE *out, const void *result)
{
    const struct inspection_report *report = result;
    struct sarif sarif;

    sarif_open(&sarif, out);
    sarif_add(&sarif, (hlg_bytes){report->location, strlen(report->location)}, report->database,
              &report->inspection, report->fired, 0);
    return sarif_close(&sarif, json_array(), UINT64_MAX);
}
