#include "attack/studies/comparison.h"
#include "reports/studies/studies.h"

#include <math.h>

#define EACH_ROW(row, study)                                                                       \
    const struct compared *row = (study)->rows;                                                    \
    (row) < (study)->rows + (study)->count;                                                        \
    (row)++

static void write_error(struct page *page, const struct compared *row)
{
    page_cell(page, row->agrees ? TONE_PLAIN : TONE_BAD, "%s%s", row->agrees ? "" : "DIFFERS ",
              percent(row->honest_error, 2).text);
}

static void write_keyed(struct page *page, const struct compared *row)
{
    page_cell(page, row->keyed_verdict == VERDICT_HOLDS ? TONE_GOOD : TONE_BAD, "%s, %s",
              verdict_name(row->keyed_verdict), percent(row->keyed_error, 1).text);
}

static const char *estimator_of(const struct model *model)
{
    return model->has_registers ? hlg_estimator_name(model->estimator) : NULL;
}

static void write_compared(struct page *page, const struct compared *compared)
{
    const struct model *model = &compared->model;
    const char *estimator = estimator_of(model);

    page_cell(page, TONE_PLAIN, "%s%s%s", model->name, estimator ? ", " : "",
              estimator ? estimator : "");
    page_text(page, grouped(model->memory).text);
    write_error(page, compared);
    page_text(page, percent(model_standard_error(model), 2).text);
    page_text(page, factor(reading_factor(compared->down.reading)).text);
    page_text(page, factor(reading_factor(compared->up.reading)).text);
    page_text(page, grouped(compared->up.reading.sent).text);
    write_keyed(page, compared);
}

static double bits_times_variance(const struct compared *compared)
{
    return compared->entropy * pow(model_standard_error(&compared->model), 2);
}

static void write_entropies(struct page *page, const struct comparison_study *sketches)
{
    page_heading(page, "The compact sketches");
    page_paragraph(
        page,
        "Our models are not compressed, so their bytes above are their theory's. Here is "
        "the entropy of one honest sketch of %s elements, which is what an ideal "
        "compressor would need. Bits times the theory's variance compares sketches of any size; "
        "less is better.",
        grouped(COMPARISON_ERROR_AT).text);
    page_columns(page, "sketch|>entropy in bytes|>bits a register|>bits times variance");
    for (EACH_ROW(row, sketches)) {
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
    const struct comparison_study *sketches = result;

    page_paragraph(page,
                   "Of %zu sketches and estimators, %zu were broken with a public hash, and %zu "
                   "held under a key.",
                   sketches->count, sketches->broken, sketches->held);
    page_columns(page, "sketch|>bytes|>honest error|>theory|>deflated to|>inflated to|>by sending|"
                       "keyed: worst error");
    for (size_t i = 0; i < sketches->count; i++)
        write_compared(page, &sketches->rows[i]);
    page_table_end(page);
    page_item(page, "Honest error is the RMSE of %s sketches of %s elements.",
              grouped(sketches->trials).text, grouped(COMPARISON_ERROR_AT).text);
    page_item(page,
              "Deflated and inflated are reported over true: the worst of few-registers, low-rank "
              "and inflate in %u %s, with %s honest users, %s UUIDs that may be sent and %s "
              "hashes of search. Keyed is keyed-scoped under the same attacks.",
              sketches->attack_trials, sketches->attack_trials == 1 ? "trial" : "trials",
              grouped(SKETCHES_HONEST).text, grouped(SKETCHES_SEND).text,
              grouped(COMPARISON_TRIES).text);
    page_item(page, "SuperLogLog's theory is 1.05 over the root of m, to which we add a bias of "
                    "0.7%% that swings with each doubling of the count.");
    page_item(page, "Linear counting is left out: it has no answer at these counts.");
    write_entropies(page, sketches);
}

static json_t *push_json(struct push push)
{
    if (push.attack == NULL)
        return json_null();
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "attack", push.attack->name, "hashes",
                     json_count(push.hashes), "sent", json_count(push.reading.sent), "true_count",
                     json_count(push.reading.truth), "reported_count",
                     json_count(push.reading.reported), "factor",
                     json_number(reading_factor(push.reading)));
}

