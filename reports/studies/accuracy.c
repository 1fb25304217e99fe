#include "attack/studies/accuracy.h"
#include "reports/studies/studies.h"

#include <inttypes.h>
#include <math.h>

static struct numeral figure(const struct claim *claim, double value)
{
    return claim->kind == CLAIM_RATIO ? factor(value)
                                      : percent(value, claim->published > 0.5 ? 1 : 2);
}

static void write_claims(struct page *page, const struct accuracy *accuracy)
{
    page_heading(page, "Published figures, beside ours");
    page_columns(page, "figure|>published|>ours|>interval|>at the count|result");
    for (const struct claim *claim = accuracy->claims; claim < accuracy->claims + CLAIMS; claim++) {
        page_text(page, claim->text);
        page_cell(page, TONE_PLAIN, "%s%s", claim->kind == CLAIM_AT_MOST ? "at most " : "",
                  figure(claim, claim->published).text);
        page_text(page, figure(claim, claim->ours).text);
        page_cell(page, TONE_PLAIN, "+/- %s", figure(claim, claim->margin).text);
        page_text(page, grouped(claim->at).text);
        page_cell(page, claim->agrees ? TONE_GOOD : TONE_BAD, claim->agrees ? "agrees" : "DIFFERS");
    }
    page_table_end(page);
    page_paragraph(
        page,
        "An interval is %d standard errors of ours; for a figure at one count, of the "
        "difference. The published 32-bit figures come from 10 trials, the others from "
        "1,000. The largest RMSE is sought from a count of 100 on: below that, one collision in "
        "all the trials would set it. The keyed rows are held to the figures for Ertl's estimator.",
        CLAIM_DEVIATIONS);
}

static void write_decades(struct page *page, const struct accuracy *accuracy)
{
    page_heading(page, "RMSE by count");
    page_columns(page, "hash|estimator|>10|>100|>1,000|>10^4|>10^5|>10^6|>10^7");
    for (size_t i = 0; i < CURVES; i++) {
        if (accuracy_curves[i].source == SOURCE_IDEAL_32)
            continue;
        page_text(page, accuracy_sources[accuracy_curves[i].source].name);
        page_text(page, hlg_estimator_name(accuracy_curves[i].estimator));
        for (uint64_t at = 0, decade = 10; decade <= accuracy_sources[SOURCE_IDEAL_64].last; at++) {
            const double rmse = rmse_of(&accuracy->moments[i][at]).value;

            if (accuracy->counts[at] != decade)
                continue;
            page_text(page, isnan(rmse) ? "-" : rmse > 1 ? "useless" : percent(rmse, 2).text);
            decade *= 10;
        }
    }
    page_table_end(page);
}

typedef bool curve_filter(const struct curve *curve);

static bool is_in_use(const struct curve *curve)
{
    return curve->source == SOURCE_IDEAL_64 && curve->estimator <= HLG_ESTIMATOR_HLL2007;
}

static bool is_other(const struct curve *curve)
{
    return curve->source == SOURCE_IDEAL_64 && !is_in_use(curve);
}

static bool is_narrow(const struct curve *curve)
{
    return curve->source == SOURCE_IDEAL_32;
}

static bool is_ertl(const struct curve *curve)
{
    return !is_narrow(curve) && curve->estimator == HLG_ESTIMATOR_ERTL;
}

static const struct view {
    const char *title;
    curve_filter *shows;
    struct measure (*measure)(const struct moments *);
    uint64_t from;
    double highest;
} views[] = {
    {"RMSE of Redis's three estimators, and the 2007 rule", is_in_use, rmse_of, 1, 1},
    {"Their bias", is_in_use, bias_of, 1, 1},
    {"RMSE of the others, where it is under 6%", is_other, rmse_of, 1, 0.06},
    {"Bias with a 32-bit hash", is_narrow, bias_of, 1000000, INFINITY},
    {"Ertl's RMSE: simulated, inserted, and inserted under a key", is_ertl, rmse_of, 100, 1},
};

