#include "cli/options/product.h"

const char *product_name(int index)
{
    return index < PRODUCTS ? product_models[index].name : NULL;
}

void list_products(void)
{
    puts("\nproducts:");
    for (size_t i = 0; i < PRODUCTS; i++)
        printf("  %-21s%s\n", product_models[i].name, product_models[i].title);
}

int choose_product(const struct product_options *options, struct model *model)
{
    if (options->name.given)
        *model = product_model((enum product_id)options->name.index,
                               (enum element_type)options->type.index);
    else if (options->type.given)
        return fail(EXIT_USAGE, "--type needs --product; Redis counts every element as text");
    return EXIT_DONE;
}
