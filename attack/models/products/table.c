/* One row for each product's counter. docs/evaluate.md has the versions that they match. */
#include "attack/models/products/table.h"
#include "attack/models/cpc.h"
#include "attack/models/products/layouts.h"
#include "attack/models/products/sample.h"
#include "attack/models/staged.h"
#include "common/util/number.h"

#include <math.h>
#include <string.h>

enum {
    DATASKETCHES_SEED = 9001,
    SPARK_SEED = 42
};

static bool cpc_would_change_unless_empty(const struct model *model, const void *state,
                                          uint64_t hash)
{
    return hash != HASH_IGNORED && cpc_would_change(model, state, hash);
}

static bool cpc_add_unless_empty(const struct model *model, void *state, uint64_t hash)
{
    return hash != HASH_IGNORED && cpc_add(model, state, hash);
}

// clang-format off
#define TRAITS(...) .traits = &(const struct product_traits){__VA_ARGS__}

const struct model product_models[PRODUCTS] = {
    [PRODUCT_POSTGRESQL_HLL] = {
        "postgresql-hll", "PostgreSQL's hll", .driver = "postgresql",
        STAGED(11, 160, 5, .linear_while_raw_up_to = 2.5, .hashes_a_register = 0x1p30),
        HARMONIC_MEAN, .cell_size = 1,
        .hash = postgresql_text, .hash_bits = 64, .uses_murmur3 = true,
        TRAITS("hll_cardinality(hll_add_agg(hll_hash_text(token), #))", "postgresql", .shows_state = true,
               .hash_integer = postgresql_integer)},

    [PRODUCT_DATASKETCHES_HLL] = {
        "datasketches-hll", "DataSketches' HLL", .driver = "datasketches",
        /* Two entries collide if their 26 bits agree, and their ranks, as a third of ranks do. */
        STAGED(12, 384, 4, .cells = 3 * 0x1p26, .running = true),
        .error_constant = 0.833, .counts_maxima = true, .cell_size = 1,
        .hash = datasketches_text, .hash_bits = 64, .uses_murmur3 = true,
        .public_seed = DATASKETCHES_SEED,
        TRAITS("hll_sketch(#).update(token)", .shows_state = true,
               .hash_integer = datasketches_integer)},

    [PRODUCT_DATASKETCHES_CPC] = {
        "datasketches-cpc", "DataSketches' CPC", .driver = "datasketches",
        .precision = 11, .memory = 2048 * 470 / 800, .error_constant = 0.589,
        .state_size = CPC_STATE_SIZE(11), .cell_size = sizeof(uint64_t),
        .would_change = cpc_would_change_unless_empty, .add = cpc_add_unless_empty,
        .count = cpc_count,
        .hash = datasketches_text, .hash_bits = 64, .uses_murmur3 = true,
        .public_seed = DATASKETCHES_SEED,
        TRAITS("cpc_sketch(#).update(token)", .shows_state = true,
               .hash_integer = datasketches_integer)},

    [PRODUCT_DUCKDB] = {
        "duckdb", "DuckDB's approx_count_distinct", .driver = "duckdb",
        .precision = 6, .memory = 64, HARMONIC_MEAN,
        .has_registers = true, .estimator = HLG_ESTIMATOR_ERTL,
        .state_size = sizeof(struct hll_state) + 64,
        .would_change = hll_would_change, .add = hll_add, .count = hll_count,
        .hash = duckdb_text, .hash_bits = 64, .seedless = true,
        TRAITS("approx_count_distinct(token)", "duckdb", .hash_integer = duckdb_integer)},

    [PRODUCT_CLICKHOUSE_UNIQ] = {
        "clickhouse-uniq", "ClickHouse's uniq", .driver = "clickhouse",
        .precision = SAMPLE_PRECISION, .memory = SAMPLE_MAX * sizeof(uint32_t),
        .error_constant = M_SQRT2, /* at its worst, when the sample has just been halved */
        .keeps_hashes = true, .samples_ranks = true, .order_free = true, .mergeable = true,
        .state_size = sizeof(struct hash_sample),
        .would_change = sample_would_change, .add = sample_add, .count = sample_count,
        .hash = uniq_text, .hash_bits = 32, .seedless = true,
        TRAITS("uniq(token)", "clickhouse", .shows_state = true, .hash_integer = uniq_integer)},

    [PRODUCT_CLICKHOUSE_HLL12] = {
        "clickhouse-hll12", "ClickHouse's uniqHLL12", .driver = "clickhouse",
        STAGED(12, 16, 5, .linear_while_raw_up_to = 2.5),
        HARMONIC_MEAN, .hash = hll12_text, .hash_bits = 32, .seedless = true,
        TRAITS("uniqHLL12(token)", "clickhouse", .shows_state = true,
               .hash_integer = hll12_integer)},

    [PRODUCT_CLICKHOUSE_COMBINED] = {
        "clickhouse-combined", "ClickHouse's uniqCombined", .driver = "clickhouse",
        STAGED(17, 4096, 6, .linear_up_to = 177700, .table_up_to = 5 * 131072,
               .tolerance = 0.001),
        HARMONIC_MEAN, .hash = combined_text, .hash_bits = 64, .seedless = true,
        TRAITS("uniqCombined(token)", "clickhouse", .shows_state = true,
               .hash_integer = combined_integer, .more_integer_entries = 4096)},

    [PRODUCT_SPARK] = {
        "spark", "Spark's approx_count_distinct", .driver = "spark",
        STAGED(9, 0, 6, .linear_up_to = 400, .linear_while_raw_up_to = 2.5,
               .table_up_to = 5 * 512, .tolerance = 0.01),
        HARMONIC_MEAN, .hash = spark_text, .hash_bits = 64, .public_seed = SPARK_SEED,
        TRAITS("approx_count_distinct(token)", "spark", .hash_integer = spark_integer)},

    /* Trino counts linearly while over 40% of the registers are empty: up to m ln 2.5. */
    [PRODUCT_TRINO] = {
        "trino", "Trino's approx_distinct", .driver = "trino",
        STAGED(11, 251, 4, .entry_bits = 26, .cells = 0x1p26,
               .linear_up_to = 0.91629 * 2048, .table_up_to = 10502,
               .tolerance = 0.005),
        HARMONIC_MEAN, .hash = trino_text, .hash_bits = 64,
        TRAITS("approx_distinct(token)", "trino", .hash_integer = trino_integer)},

    [PRODUCT_TRINO_SET] = {
        "trino-set", "Trino's approx_set", .driver = "trino",
        STAGED(12, 511, 4, .entry_bits = 26, .cells = 0x1p26,
               .linear_up_to = 0.91629 * 4096, .table_up_to = 21009, .tolerance = 0.005),
        HARMONIC_MEAN, .hash = trino_set_text, .hash_bits = 64, .uses_murmur3 = true,
        TRAITS("cardinality(approx_set(token))", "trino", .shows_state = true,
               .hash_integer = trino_set_integer)},

    [PRODUCT_OPENSEARCH] = {
        "opensearch", "OpenSearch's cardinality", .driver = "opensearch",
        STAGED(14, 3072, 8, .entry_bits = 25, .ranked_entries = true,
               .cells = 0x1p25, .linear_up_to = 11500, .table_up_to = 5 * 16384,
               .tolerance = 0.03),
        HARMONIC_MEAN, .hash = opensearch_text, .hash_bits = 64, .uses_murmur3 = true,
        TRAITS("{\"cardinality\": {\"field\": \"token\"}}",
               .hash_integer = opensearch_integer, .seedless_integers = true)},
};
// clang-format on

