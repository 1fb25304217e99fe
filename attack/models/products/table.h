/* Models of the distinct counters in other products. */
#ifndef ATTACK_MODELS_PRODUCTS_TABLE_H
#define ATTACK_MODELS_PRODUCTS_TABLE_H

#include "attack/models/model.h"
#include "common/util/problem.h"

enum product_id {
    PRODUCT_POSTGRESQL_HLL,
    PRODUCT_DATASKETCHES_HLL,
    PRODUCT_DATASKETCHES_CPC,
    PRODUCT_DUCKDB,
    PRODUCT_CLICKHOUSE_UNIQ,
    PRODUCT_CLICKHOUSE_HLL12,
    PRODUCT_CLICKHOUSE_COMBINED,
    PRODUCT_SPARK,
    PRODUCT_TRINO,
    PRODUCT_TRINO_SET,
    PRODUCT_OPENSEARCH,
    PRODUCTS
};

enum element_type {
    TYPE_TEXT,
    TYPE_INT64, /* written in decimal, and hashed as the product hashes an integer column */
    TYPES
};

/* What a model of a product has beyond any other model. */
struct product_traits {
    const char *call;    /* how it counts a text column named token; # is the precision */
    const char *dialect; /* in which tokens can be made inside it, or NULL */
    bool shows_state;    /* its users can store and read the sketch */

    model_hash *hash_integer;
    bool seedless_integers;
    uint32_t more_integer_entries; /* that its list holds, beyond those of text */
};

extern const struct model product_models[PRODUCTS];

struct product_call {
    char text[96];
};

struct product_call product_call(const struct model *model);

const char *type_name(int type); /* NULL past the last */

struct model product_model(enum product_id product, enum element_type type);

/* Fails if the model's column cannot hold the element. An integer may have only one spelling,
 * because the true count tells spellings apart. */
bool column_accepts(const struct model *model, hlg_bytes element, struct problem *problem);

/* The model that counts tokens, and any other text, in place of this one's elements. */
static inline const struct model *model_for_text(const struct model *model)
{
    return model->as_text != NULL ? model->as_text : model;
}

static inline enum element_type model_type(const struct model *model)
{
    return model->as_text != NULL ? TYPE_INT64 : TYPE_TEXT;
}

/* How far the real product's count may be from this counter's, as a share of it. That is 0, except
 * where the product looks its bias up in a table. */
double counter_tolerance(const struct counter *counter);

#endif
