#include "attack/products/product.h"

#include <stdio.h>
#include <string.h>

const struct driver *const drivers[DRIVERS] = {DRIVER_TABLE(ROW_ADDRESS)};

bool product_start(struct product *product, const char *name, const char *program)
{
    *product = (struct product){0};
    for (size_t i = 0; i < DRIVERS; i++)
        if (strcmp(drivers[i]->name, name) == 0)
            product->driver = drivers[i];

    const char *problem =
        product->driver != NULL ? product->driver->start(product, program) : "no driver can run it";
    if (problem != NULL)
        snprintf(product->problem, sizeof product->problem, "%s", problem);
    return problem == NULL;
}

void product_stop(struct product *product)
{
    if (product->state != NULL)
        product->driver->stop(product);
    product->state = NULL;
}
