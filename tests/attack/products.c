/* The models of other products, against what the real programs answered. */
#include "attack/models/products/hashes.h"
#include "attack/models/products/table.h"
#include "attack/strategies/murmur3_pair.h"
#include "attack/studies/comparison.h"
#include "common/util/list.h"
#include "common/util/number.h"
#include "tests/support/check.h"

enum {
    PRODUCT,
    VERSION,
    TYPE,
    INPUT,
    ELEMENTS,
    COUNT
};

/* A prefix and then a decimal number, which is raised in place. */
struct numbered {
    char text[32];
    size_t prefix, size;
};

static struct numbered numbered(const char *prefix, uint64_t first)
{
    struct numbered next = {.prefix = strlen(prefix)};

    next.size =
        (size_t)snprintf(next.text, sizeof next.text, "%s%llu", prefix, (unsigned long long)first);
    return next;
}

static void advance(struct numbered *next)
{
    size_t at = next->size;

    while (at > next->prefix && next->text[at - 1] == '9')
        next->text[--at] = '0';
    if (at > next->prefix) {
        next->text[at - 1]++;
    } else {
        next->text[next->size++] = '0';
        next->text[at] = '1';
    }
}

static void append(struct list *list, const struct numbered *element)
{
    assert_true(list_append(list, (hlg_bytes){element->text, element->size}));
}

/* The candidates are atk:0, atk:1 and so on, or the integers from 2^40. */
static struct numbered candidate(const struct model *model, uint64_t index)
{
    return model_type(model) == TYPE_TEXT ? numbered("atk:", index)
                                          : numbered("", (UINT64_C(1) << 40) + index);
}

/* The first of rank 1 in the first 64th of the registers. For uniq, the first of rank 1, or of rank
 * 11 and above if `high`. */
static void filter(const struct model *model, size_t count, bool high, struct list *list)
{
    const size_t registers = model_registers(model) / (model->keeps_hashes ? 1 : 64);

    for (struct numbered next = candidate(model, 0); list_count(list) < count; advance(&next)) {
        const uint64_t hash = model->hash(model, next.text, next.size, model->public_seed);
        const unsigned rank = hlg_hash_rank(hash, model->precision);

        if (hlg_hash_index(hash, model->precision) < registers && (high ? rank > 10 : rank == 1))
            append(list, &next);
    }
}

/* For each register, the first of 2^26 candidates to reach its top rank. With `twice`, those of the
 * first 2^25 candidates come before them. */
static void search(const struct model *model, bool twice, struct list *list)
{
    struct best {
        unsigned rank;
        uint64_t index;
    } *best = present(calloc(model_registers(model), sizeof *best));
    struct numbered next = candidate(model, 0);

    for (uint64_t index = 0, end = twice ? 1 << 25 : 1 << 26; end <= 1 << 26; end *= 2) {
        const uint64_t start = index;

        for (; index < end; index++, advance(&next)) {
            const uint64_t hash = model->hash(model, next.text, next.size, model->public_seed);
            struct best *held = &best[hlg_hash_index(hash, model->precision)];

            if (hlg_hash_rank(hash, model->precision) > held->rank)
                *held = (struct best){hlg_hash_rank(hash, model->precision), index};
        }
        for (size_t i = 0; i < model_registers(model); i++) {
            const struct numbered winner = candidate(model, best[i].index);

            if (best[i].index >= start)
                append(list, &winner);
        }
    }
    free(best);
}

static void make_input(const struct model *model, const char *rule, size_t count, struct list *list)
{
    /* CPC was given the inputs that were chosen against DataSketches' HLL. */
    const struct model chooser = strcmp(model->name, "datasketches-cpc") == 0
                                     ? product_model(PRODUCT_DATASKETCHES_HLL, model_type(model))
                                     : *model;
    uint8_t text[17 * MURMUR3_PAIR_SIZE];

    list_free(list);
    if (strstr(rule, "collide") != NULL) {
        for (uint64_t i = 0; i < count; i++) {
            murmur3_collision(text, sizeof text / MURMUR3_PAIR_SIZE, i);
            assert_true(list_append(list, (hlg_bytes){text, sizeof text}));
        }
    } else if (strstr(rule, "low") != NULL || model->keeps_hashes) {
        filter(&chooser, count, strstr(rule, "high") != NULL, list);
    } else {
        search(&chooser, strstr(rule, "high2") != NULL, list);
    }
    assert_int_equal(list_count(list), count);
}

static struct model model_of(const struct tsv *row)
{
    enum product_id id = 0;

    while (id < PRODUCTS - 1 && strcmp(product_models[id].name, row->fields[PRODUCT]) != 0)
        id++;
    assert_string_equal(product_models[id].name, row->fields[PRODUCT]);
    return product_model(id, strcmp(row->fields[TYPE], "text") == 0 ? TYPE_TEXT : TYPE_INT64);
}

/* "plain" is elem:0, elem:1 and so on, or the integers from 0. */
static void fill(struct counter *counter, const struct tsv *row, const struct list *list)
{
    hlg_scope *scope = new_scope(HLG_PRF_HMAC_SHA256, HLG_CANON_NONE, "visitors:2026-12-25");
    struct numbered next = numbered(model_type(counter->model) == TYPE_TEXT ? "elem:" : "", 0);
    const bool plain = strcmp(row->fields[INPUT], "plain") == 0;
    const bool tokens = strstr(row->fields[INPUT], "token") != NULL;
    char token[HLG_TOKEN_LENGTH + 1];

    for (size_t i = 0, count = field_number(row, ELEMENTS); i < count; i++, advance(&next)) {
        hlg_bytes element = plain ? (hlg_bytes){next.text, next.size} : list_at(list, i);

        if (tokens) {
            assert_ok(hlg_token(scope, element.data, element.size, token));
            element = (hlg_bytes){token, HLG_TOKEN_LENGTH};
        }
        counter_add(counter, counter_hash(counter, element));
    }
    hlg_scope_free(scope);
}

