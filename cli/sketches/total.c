#include "cli/sketches/total.h"

#include "cli/output/files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int check_total_options(const struct total_options *options)
{
    return options->to.given && options->output == NULL ? fail(EXIT_USAGE, "--to needs -o FILE")
                                                        : EXIT_DONE;
}

int total_open(struct sketch_total *total)
{
    const hlg_status status = total->scope != NULL
                                  ? hlg_keyed_new(&total->keyed, total->scope)
                                  : hlg_sketch_new(&total->plain, HLG_REDIS_PRECISION);

    return status == HLG_OK ? EXIT_DONE : out_of_memory();
}

/* The result is authenticated, so each file must be. */
static int merge_keyed_files(struct sketch_total *total, const struct union_reader *reader)
{
    const struct key_options *options = &reader->options->key;
    const char *name = options->scopes.items[0];
    int code =
        options->canon.given ? derive_scope(options, reader->key, name, &total->scope) : EXIT_DONE;

    for (size_t i = 0; i < reader->terms.count && code == EXIT_DONE; i++) {
        struct sketch_source *file;

        code = read_sketch(reader->terms.items[i].name.items, &file);
        if (code == EXIT_DONE)
            code = require_sketch(file);
        if (code == EXIT_DONE && total->scope == NULL)
            code = scope_of_sketch(file, reader->key, name, &total->scope);
        if (code == EXIT_DONE && i == 0)
            code = total_open(total);
        if (code == EXIT_DONE)
            code = merge_keyed(file, total->keyed, total->scope);
        free(file);
    }
    return code;
}

static int merge_values(struct sketch_total *total, struct union_reader *reader)
{
    struct term *terms = reader->terms.items;
    const size_t count = reader->terms.count;
    struct sketch_union merged = {0};
    unsigned mark;
    int code = read_terms(reader, terms, count, NULL);

    for (size_t i = 0; i < count && code == EXIT_DONE; i++)
        if (terms[i].key_id[0] != '\0')
            code = fail(EXIT_USAGE,
                        "%s is a keyed sketch (key id %s): give its key and scope with -K and "
                        "--scope, and no -u. It merges only with others of that key id; with a "
                        "plain one, the same elements would count twice",
                        terms[i].name.items, terms[i].key_id);
    if (code == EXIT_DONE)
        code = find_common_mark(reader, terms, count, &mark);
    if (code == EXIT_DONE)
        code = unite(reader, terms, count, mark, &merged);
    total->plain = merged.sketch;
    total->mark = merged.mark;
    return code;
}

int total_merge(struct sketch_total *total, const struct union_options *options, char *const *words,
                int count)
{
    static char dash[] = "-", *const standard_input[] = {dash};
    const struct key_options *key = &options->key;
    struct union_reader reader = {options};

    if (options->server.uri != NULL && count == 0)
        return fail(EXIT_USAGE, "with -u, name the keys");
    if (options->server.uri != NULL &&
        (key->file != NULL || key->scopes.count > 0 || key->canon.given))
        return fail(EXIT_USAGE, "a server's values are read without the master key; with -u, "
                                "leave out -K, --scope and --canon");
    if (key->scopes.count > 1)
        return fail(EXIT_USAGE, "--scope is given too many times");

    int code = union_reader_open(&reader);
    if (code == EXIT_DONE)
        code = name_terms(&options->server, count > 0 ? words : standard_input,
                          count > 0 ? count : 1, &reader.terms);
    if (code == EXIT_DONE)
        code =
            reader.key != NULL ? merge_keyed_files(total, &reader) : merge_values(total, &reader);
    union_reader_close(&reader);
    return code;
}

int total_save(const struct sketch_total *total, const struct total_options *options)
{
    const hlg_encoding encoding = (hlg_encoding)options->to.index;
    uint8_t bytes[HLG_KEYED_FILE_MAX];
    size_t size;
    hlg_status status;

    if (total->keyed == NULL)
        status = hlg_sketch_encode(total->plain, encoding, bytes, sizeof bytes, &size);
    else if (!options->to.given)
        status = hlg_keyed_save(total->keyed, bytes, sizeof bytes, &size);
    else
        status = hlg_keyed_export(total->keyed, encoding, bytes, sizeof bytes, &size);
    if (status != HLG_OK)
        return fail(EXIT_USAGE, "%s: %s; use --to redis", options->output, hlg_status_text(status));

    const unsigned mark = total->scope != NULL
                              ? mark_shortened(mark_of_key_id(hlg_scope_key_id(total->scope)))
                              : total->mark;
    if (mark == MARK_NONE)
        return write_file(options->output, PRIVACY_NONE, (hlg_bytes){bytes, size});
    if (encoding == HLG_ENCODING_ASCII)
        note("%s loses its mark, which the ASCII form has no room for: nothing will stop a merge "
             "with a sketch of another scope",
             options->output);
    else if (total->keyed == NULL || options->to.given)
        mark_write(mark, bytes + MARK_OFFSET);
    return write_file(options->output, PRIVACY_OWNER, (hlg_bytes){bytes, size});
}

/* The bounds hold for honest input under Ertl's estimator, and are not claimed for others. */
static json_t *count_json(const struct sketch_total *total, hlg_estimator estimator, uint64_t count)
{
    const bool bounded = count != UINT64_MAX && estimator == HLG_ESTIMATOR_ERTL;
    double low, high;

    hlg_error_bounds((double)count, HLG_REDIS_PRECISION, 3, &low, &high);
    return json_pack(
        "{s:i, s:o, s:b, s:s, s:o, s:s?, s:o}", "schema", 1, "count", json_count(count),
        "saturated", count == UINT64_MAX, "estimator", hlg_estimator_name(estimator), "bounds",
        bounded ? json_pack("{s:i, s:o, s:o}", "deviations", 3, "low",
                            json_count((uint64_t)ceil(low)), "high", json_count((uint64_t)high))
                : json_null(),
        "key_id", total->scope != NULL ? hlg_scope_key_id(total->scope) : NULL, "skipped",
        json_count(total->skipped));
}

int total_report(const struct sketch_total *total, const struct total_options *options)
{
    const hlg_estimator estimator = (hlg_estimator)options->estimator.index;
    hlg_histogram histogram;
    uint64_t count = UINT64_MAX;
    int code = EXIT_DONE;

    if (options->output != NULL && strcmp(options->output, "-") == 0)
        return fail(EXIT_USAGE, "stdout is for the count; give -o a file");
    if (options->output != NULL && (code = total_save(total, options)) != EXIT_DONE)
        return code;
    if (total->keyed != NULL)
        hlg_keyed_histogram(total->keyed, &histogram);
    else
        hlg_sketch_histogram(total->plain, &histogram);

    const bool counted = hlg_estimate_count(&histogram, estimator, &count) == HLG_OK;
    if (options->json)
        code = print_json(count_json(total, estimator, count));
    else if (counted)
        printf("%" PRIu64 "\n", count);
    else
        puts("saturated");
    if (code != EXIT_DONE || counted)
        return code;
    return fail(EXIT_FINDINGS, estimator == HLG_ESTIMATOR_LINEAR
                                   ? "no register is empty, so linear counting has no answer"
                                   : "the sketch is saturated, and has no count; honest traffic "
                                     "does not do that");
}

void total_close(struct sketch_total *total)
{
    hlg_sketch_free(total->plain);
    hlg_keyed_free(total->keyed);
    hlg_scope_free(total->scope);
}
