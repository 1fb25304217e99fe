/* Secrets that are mixed into the public hash, which does not make it a keyed function. */
#include "attack/evaluate/defences.h"

#include <string.h>

static hlg_bytes prepend_salt(const struct hasher *hasher, hlg_bytes element, uint8_t *scratch)
{
    memcpy(scratch, hasher->salt, SALT_SIZE);
    memcpy(scratch + SALT_SIZE, element.data, element.size);
    return (hlg_bytes){scratch, SALT_SIZE + element.size};
}

const struct defence secret_seed_defence = {
    .name = "secret-seed",
    .summary = "a server patched to hash with a secret seed",
    .label = 1,
    .secret_seed = true,
    .assumption = "the seed stays secret",
    .weaknesses = WEAK_COLLISIONS | WEAK_TWIN | WEAK_SPELLING,
};

const struct defence secret_salt_defence = {
    .name = "secret-salt",
    .summary = "16 secret bytes put before each element",
    .label = 2,
    .apply = prepend_salt,
    .assumption = "the salt stays secret",
    .weaknesses = WEAK_COLLISIONS | WEAK_TWIN | WEAK_SPELLING,
};
