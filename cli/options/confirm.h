/* What attack and evaluate share of --product: its identifiers, and its real program. */
#ifndef CLI_OPTIONS_CONFIRM_H
#define CLI_OPTIONS_CONFIRM_H

#include "attack/drivers/driver.h"
#include "attack/shapes/shape.h"
#include "cli/options/product.h"

struct confirm_options {
    bool installed;
    const char *command;
    const char *server; /* evaluate's --spawn */
};

// clang-format off
#define CONFIRM_OPTIONS(into) \
    FLAG("confirm", 0, (into).installed, "confirm on the real program, started privately"), \
    TEXT("confirm-with", 0, (into).command, "COMMAND", \
         "or on yours, which gets a file of elements and prints a count")
// clang-format on

static inline bool is_confirming(const struct confirm_options *options)
{
    return options->installed || options->command != NULL || options->server != NULL;
}

/* Refuses identifiers that the model's column cannot hold. These return exit codes. */
int check_column(const struct model *model, const struct confirm_options *options,
                 const struct shape *shape);

/* Starts what the options ask for, if anything. program_stop follows either way. */
int start_confirming(const struct confirm_options *options, const struct model *model,
                     struct program *program);

#endif
