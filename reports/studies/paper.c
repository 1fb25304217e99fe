#include "attack/studies/paper.h"
#include "reports/studies/studies.h"

#include <math.h>

static void write_figures(struct page *page, const struct paper *paper, bool random)
{
    page_columns(page, random ? "experiment|figure|>published|>ours|>interval|result"
                              : "experiment|figure|>published|>ours|result");
    for (const struct figure *figure = paper->figures; figure < paper->figures + paper->count;
         figure++) {
        if (figure->random != random)
            continue;
        page_text(page, figure->experiment);
        page_text(page, figure->quantity);
        page_text(page, rounded(figure->published).text);
        page_text(page, rounded(figure->ours).text);
        if (random)
            page_cell(page, TONE_PLAIN, "+/- %s", rounded(figure_margin(figure)).text);
        if (figure_agrees(figure))
            page_cell(page, TONE_GOOD, random ? "inside" : "equal");
        else
            page_cell(page, TONE_BAD, "DIFFERS");
    }
    page_table_end(page);
}

static void write_plots(struct page *page, const struct paper *paper)
{
    struct plot plot = {.title = "Every published figure against ours",
                        .x = {"published", true},
                        .y = {"ours", true}};
    double highest = 1;

    for (int random = 0; random <= 1; random++) {
        plot_series(&plot, STROKE_DOTS, random ? "means of random runs" : "deterministic");
        for (size_t i = 0; i < paper->count; i++) {
            if (paper->figures[i].random == random)
                plot_point(&plot, paper->figures[i].published, paper->figures[i].ours);
            highest = fmax(highest, paper->figures[i].published);
        }
    }
    plot_series(&plot, STROKE_GUIDE, "equal");
    plot_point(&plot, 1, 1);
    plot_point(&plot, highest, highest);
    page_plot(page, &plot);

    plot = (struct plot){.title = "The published means, measured in our intervals",
                         .x = {"published", true},
                         .y = {"(published - ours) / half the interval", false}};
    plot_series(&plot, STROKE_DOTS, "means that vary");
    for (size_t i = 0; i < paper->count; i++)
        if (paper->figures[i].spread > 0)
            plot_point(&plot, paper->figures[i].published,
                       (paper->figures[i].published - paper->figures[i].ours) /
                           figure_margin(&paper->figures[i]));
    for (int side = -1; side <= 1; side += 2) {
        plot_series(&plot, STROKE_GUIDE, "%s", side < 0 ? "the interval" : "");
        plot_point(&plot, 500, side);
        plot_point(&plot, highest, side);
    }
    page_plot(page, &plot);
}

static void write_fits(struct page *page, const struct paper *paper)
{
    page_heading(page, "Are the published figures means?");
    page_paragraph(page,
                   "The paper calls each a mean of %d runs. The table sums their squared distances "
                   "from ours, in standard errors, first on that reading and then as if each were "
                   "one run. The reading that fits gives a sum near the number of figures.",
                   PAPER_RUNS);
    page_columns(page, "scenario|>figures that vary|>as means|>as single runs");
    for (const struct scenario_fit *fit = paper->fits; fit < paper->fits + PAPER_FITS; fit++) {
        page_text(page, fit->scenario);
        page_cell(page, TONE_PLAIN, "%u", fit->figures);
        page_cell(page, TONE_PLAIN, "%.1f", fit->as_means);
        page_cell(page, TONE_PLAIN, "%.1f", fit->as_single_runs);
    }
    page_table_end(page);
}

void paper_page(struct page *page, const void *result)
{
    const struct paper *paper = result;

    page_paragraph(
        page,
        "%zu of %zu figures agree with Paterson and Raynal, \"HyperLogLog: Exponentially "
        "Bad in Adversarial Settings\" (ePrint 2021/1139). The pool is the integers 0 to "
        "1,048,574. \"Kept\" is how many of them the attack inserts, and \"count\" is "
        "what the sketch then reads.",
        paper->agreeing, paper->count);
    page_heading(page, "Deterministic figures");
    write_figures(page, paper, false);
    page_heading(page, "Means of random runs");
    page_paragraph(
        page,
        "Ours are means of %u runs. The interval is the range of our single runs: %d standard "
        "deviations each way.",
        paper->runs, PAPER_DEVIATIONS);
    write_figures(page, paper, true);
    write_plots(page, paper);
    write_fits(page, paper);
    page_heading(page, "Where we differ from the paper");
    for (const struct figure *figure = paper->figures; figure < paper->figures + paper->count;
         figure++)
        if (figure_distance(paper, figure, PAPER_RUNS) > PAPER_DEVIATIONS + 1)
            page_item(page,
                      "%s, %s: theirs is %.1f standard errors from ours as a mean of %d runs, "
                      "and %.1f as a single run.",
                      figure->experiment, figure->quantity,
                      figure_distance(paper, figure, PAPER_RUNS), PAPER_RUNS,
                      figure_distance(paper, figure, 1));
    page_item(page,
              "The paper shows no rise at all when low-rank elements go to a Redis key that "
              "already holds data. Its code leaves Redis's cached count in place. We read "
              "without the cache, and the count rises a little, as its own analysis predicts.");
    page_item(page, "Its targets are preloaded from the attacker's pool. We do the same here, to "
                    "compare; hllguard evaluate counts the distinct elements instead.");
    page_item(page,
              "S1 is the same algorithm, with the same resets. Every pass begins by repeating "
              "a settled prefix, so we restore the twin's state instead of replaying it.");
    page_item(page, "Its S1 stops when the twin reads what B registers give under linear counting, "
                    "which Ertl's estimator may never do. Ours stops after a pass that drops "
                    "nothing. On the classic sketch the two rules are the same.");
}

json_t *paper_json(const void *result)
{
    const struct paper *paper = result;
    json_t *figures = json_array(), *fits = json_array();

    for (const struct figure *figure = paper->figures; figure < paper->figures + paper->count;
         figure++)
        json_array_append_new(
            figures, json_pack("{s:s, s:s, s:b, s:f, s:f, s:f, s:b}", "experiment",
                               figure->experiment, "quantity", figure->quantity, "random",
                               figure->random, "published", figure->published, "ours", figure->ours,
                               "margin", figure_margin(figure), "agrees", figure_agrees(figure)));
    for (const struct scenario_fit *fit = paper->fits; fit < paper->fits + PAPER_FITS; fit++)
        json_array_append_new(fits,
                              json_pack("{s:s, s:i, s:f, s:f}", "scenario", fit->scenario,
                                        "figures", (int)fit->figures, "as_means", fit->as_means,
                                        "as_single_runs", fit->as_single_runs));
    return json_pack("{s:o, s:o}", "figures", figures, "fits", fits);
}
