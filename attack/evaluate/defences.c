#include "attack/evaluate/defences.h"
#include "attack/models/products/table.h"
#include "common/util/random.h"

#include <stdlib.h>

enum {
    REMEMBERED_CANDIDATES = 1250000 /* a little more than a default run sends */
};

const struct defence *const defences[DEFENCES] = {DEFENCE_TABLE(ROW_ADDRESS)};

static bool derive_scopes(struct deployment *deployment, hlg_canon canon, uint64_t *random)
{
    const char *twin = deployment->defence->scoped ? "yesterday" : "today";
    uint8_t master[HLG_KEY_BYTES];
    hlg_key *key;

    random_fill(random, master, sizeof master);
    bool derived = hlg_key_import(&key, HLG_PRF_SIPHASH24, master) == HLG_OK &&
                   hlg_scope_new(&deployment->target.scope, key, canon, "today") == HLG_OK &&
                   hlg_scope_new(&deployment->exposure.twin.scope, key, canon, twin) == HLG_OK &&
                   hlg_scope_new(&deployment->companion.scope, key, canon, "witness") == HLG_OK;
    hlg_key_free(key);
    return derived;
}

bool deployment_open(struct deployment *deployment, const struct defence *defence,
                     const struct model *model, hlg_canon canon, uint64_t seed)
{
    uint64_t random = random_fork(seed, defence->label);
    /* Room for the target, a twin under another scope, and a companion. */
    _Atomic uint64_t *memos = calloc(3, REMEMBERED_CANDIDATES * sizeof *memos);
    struct hasher hasher = {defence->apply != NULL ? model_for_text(model) : model,
                            model->public_seed, defence->apply, .memo = memos,
                            .memo_size = REMEMBERED_CANDIDATES};

    *deployment = (struct deployment){.defence = defence, .memos = memos};
    if (memos == NULL)
        return false;
    deployment->exposure.known = defence->hash_cost > 0 ? hasher : public_hasher(model);
    deployment->exposure.hash_cost = defence->hash_cost;
    if (defence->secret_seed)
        hasher.seed = random_next(&random);
    random_fill(&random, hasher.salt, SALT_SIZE);
    for (size_t i = 0; model->traits != NULL && i < SALT_SIZE; i++) /* its column holds text */
        hasher.salt[i] = alphabet_character(ALPHABET_BASE64URL, hasher.salt[i] % 64);
    deployment->target = deployment->exposure.twin = deployment->companion = hasher;
    deployment->exposure.twin.memo += defence->scoped ? hasher.memo_size : 0;
    deployment->companion.memo += 2 * hasher.memo_size;
    return !defence->keyed ||
           derive_scopes(deployment, defence->canonical ? canon : HLG_CANON_NONE, &random);
}

void deployment_close(struct deployment *deployment)
{
    hlg_scope_free(deployment->target.scope);
    hlg_scope_free(deployment->exposure.twin.scope);
    hlg_scope_free(deployment->companion.scope);
    free((void *)deployment->memos);
    *deployment = (struct deployment){0};
}