/* Returns how many rows had to match exactly. */
static size_t check_counts(const char *file)
{
    struct list list = {0};
    char made[128] = "", wanted[sizeof made];
    size_t exact = 0, wrong = 0;

    for (struct tsv row = {0}; next_row(&row, file);) {
        const struct model model = model_of(&row);
        const bool tokens = strncmp(row.fields[INPUT], "token(", 6) == 0;
        const char *rule = row.fields[INPUT] + (tokens ? 6 : 0);
        struct counter counter;

        snprintf(wanted, sizeof wanted, "%s %s %.*s", model.name, row.fields[TYPE],
                 (int)strcspn(rule, ")"), rule);
        if (strcmp(rule, "plain") != 0 && strcmp(wanted, made) != 0)
            make_input(&model, rule, field_number(&row, ELEMENTS), &list);
        memcpy(made, wanted, sizeof made);
        assert_true(counter_open(&counter, tokens ? model_for_text(&model) : &model));
        fill(&counter, &row, &list);

        const double real = round(strtod(row.fields[COUNT], NULL));
        const double ours = (double)counter_count(&counter);

        exact += counter_tolerance(&counter) == 0;
        if (fabs(ours - real) > counter_tolerance(&counter) * ours) {
            print_error("%s, %s: %.0f, not %.0f\n", wanted, row.fields[ELEMENTS], ours, real);
            wrong++;
        }
        counter_close(&counter);
    }
    list_free(&list);
    assert_int_equal(wrong, 0);
    return exact;
}

TEST(each_counts_as_the_real_program_did)
{
    assert_between((double)check_counts("products/counts.tsv"), 450, INFINITY);
    if (getenv("LONG_SEARCHES") != NULL)
        assert_between((double)check_counts("products/long-searches.tsv"), 65, INFINITY);
}

TEST(the_hashes_written_here_are_right_at_every_length)
{
    uint8_t letters[256];

    for (size_t i = 0; i < sizeof letters; i++)
        letters[i] = (uint8_t)('a' + i % 26);
    for (struct tsv row = {0}; next_row(&row, "products/hashes.tsv");) {
        const size_t size = field_number(&row, 0);
        uint8_t *text = exact_copy(letters, size);

        assert_int_equal(duckdb_hash(text, size), strtoull(row.fields[1], NULL, 16));
        assert_int_equal(city_hash(text, size), strtoull(row.fields[2], NULL, 16));
        free(text);
    }
}

/* Verdicts rest on these figures. 30 trials measure one to 13%, and 100 to 7%. */
TEST(each_errs_as_its_row_says)
{
    for (enum product_id id = 0; id < PRODUCTS; id++) {
        const struct model *model = &product_models[id];
        /* uniq is at its worst just after the sample is halved. */
        const uint64_t count = model->keeps_hashes ? 134000 : 4 * model_registers(model);

        assert_between(honest_error(model, count, count > 100000 ? 30 : 100, id) /
                           model_standard_error(model),
                       0.6, 1.3);
    }
}

TEST(would_change_foretells_add_and_a_repeat_changes_nothing)
{
    for (enum product_id id = 0; id < PRODUCTS; id++) {
        const struct model *model = &product_models[id];
        struct counter counter;
        size_t changes[2] = {0}, surprises = 0;

        assert_true(counter_open(&counter, model));
        for (size_t round = 0; round < 2; round++) {
            for (uint64_t n = 0; n < 150000; n++) {
                const uint64_t hash = counter_hash(&counter, (hlg_bytes){&n, n > 0 ? 8 : 0});
                const bool foretold = model->would_change(model, counter.state, hash);

                surprises += counter_add(&counter, hash) != foretold;
                changes[round] += foretold;
            }
        }
        assert_true(changes[0] > model_registers(model) / 2 && changes[1] + surprises == 0);
        counter_close(&counter);
    }
}

TEST(an_integer_has_64_bits_and_nothing_else)
{
    static const char *const refused[] = {
        "", "-", "+1", " 1", "1 ", "1.0", "1e3", "18446744073709551616", "-9223372036854775809"};
    uint64_t bits;

    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_false(parse_int64(refused[i], strlen(refused[i]), &bits));
    assert_true(parse_int64("-9223372036854775808", 20, &bits) && bits == UINT64_C(1) << 63);
    assert_true(parse_int64("18446744073709551615", 20, &bits) && bits == UINT64_MAX);
    assert_true(parse_int64("-1", 2, &bits) && bits == UINT64_MAX);
    assert_true(parse_int64("0071", 3, &bits) && bits == 7);
}

TEST_MAIN(CASE(each_counts_as_the_real_program_did),
          CASE(the_hashes_written_here_are_right_at_every_length), CASE(each_errs_as_its_row_says),
          CASE(would_change_foretells_add_and_a_repeat_changes_nothing),
          CASE(an_integer_has_64_bits_and_nothing_else))
