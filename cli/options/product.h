/* The options that choose another product's counter. */
#ifndef CLI_OPTIONS_PRODUCT_H
#define CLI_OPTIONS_PRODUCT_H

#include "attack/models/products.h"
#include "cli/options/options.h"

struct product_options {
    struct choice name, type;
};

// clang-format off
#define PRODUCT_OPTIONS(into) \
    CHOICE("product", (into).name, "NAME", "product", product_name, \
           "another product's counter, in place of Redis's"), \
    CHOICE("type", (into).type, "T", "type", type_name, \
           "with --product, the column's type: text (default) or int64")
// clang-format on

choice_name product_name;
void list_products(void);

/* Leaves `model` as it is if there is no --product. Returns an exit code. */
int choose_product(const struct product_options *options, struct model *model);

#endif
