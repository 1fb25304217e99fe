#include "attack/studies/products.h"
#include "attack/evaluate/verdict.h"
#include "reports/studies/studies.h"

#define EACH_ROW(row, result)                                                                      \
    const struct product_row *row = (result)->rows;                                                \
    (row) < (result)->rows + LENGTH((result)->rows);                                               \
    (row)++

static void write_summary(struct page *page, const struct product_study *study)
{
    page_columns(page, "counter|>honest error|>down: sent|>read as|>up: sent|>read as|under a key|"
                       "confirmed on");
    for (EACH_ROW(row, study)) {
        const bool holds = row->keyed_verdict == VERDICT_HOLDS;

        page_text(page, row->model->name);
        page_cell(page, row->error_agrees ? TONE_PLAIN : TONE_BAD, "%s%s",
                  row->error_agrees ? "" : "DIFFERS ", percent(row->honest_error, 2).text);
        page_text(page, grouped(row->down.reading.sent).text);
        page_text(page, grouped(row->down.reading.reported).text);
        page_text(page, grouped(row->up.reading.sent).text);
        page_text(page, grouped(row->up.reading.reported).text);
        page_cell(page, holds ? TONE_GOOD : TONE_BAD, "%s, %s", verdict_name(row->keyed_verdict),
                  percent(row->keyed_error, 1).text);
        page_cell(page, *row->version != '\0' ? TONE_PLAIN : TONE_WARNING, "%s",
                  *row->version != '\0' ? row->version : "model only");
    }
    page_table_end(page);
    page_item(page, "Honest error is the RMSE of %s modelled sketches of %s elements.",
              grouped(study->trials).text, grouped(PRODUCTS_ERROR_AT).text);
    page_item(page,
              "The outsider fills an empty counter with up to %s UUIDs, which it picks by hashing "
              "up to %s. To push down, it keeps to the lowest rank or to one register in %d. A "
              "longer search goes further.",
              grouped(PRODUCTS_SEND).text, grouped(PRODUCTS_TRIES).text, PRODUCTS_NARROWING);
    page_item(page, "Under a key, the same identifiers are counted as tokens. The figure is the "
                    "worst error under any attack on this page; a key restores the honest error, "
                    "and no more.");
}

static void write_push(struct page *page, const struct product_row *row, struct push push)
{
    if (push.attack == NULL)
        return;
    page_text(page, row->model->name);
    page_text(page, push.attack->name);
    page_text(page, grouped(push.hashes).text);
    page_text(page, grouped(push.reading.sent).text);
    page_text(page, grouped(push.reading.reported).text);
}

void products_page(struct page *page, const void *result)
{
    static const char columns[] = "counter|attack|>hashes|>distinct elements sent|>count";
    const struct product_study *study = result;
    size_t broken = 0, held = 0, confirmed = 0;

    for (EACH_ROW(row, study)) {
        broken += row->public_verdict == VERDICT_BROKEN;
        held += row->keyed_verdict == VERDICT_HOLDS;
        confirmed += *row->version != '\0';
    }
    page_paragraph(page,
                   "Of %zu counters, %zu were broken by an outsider who can only choose its "
                   "identifiers, and %zu held under a key. %s",
                   LENGTH(study->rows), broken, held,
                   confirmed > 0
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

static json_t *push_json(struct push push)
{
    if (push.attack == NULL)
        return json_null();
    return json_pack("{s:s, s:o, s:o, s:o}", "attack", push.attack->name, "hashes",
                     json_count(push.hashes), "true_count", json_count(push.reading.truth),
                     "reported_count", json_count(push.reading.reported));
}

json_t *products_json(const void *result)
{
    const struct product_study *study = result;
    json_t *rows = json_array();

    for (EACH_ROW(row, study))
        json_array_append_new(
            rows,
            json_pack("{s:s, s:f, s:f, s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:o, s:o}", "product",
                      row->model->name, "honest_error", row->honest_error, "standard_error",
                      model_standard_error(row->model), "deflation", push_json(row->down),
                      "inflation", push_json(row->up), "rising", push_json(row->rising), "falling",
                      push_json(row->falling), "collisions", push_json(row->collisions), "public",
                      verdict_name(row->public_verdict), "keyed", verdict_name(row->keyed_verdict),
                      "keyed_error", json_number(row->keyed_error), "confirmed_on",
                      *row->version != '\0' ? json_phrase(row->version) : json_null()));
    return json_pack("{s:o}", "rows", rows);
}
