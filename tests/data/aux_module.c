/* The module that tests/data/vectors/rdb/module-aux.rdb needs. It has a data type, and stores
 * nothing.
 */
#include <stdint.h>

/* Version 2 of a data type's table of functions. */
struct methods {
    uint64_t version;
    void *for_values[6];
    int (*load_auxiliary)(void *file, int encoding, int when);
    void *save_auxiliary;
    int when_to_save;
};

static int load_nothing(void *file, int encoding, int when)
{
    (void)file, (void)encoding, (void)when;
    return 0;
}

/* A context starts with the function that finds the server's other functions. */
int RedisModule_OnLoad(int (**context)(const char *name, void *function));
int RedisModule_OnLoad(int (**context)(const char *name, void *function))
{
    void (*name_module)(void *context, const char *name, int version, int interface);
    void *(*create_type)(void *context, const char *name, int encoding, struct methods *methods);
    struct methods methods = {.version = 2, .load_auxiliary = load_nothing};

    if ((*context)("RedisModule_SetModuleAttribs", &name_module) != 0 ||
        (*context)("RedisModule_CreateDataType", &create_type) != 0)
        return 1;
    name_module(context, "example", 1, 1);
    return !create_type(context, "examplemd", 0, &methods);
}
