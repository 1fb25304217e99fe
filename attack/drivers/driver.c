#include "attack/drivers/driver.h"

#include <string.h>

const struct driver *const drivers[DRIVERS] = {DRIVER_TABLE(ROW_ADDRESS)};

bool program_start(struct program *program, const struct model *model, const char *command,
                   struct problem *problem)
{
    *program = (struct program){&command_driver, model->precision};
    for (size_t i = 0; i < DRIVERS && (command == NULL || model->traits == NULL); i++)
        if (strcmp(drivers[i]->name, model->driver) == 0)
            program->driver = drivers[i];
    return program->driver->start(program, command, problem);
}

void program_stop(struct program *program)
{
    if (program->state != NULL)
        program->driver->stop(program);
    program->state = NULL;
}
