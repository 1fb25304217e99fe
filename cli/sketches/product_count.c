#include "cli/sketches/product_count.h"

#include "cli/options/product.h"
#include "common/util/number.h"

#include <inttypes.h>

int product_count_open(struct product_count *count)
{
    return counter_open(&count->counter,
                        count->scope != NULL ? model_for_text(count->model) : count->model)
               ? EXIT_DONE
               : out_of_memory();
}

static bool add_element(struct product_count *count, struct batch *batch, size_t index)
{
    hlg_bytes element = batch->elements[index];
    char digits[24], token[HLG_TOKEN_LENGTH + 1];
    uint64_t bits = 0;

    if (model_type(count->model) == TYPE_INT64 && !parse_int64(element.data, element.size, &bits))
        return reject_row(batch, index, "\"%.*s%s\" is not a 64-bit integer",
                          (int)smaller(element.size, 64), (const char *)element.data,
                          element.size > 64 ? "..." : "");
    if (count->scope != NULL) {
        /* An integer's token is that of the text that a cast gives, without leading zeros. */
        if (model_type(count->model) == TYPE_INT64) {
            const bool negative = *(const char *)element.data == '-' && bits != 0;

            element = (hlg_bytes){digits, (size_t)snprintf(digits, sizeof digits, "%s%" PRIu64,
                                                           negative ? "-" : "",
                                                           negative ? 0 - bits : bits)};
        }
        if (hlg_token(count->scope, element.data, element.size, token) != HLG_OK) {
            if (!admit_unparsed(batch, index, (hlg_canon)count->key->canon.index))
                return true;
            hlg_token_verbatim(count->scope, element.data, element.size, token);
        }
        element = (hlg_bytes){token, HLG_TOKEN_LENGTH};
    }
    counter_add(&count->counter, counter_hash(&count->counter, element));
    return true;
}

bool product_count_take(void *context, struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (!add_element(context, batch, i))
            return false;
    return true;
}

int product_count_report(struct product_count *count, bool json)
{
    const uint64_t value = counter_count(&count->counter);
    const double tolerance = counter_tolerance(&count->counter);
    int code = EXIT_DONE;

    if (json)
        code = print_json(
            json_pack("{s:i, s:o, s:b, s:s, s:s, s:f, s:f, s:s?, s:o}", "schema", 1, "count",
                      json_count(value), "saturated", value == SATURATED, "product",
                      count->model->name, "type", type_name((int)model_type(count->model)),
                      "tolerance", tolerance, "standard_error", model_standard_error(count->model),
                      "key_id", count->scope != NULL ? hlg_scope_key_id(count->scope) : NULL,
                      "skipped", json_count(count->skipped)));
    else if (value != SATURATED)
        printf("%" PRIu64 "\n", value);
    else
        puts("saturated");
    if (tolerance > 0 && !json)
        note("at this size %s looks its bias up in a table, so its count may differ by up to %s",
             count->model->title, percent(tolerance, 1).text);
    if (code == EXIT_DONE && value == SATURATED)
        code = fail(EXIT_FINDINGS,
                    "the sketch is saturated, and has no count; honest traffic does not do that");
    return code;
}
