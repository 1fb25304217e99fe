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

static int refuse_precision(const struct model *model)
{
    char takers[256] = "";

    for (size_t i = 0; i < PRODUCTS + MODELS; i++) {
        const struct model *other = i < PRODUCTS ? &product_models[i] : models[i - PRODUCTS];

        if (other->cell_size > 0)
            append_text(takers, sizeof takers, ", ", other->name);
    }
    return fail(EXIT_USAGE,
                "%s is modelled only at precision %u; --precision is for %s. hllguard evaluate "
                "--counter attacks any other",
                model->name, model->precision, takers);
}

int choose_product(const struct product_options *options, struct chosen_model *room,
                   const struct model **model)
{
    const unsigned precision = (unsigned)options->precision.value;

    if (options->name.given) {
        room->own = product_model((enum product_id)options->name.index,
                                  (enum element_type)options->type.index);
        *model = &room->own;
    } else if (options->type.given) {
        return fail(EXIT_USAGE, "--type needs --product; Redis counts every element as text");
    }
    if (precision == 0 || precision == (*model)->precision)
        return EXIT_DONE;
    if ((*model)->cell_size == 0)
        return refuse_precision(*model);
    if (options->name.given && options->name.index == PRODUCT_POSTGRESQL_HLL && precision > 17)
        return fail(EXIT_USAGE, "PostgreSQL's hll takes a precision of at most 17");
    room->text = *model_for_text(*model);
    room->own = **model;
    room->own.as_text = room->own.as_text != NULL ? &room->text : NULL;
    model_set_precision(&room->own, precision);
    model_set_precision(&room->text, precision);
    *model = &room->own;
    return EXIT_DONE;
}
