/* Tokens, as the library makes them. The defences differ in how they use scopes. */
#include "attack/evaluate/defences.h"

/* An element that does not parse in the canonical form is counted as it stands. */
static hlg_bytes tokenise(const struct hasher *hasher, hlg_bytes element, uint8_t *scratch)
{
    if (hlg_token(hasher->scope, element.data, element.size, (char *)scratch) != HLG_OK)
        hlg_token_verbatim(hasher->scope, element.data, element.size, (char *)scratch);
    return (hlg_bytes){scratch, HLG_TOKEN_LENGTH};
}

const struct defence keyed_shared_defence = {
    .name = "keyed-shared",
    .summary = "SipHash tokens, one scope for all counters and periods, no canonical form",
    .label = 4,
    .apply = tokenise,
    .keyed = true,
    .weaknesses = WEAK_TWIN | WEAK_SPELLING,
};

const struct defence keyed_witness_defence = {
    .name = "keyed-witness",
    .summary = "one shared scope and a canonical form, checked against a second counter that has "
               "its own scope",
    .label = 5,
    .apply = tokenise,
    .keyed = true,
    .canonical = true,
    .witness = true,
    .weaknesses = WEAK_TWIN,
};

const struct defence keyed_scoped_defence = {
    .name = "keyed-scoped",
    .summary = "SipHash tokens of the canonical form, a scope for each counter and period",
    .label = 6,
    .apply = tokenise,
    .keyed = true,
    .canonical = true,
    .scoped = true,
};

/* The archive is what is measured. The live counter beside it is keyed-scoped's. */
const struct defence keyed_archive_defence = {
    .name = "keyed-archive",
    .summary = "an archive under one scope, for unions, which outsiders never hear from; they see "
               "a keyed-scoped counter",
    .label = 9,
    .apply = tokenise,
    .keyed = true,
    .canonical = true,
    .scoped = true,
    .archive = true,
};
