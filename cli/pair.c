#include "cli/pair.h"

#include "cli/keys.h"

#include <stdlib.h>
#include <string.h>

static int load_one(const struct arguments *arguments, const hlg_key *key, size_t index,
                    struct pair *pair)
{
    const char *name = arguments->operands[index];
    const bool marked = arguments->uri != NULL && strncmp(name, "file:", 5) == 0;
    struct stored *stored;
    int code = arguments->uri == NULL || marked ? read_stored(name + (marked ? 5 : 0), &stored)
                                                : fetch_stored(arguments, name, &stored);

    if (code == EXIT_DONE)
        code = require_sketch(stored);
    if (code == EXIT_DONE)
        code = authenticate_stored(
            stored, key, arguments->scopes.items[arguments->scopes.count > 1 ? index : 0]);
    if (code == EXIT_DONE) {
        pair->infos[index] = stored->info;
        memcpy(pair->key_ids[index], stored->key_id, sizeof stored->key_id);
        code = stored_sketch(stored, &pair->sketches[index]);
    }
    free(stored);
    return code;
}

int load_pair(const struct arguments *arguments, struct pair *pair)
{
    hlg_key *key;
    int code = load_key(arguments, 2, &key);

    for (size_t i = 0; i < 2 && code == EXIT_DONE; i++)
        code = load_one(arguments, key, i, pair);
    hlg_key_free(key);
    return code;
}

void pair_free(struct pair *pair)
{
    hlg_sketch_free(pair->sketches[0]);
    hlg_sketch_free(pair->sketches[1]);
}