json_t *sketches_json(const void *result)
{
    const struct comparison_study *sketches = result;
    json_t *rows = json_array();

    for (EACH_ROW(row, sketches)) {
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

static void write_summary(struct page *page, const struct comparison_study *study)
{
    page_columns(page, "counter|>honest error|>down: sent|>read as|>up: sent|>read as|under a key|"
                       "confirmed on");
    for (EACH_ROW(row, study)) {
        page_text(page, row->model.name);
        write_error(page, row);
        page_text(page, grouped(row->down.reading.sent).text);
        page_text(page, grouped(row->down.reading.reported).text);
        page_text(page, grouped(row->up.reading.sent).text);
        page_text(page, grouped(row->up.reading.reported).text);
        write_keyed(page, row);
        page_cell(page, *row->version != '\0' ? TONE_PLAIN : TONE_WARNING, "%s",
                  *row->version != '\0' ? row->version : "model only");
    }
    page_table_end(page);
    page_item(page, "Honest error is the RMSE of %s modelled sketches of %s elements.",
              grouped(study->trials).text, grouped(COMPARISON_ERROR_AT).text);
    page_item(page,
              "The outsider fills an empty counter with up to %s UUIDs, which it picks by hashing "
              "up to %s. To push down, it keeps to the lowest rank or to one register in %d. A "
              "longer search goes further.",
              grouped(PRODUCTS_SEND).text, grouped(COMPARISON_TRIES).text, PRODUCTS_NARROWING);
    page_item(page, "Under a key, the same identifiers are counted as tokens. The figure is the "
                    "worst error under any attack on this page; a key restores the honest error, "
                    "and no more.");
}

static void write_push(struct page *page, const struct compared *row, struct push push)
{
    if (push.attack == NULL)
        return;
    page_text(page, row->model.name);
    page_text(page, push.attack->name);
    page_text(page, grouped(push.hashes).text);
    page_text(page, grouped(push.reading.sent).text);
    page_text(page, grouped(push.reading.reported).text);
}

void products_page(struct page *page, const void *result)
{
    static const char columns[] = "counter|attack|>hashes|>distinct elements sent|>count";
    const struct comparison_study *study = result;

    page_paragraph(page,
                   "Of %zu counters, %zu were broken by an outsider who can only choose its "
                   "identifiers, and %zu held under a key. %s",
                   study->count, study->broken, study->held,
                   *study->rows->version != '\0'
                       ? "The real program confirmed the count of every attack, exactly or, "
                         "where it uses a table of biases, within that table's tolerance."
                       : "These figures are from models; --confirm checks them on the "
                         "real programs.");
    write_summary(page, study);

    page_heading(page, "What the searches cost");
    page_columns(page, columns);
    for (EACH_ROW(row, study)) {
        write_push(page, row, row->down);
        write_push(page, row, row->up);
    }
    page_table_end(page);

    page_heading(page, "Without a search");
    page_paragraph(page, "A running count can be bent by the order of ordinary identifiers. Where "
                         "long identifiers go unchecked, the Murmur hashes have strings that "
                         "collide under every seed.");
    page_columns(page, columns);
    for (EACH_ROW(row, study)) {
        write_push(page, row, row->rising);
        write_push(page, row, row->falling);
        write_push(page, row, row->collisions);
    }
    page_table_end(page);
}

json_t *products_json(const void *result)
{
    const struct comparison_study *study = result;
    json_t *rows = json_array();

    for (EACH_ROW(row, study))
        json_array_append_new(
            rows,
            json_pack("{s:s, s:f, s:f, s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:o, s:o}", "product",
                      row->model.name, "honest_error", row->honest_error, "standard_error",
                      model_standard_error(&row->model), "deflation", push_json(row->down),
                      "inflation", push_json(row->up), "rising", push_json(row->rising), "falling",
                      push_json(row->falling), "collisions", push_json(row->collisions), "public",
                      verdict_name(row->public_verdict), "keyed", verdict_name(row->keyed_verdict),
                      "keyed_error", json_number(row->keyed_error), "confirmed_on",
                      *row->version != '\0' ? json_phrase(row->version) : json_null()));
    return json_pack("{s:o}", "rows", rows);
}
