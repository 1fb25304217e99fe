#include "hardened/module/server.h"

struct server_api api;

#define REQUIRE(result, name, ...) {"RedisModule_" #name, &api.name},

const char *server_bind(struct context *context)
{
    static const struct {
        const char *name;
        void *function;
    } required[] = {SERVER_FUNCTIONS(REQUIRE)};
    int (*look_up)(const char *name, void *function);
    void (*unused)(void);

    memcpy(&look_up, context, sizeof look_up); /* a context's first word */
    for (size_t i = 0; i < sizeof required / sizeof *required; i++)
        if (look_up(required[i].name, required[i].function) != SERVER_OK)
            return required[i].name;
    (void)look_up("RedisModule_SetCommandACLCategories", &api.SetCommandACLCategories);
    api.is_valkey = look_up("ValkeyModule_Alloc", &unused) == SERVER_OK;
    return NULL;
}
