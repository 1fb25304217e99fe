#include "attack/studies/sketches.h"
#include "reports/studies/studies.h"

#include <math.h>

static const char *estimator_of(const struct model *model)
{
    return model->has_registers ? hlg_estimator_name(model->estimator) : NULL;
}

static void write_compared(struct page *page, const struct compared *compared)
{
    const struct model *model = &compared->model;
    const char *estimator = estimator_of(model);
    const bool holds = compared->keyed_verdict == VERDICT_HOLDS;

    page_cell(page, TONE_PLAIN, "%s%s%s", model->name, estimator ? ", " : "",
              estimator ? estimator : "");
    page_text(page, grouped(model->memory).text);
    page_cell(page, compared->agrees ? TONE_PLAIN : TONE_BAD, "%s%s",
              compared->agrees ? "" : "DIFFERS ", percent(compared->honest_error, 2).text);
    page_text(page, percent(model_standard_error(model), 2).text);
    page_text(page, factor(reading_factor(compared->down.reading)).text);
    page_text(page, factor(reading_factor(compared->up.reading)).text);
    page_text(page, grouped(compared->up.reading.sent).text);
    page_cell(page, holds ? TONE_GOOD : TONE_BAD, "%s, %s", holds ? "holds" : "BROKEN",
              percent(compared->keyed_error, 1).text);
}

static double bits_times_variance(const struct compared *compared)
{
    return compared->entropy * pow(model_standard_error(&compared->model), 2);
}

static void write_entropies(struct page *page, const struct sketches *sketches)
{
    page_heading(page, "The compact sketches");
    page_paragraph(
        page,
        "Our models are not compressed, so their bytes above are their theory's. Here is "
        "the entropy of one honest sketch of %s elements, which is what an ideal "
        "compressor would need. Bits times the theory's variance compares sketches of any size; "
        "less "
        "is better.",
        grouped(CONTEST_ERROR_AT).text);
    page_columns(page, "sketch|>entropy in bytes|>bits a register|>bits times variance");
    for (const struct compared *row = sketches->compared;
         row < sketches->compared + sketches->count; row++) {
        if (isnan(row->entropy))
            continue;
        page_text(page, row->model.name);
        page_text(page, rounded(row->entropy / 8).text);
        page_cell(page, TONE_PLAIN, "%.2f", row->entropy / (double)model_registers(&row->model));
        page_cell(page, TONE_PLAIN, "%.2f", bits_times_variance(row));
    }
    page_table_end(page);
}

void sketches_page(struct page *page, const void *result)
{
    const struct sketches *sketches = result;
    size_t broken = 0, held = 0;

    for (size_t i = 0; i < sketches->count; i++) {
        broken += sketches->compared[i].public_verdict == VERDICT_BROKEN;
        held += sketches->compared[i].keyed_verdict == VERDICT_HOLDS;
    }
    page_paragraph(page,
                   "Of %zu sketches and estimators, %zu were broken with a public hash, and %zu "
                   "held under a key.",
                   sketches->count, broken, held);
    page_columns(page, "sketch|>bytes|>honest error|>theory|>deflated to|>inflated to|>by sending|"
                       "keyed: worst error");
    for (size_t i = 0; i < sketches->count; i++)
        write_compared(page, &sketches->compared[i]);
    page_table_end(page);
    page_item(page, "Honest error is the RMSE of %s sketches of %s elements.",
              grouped(sketches->trials).text, grouped(CONTEST_ERROR_AT).text);
    page_item(page,
              "Deflated and inflated are reported over true: the worst of few-registers, low-rank "
              "and inflate in %u %s, with %s honest users, %s UUIDs that may be sent and %s "
              "hashes of search. Keyed is keyed-scoped under the same attacks.",
              sketches->attack_trials, sketches->attack_trials == 1 ? "trial" : "trials",
              grouped(CONTEST_HONEST).text, grouped(CONTEST_SEND).text,
              grouped(CONTEST_TRIES).text);
    page_item(page, "SuperLogLog's theory is 1.05 over the root of m, to which we add a bias of "
                    "0.7%% that swings with each doubling of the count.");
    page_item(page, "Linear counting is left out: it has no answer at these counts.");
    write_entropies(page, sketches);
}

static json_t *push_json(struct push push)
{
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "attack", push.attack->name, "sent",
                     json_count(push.reading.sent), "true_count", json_count(push.reading.truth),
                     "reported_count", json_count(push.reading.reported), "factor",
                     json_number(reading_factor(push.reading)));
}

json_t *sketches_json(const void *result)
{
    const struct sketches *sketches = result;
    json_t *rows = json_array();

    for (const struct compared *row = sketches->compared;
         row < sketches->compared + sketches->count; row++) {

        json_array_append_new(
            rows,
            json_pack("{s:s, s:s?, s:o, s:f, s:f, s:o, s:o, s:s, s:s, s:o, s:o}", "sketch",
                      row->model.name, "estimator", estimator_of(&row->model), "bytes",
                      json_count(row->model.memory), "honest_error", row->honest_error,
                      "standard_error", model_standard_error(&row->model), "deflation",
                      push_json(row->down), "inflation", push_json(row->up), "public",
                      verdict_name(row->public_verdict), "keyed", verdict_name(row->keyed_verdict),
                      "keyed_error", json_number(row->keyed_error), "entropy_bits",
                      json_number(row->entropy)));
    }
    return json_pack("{s:o}", "rows", rows);
}
