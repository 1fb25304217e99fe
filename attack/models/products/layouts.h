/*
 * Each product's hash, rearranged so that the register is in the low bits and the rank in the
 * trailing zeros above them, as every model expects. An `_integer` takes decimal text.
 */
#ifndef ATTACK_MODELS_PRODUCTS_LAYOUTS_H
#define ATTACK_MODELS_PRODUCTS_LAYOUTS_H

#include <stddef.h>
#include <stdint.h>

enum {
    POSTGRESQL_PRECISION = 11,
    DATASKETCHES_PRECISION = 12,
    DATASKETCHES_CPC_PRECISION = 11,
    DUCKDB_PRECISION = 6,
    HLL12_PRECISION = 12,
    COMBINED_PRECISION = 17,
    SPARK_PRECISION = 9,
    TRINO_PRECISION = 11,
    TRINO_SET_PRECISION = 12,
    OPENSEARCH_PRECISION = 14
};

typedef uint64_t product_hash(const void *element, size_t size, uint64_t seed);

product_hash postgresql_text, postgresql_integer;
product_hash datasketches_text, datasketches_integer;
product_hash datasketches_cpc_text, datasketches_cpc_integer;
product_hash duckdb_text, duckdb_integer;
product_hash uniq_text, uniq_integer;
product_hash hll12_text, hll12_integer;
product_hash combined_text, combined_integer;
product_hash spark_text, spark_integer;
product_hash trino_text, trino_integer;
product_hash trino_set_text, trino_set_integer;
product_hash opensearch_text, opensearch_integer;

#endif
