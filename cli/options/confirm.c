#include "cli/options/confirm.h"

#include <string.h>

int check_column(const struct model *model, const struct confirm_options *options,
                 const struct shape *shape)
{
    struct problem problem;

    for (size_t i = 0; shape->list != NULL && i < shape->size; i++)
        if (!column_accepts(model, list_at(shape->list, i), &problem))
            return report_problem(&problem);
    if (model_type(model) == TYPE_INT64 && shape->list == NULL && !shape->integers)
        return fail(EXIT_USAGE, "--type int64 needs a shape of integers: int:A-B or port");
    if (model->traits != NULL && is_confirming(options) && shape->binary)
        return fail(EXIT_USAGE, "the real program is given a column of text, and this shape is "
                                "binary; for identifiers that go unchecked, use text:N");
    return EXIT_DONE;
}

int start_confirming(const struct confirm_options *options, const struct model *model,
                     struct program *program)
{
    const char *command = options->command != NULL ? options->command : options->server;
    struct problem problem;

    if (!is_confirming(options))
        return EXIT_DONE;
    if (options->installed + (options->command != NULL) + (options->server != NULL) > 1)
        return fail(EXIT_USAGE, "give one of --spawn, --confirm and --confirm-with, not both");
    if (options->server != NULL && model->traits != NULL)
        return fail(EXIT_USAGE,
                    "--product has its own program; give --confirm in place of --spawn");
    if (options->command != NULL &&
        (model->traits == NULL || command[strspn(command, " ")] == '\0'))
        return fail(EXIT_USAGE, "--confirm-with needs --product, and a command");
    if (model->driver == NULL)
        return fail(EXIT_USAGE, "only Redis's sketch under Ertl's estimator, or a --product, can "
                                "be confirmed on a real program");
    return program_start(program, model, command, &problem) ? EXIT_DONE : report_problem(&problem);
}
