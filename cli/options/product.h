/* The options that choose another product's counter. */
#ifndef CLI_OPTIONS_PRODUCT_H
#define CLI_OPTIONS_PRODUCT_H

#include "attack/models/products/table.h"
#include "cli/options/options.h"

struct product_options {
    struct choice name, type;
    struct number precision;
};

// clang-format off
#define PRODUCT_OPTIONS(into) \
    CHOICE("product", (into).name, "NAME", "product", product_name, \
           "another product's counter, in place of Redis's"), \
    CHOICE("type", (into).type, "T", "type", type_name, \
           "with --product, the column's type: text (default) or int64"), \
    NUMBER("precision", 0, (into).precision, HLG_PRECISION_MIN, HLG_PRECISION_MAX, \
           "the log2 of its registers, if that is not the default")
// clang-format on

choice_name product_name;
void list_products(void);

/* A model, and the one that counts its tokens if that is another. */
struct chosen_model {
    struct model own, text;
};

/* `model` comes in as the one to use if there is no --product, and may go out pointing into `room`.
 * Returns an exit code. */
int choose_product(const struct product_options *options, struct chosen_model *room,
                   const struct model **model);

#endif