static void write_plot_of(struct page *page, const struct accuracy *accuracy,
                          const struct view *view)
{
    struct plot plot = {.title = view->title, .x = {"true count", true}, .y = {"percent", false}};

    for (size_t i = 0; i < CURVES; i++) {
        if (!view->shows(&accuracy_curves[i]))
            continue;
        plot_series(&plot, STROKE_LINE, "%s",
                    view->shows == is_ertl ? accuracy_sources[accuracy_curves[i].source].name
                                           : hlg_estimator_name(accuracy_curves[i].estimator));
        for (size_t at = 0; at < CHECKPOINTS; at++) {
            const double value = view->measure(&accuracy->moments[i][at]).value;

            if (accuracy->counts[at] >= view->from && value <= view->highest)
                plot_point(&plot, (double)accuracy->counts[at], 100 * value);
        }
    }
    if (view->measure == rmse_of) {
        plot_series(&plot, STROKE_GUIDE, "1.04 / root of m");
        plot_point(&plot, 1, 100 * hlg_standard_error(HLG_REDIS_PRECISION));
        plot_point(&plot, 1e7, 100 * hlg_standard_error(HLG_REDIS_PRECISION));
    }
    page_plot(page, &plot);
}

void accuracy_page(struct page *page, const void *result)
{
    const struct accuracy *accuracy = result;

    page_paragraph(page,
                   "%zu of %d published figures agree with ours: %s trials, with m = 16,384 "
                   "registers, and estimates taken before rounding.",
                   accuracy->claims_agreeing, CLAIMS, grouped(accuracy->trials).text);
    for (size_t i = 0; i < 2; i++)
        page_item(page, "%s %s: the widest gap in bias or RMSE is %.1f standard errors.",
                  i == 0 ? "Simulated register changes and real insertion"
                         : "The keyed sketch, on real SipHash, and Redis's",
                  accuracy->source_checks[i].agrees ? "are equally accurate" : "DIFFER",
                  accuracy->source_checks[i].gap);
    write_claims(page, accuracy);
    write_decades(page, accuracy);
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        write_plot_of(page, accuracy, &views[i]);
}

json_t *accuracy_json(const void *result)
{
    const struct accuracy *accuracy = result;
    json_t *figures = json_array(), *checks = json_array();

    for (const struct claim *claim = accuracy->claims; claim < accuracy->claims + CLAIMS; claim++)
        json_array_append_new(figures,
                              json_pack("{s:s, s:o, s:b, s:f, s:o, s:o, s:b}", "figure",
                                        claim->text, "count", json_count(claim->at), "bound",
                                        claim->kind == CLAIM_AT_MOST, "published", claim->published,
                                        "ours", json_number(claim->ours), "margin",
                                        json_number(claim->margin), "agrees", claim->agrees));
    for (const struct source_check *next = accuracy->source_checks;
         next < accuracy->source_checks + 2; next++) {

        json_array_append_new(checks, json_pack("{s:[s,s], s:o, s:b}", "hashes",
                                                accuracy_sources[next->first].name,
                                                accuracy_sources[next->second].name, "widest_gap",
                                                json_number(next->gap), "agrees", next->agrees));
    }
    return json_pack("{s:o, s:o}", "figures", figures, "checks", checks);
}

bool accuracy_csv(FILE *out, const void *result)
{
    const struct accuracy *accuracy = result;

    fputs("hash,estimator,count,trials,bias,bias_error,rmse,rmse_error,within_one_error\n", out);
    for (size_t i = 0; i < CURVES; i++) {
        for (size_t at = 0; at < CHECKPOINTS; at++) {
            const struct moments *moments = &accuracy->moments[i][at];
            const struct measure bias = bias_of(moments), rmse = rmse_of(moments);

            if (moments->trials > 1)
                fprintf(out, "%s,%s,%" PRIu64 ",%.0f,%.4g,%.2g,%.4g,%.2g,%.3g\n",
                        accuracy_sources[accuracy_curves[i].source].name,
                        hlg_estimator_name(accuracy_curves[i].estimator), accuracy->counts[at],
                        moments->trials, bias.value, bias.error, rmse.value, rmse.error,
                        moments->within / moments->trials);
        }
    }
    return true;
}
