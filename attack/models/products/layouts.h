/*
 * Each product's hash, rearranged so that the register is in the low bits and the rank in the
 * trailing zeros above them, as every model expects. An `_integer` takes decimal text.
 */
#ifndef ATTACK_MODELS_PRODUCTS_LAYOUTS_H
#define ATTACK_MODELS_PRODUCTS_LAYOUTS_H

#include "attack/models/model.h"

model_hash postgresql_text, postgresql_integer;
model_hash datasketches_text, datasketches_integer;
model_hash duckdb_text, duckdb_integer;
model_hash uniq_text, uniq_integer;
model_hash hll12_text, hll12_integer;
model_hash combined_text, combined_integer;
model_hash spark_text, spark_integer;
model_hash trino_text, trino_integer;
model_hash trino_set_text, trino_set_integer;
model_hash opensearch_text, opensearch_integer;

#endif
