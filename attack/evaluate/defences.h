/* The defences under test: what each does to an element before the sketch hashes it. */
#ifndef ATTACK_EVALUATE_DEFENCES_H
#define ATTACK_EVALUATE_DEFENCES_H

#include "attack/referee.h"

/* Each use of a trial's seed has a fixed label, so that a new one changes no other figure. A
 * defence takes any number that is not here, and that no other defence has. */
enum {
    LABEL_CANDIDATES = 7,
    LABEL_HONEST = 8
};

struct defence {
    const char *name;
    const char *summary;
    unsigned label;
    transform *apply;   /* NULL leaves the element as it is */
    unsigned hash_cost; /* in units of --tries, if an outsider can compute `apply`; or 0 */
    bool keyed;         /* `apply` needs a scope */
    bool secret_seed;   /* an unchanged server cannot run this */
    bool canonical;     /* tokens are made from the shape's canonical form */
    bool scoped;        /* any twin that an outsider hears from has another scope */
    bool witness;       /* a second counter, under a scope of its own, is compared with it */
    bool archive;       /* outsiders hear only from a second counter, under a scope of its own */
    unsigned weaknesses;
    const char *assumption; /* that no attack of ours tests; may be NULL */
};

#define DEFENCE_TABLE(ROW)                                                                         \
    ROW(DEFENCE_PUBLIC, public_defence)                                                            \
    ROW(DEFENCE_SECRET_SEED, secret_seed_defence)                                                  \
    ROW(DEFENCE_SECRET_SALT, secret_salt_defence)                                                  \
    ROW(DEFENCE_UNKEYED_DIGEST, digest_defence)                                                    \
    ROW(DEFENCE_KEYED_SHARED, keyed_shared_defence)                                                \
    ROW(DEFENCE_KEYED_WITNESS, keyed_witness_defence)                                              \
    ROW(DEFENCE_KEYED_SCOPED, keyed_scoped_defence)                                                \
    ROW(DEFENCE_KEYED_ARCHIVE, keyed_archive_defence)

enum defence_id {
    DEFENCE_TABLE(ROW_INDEX) DEFENCES
};

extern const struct defence DEFENCE_TABLE(ROW_OBJECT) *const defences[DEFENCES];

static inline bool can_deploy(const struct defence *defence, const struct model *model)
{
    return !(defence->secret_seed && model->seedless);
}

/* A defence with its secrets drawn. They come from the seed, so that a run can be repeated. */
struct deployment {
    const struct defence *defence;
    struct hasher target, companion;
    _Atomic uint64_t *memos; /* of its hashers */
    struct exposure exposure;
};

bool deployment_open(struct deployment *deployment, const struct defence *defence,
                     const struct model *model, hlg_canon canon, uint64_t seed);
void deployment_close(struct deployment *deployment);

#endif