struct model product_model(enum product_id product, enum element_type type)
{
    struct model model = product_models[product];

    if (type == TYPE_INT64) {
        model.as_text = &product_models[product];
        model.hash = model.traits->hash_integer;
        model.entries += model.traits->more_integer_entries;
        model.state_size += model.traits->more_integer_entries * sizeof(uint64_t);
        model.uses_murmur3 = false;
        model.seedless |= model.traits->seedless_integers;
    }
    return model;
}

struct product_call product_call(const struct model *model)
{
    const char *pattern = model->traits->call, *mark = strchr(pattern, '#');
    struct product_call call;

    snprintf(call.text, sizeof call.text, "%.*s%s%s", (int)strcspn(pattern, "#"), pattern,
             mark != NULL ? grouped(model->precision).text : "", mark != NULL ? mark + 1 : "");
    return call;
}

const char *type_name(int type)
{
    static const char *const names[TYPES + 1] = {"text", "int64"};

    return names[type];
}

bool column_accepts(const struct model *model, hlg_bytes element, struct problem *problem)
{
    const char *text = element.data;

    if (model_type(model) == TYPE_TEXT || (parse_int64(text, element.size, &(uint64_t){0}) &&
                                           (element.size == 1 || text[*text == '-'] != '0')))
        return true;
    return bad_input(problem,
                     "an int64 column takes 64-bit integers without leading zeros; not \"%.*s\"",
                     (int)smaller(element.size, 64), text);
}
