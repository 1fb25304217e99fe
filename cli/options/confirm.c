#include "cli/options/confirm.h"

#include "common/util/number.h"

#include <string.h>

int check_column_shape(const struct model *model, const struct confirm_options *options,
                       const struct shape *shape)
{
    if (model_type(model) == TYPE_INT64 && !shape->integers)
        return fail(EXIT_USAGE, "--type int64 needs a shape of integers: int:A-B or port");
    if (model->traits != NULL && is_confirming(options) && shape->binary)
        return fail(EXIT_USAGE, "the real program is given a column of text, and this shape is "
                                "binary; for identifiers that go unchecked, use text:N");
    return EXIT_DONE;
}

/* The true count is of spellings, so each integer may have only one. */
int check_column_list(const struct model *model, const struct list *list)
{
    for (size_t i = 0; model_type(model) == TYPE_INT64 && i < list_count(list); i++) {
        const hlg_bytes element = list_at(list, i);
        const char *text = element.data;
        uint64_t bits;

        if (!parse_int64(text, element.size, &bits) ||
            (element.size > 1 && text[*text == '-'] == '0'))
            return fail(EXIT_USAGE,
                        "--type int64 takes 64-bit integers without leading zeros; not \"%.*s\"",
                        (int)smaller(element.size, 64), text);
    }
    return EXIT_DONE;
}

int start_confirming(const struct confirm_options *options, const struct model *model,
                     struct product *product)
{
    if (!is_confirming(options))
        return EXIT_DONE;
    if (options->installed && options->command != NULL)
        return fail(EXIT_USAGE, "give --confirm or --confirm-with, not both");
    if (options->command != NULL && model->traits == NULL)
        return fail(EXIT_USAGE, "--confirm-with needs --product");
    if (options->command != NULL && options->command[strspn(options->command, " ")] == '\0')
        return fail(EXIT_USAGE, "--confirm-with needs a command");
    if (model->product == NULL)
        return fail(EXIT_USAGE, "no real program counts as this sketch does; leave out --confirm");

    const bool started = options->command != NULL
                             ? product_start(product, "command", options->command)
                             : product_start(product, model->product,
                                             model->traits != NULL ? model->name : "redis-server");
    return started ? EXIT_DONE : fail(EXIT_INCOMPLETE, "%s", product->problem);
}
