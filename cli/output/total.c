#include "cli/output/total.h"

#include "cli/output/files.h"
#include "common/input/files.h"
#include "hardened/policy/mark.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int check_total_options(const struct total_options *options)
{
    return options->to.given && options->output == NULL ? fail(EXIT_USAGE, "--to needs -o FILE")
                                                        : EXIT_DONE;
}

int total_open(struct total *total)
{
    const hlg_status status = total->scope != NULL
                                  ? hlg_keyed_new(&total->keyed, total->scope)
                                  : hlg_sketch_new(&total->plain, HLG_REDIS_PRECISION);

    return status == HLG_OK ? EXIT_DONE : out_of_memory();
}

static int merge_one(struct total *total, const struct key_options *options, const hlg_key *key,
                     const struct sketch_source *stored)
{
    int code = require_sketch(stored);

    if (code == EXIT_DONE && key == NULL && stored->key_id[0] != '\0')
        return fail(
            EXIT_USAGE,
            "%s is a keyed sketch (key id %s): give its key and scope with -K and "
            "--scope. It merges only with others of that key id; with a plain one, the same "
            "elements would count twice",
            stored->name, stored->key_id);
    if (code == EXIT_DONE && key != NULL && total->scope == NULL)
        code = scope_of_sketch(stored, key, options->scopes.items[0], &total->scope);
    if (code == EXIT_DONE && total->plain == NULL && total->keyed == NULL)
        code = total_open(total);
    if (code != EXIT_DONE)
        return code;
    if (key != NULL)
        return merge_keyed(stored, total->keyed, total->scope);

    const hlg_status status =
        hlg_sketch_merge_value(total->plain, stored->value.data, stored->value.size);
    return status == HLG_OK ? EXIT_DONE
                            : fail(EXIT_USAGE, "%s: %s", stored->name, hlg_status_text(status));
}

int total_merge_files(struct total *total, const struct key_options *options, char *const *paths,
                      int count)
{
    hlg_key *key;
    int code = load_key(options, 1, &key);

    if (key != NULL && options->canon.given)
        code = derive_scope(options, key, options->scopes.items[0], &total->scope);
    for (int i = 0; code == EXIT_DONE && (i == 0 || i < count); i++) {
        struct sketch_source *stored;

        code = read_sketch(count > 0 ? paths[i] : "-", &stored);
        if (code == EXIT_DONE && i == 0)
            total->mark = stored->mark;
        if (code == EXIT_DONE)
            code = merge_one(total, options, key, stored);
        if (code == EXIT_DONE && i > 0)
            code = require_same_mark(input_name(paths[0]), total->mark, stored->name, stored->mark);
        free(stored);
    }
    hlg_key_free(key);
    return code;
}

int total_save(const struct total *total, const struct total_options *options)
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
    if (total->keyed != NULL && options->to.given)
        note("%s is a bare value with no key id: nothing will stop a merge with a sketch of "
             "another scope",
             options->output);
    if (total->mark != MARK_NONE && encoding == HLG_ENCODING_ASCII)
        note("%s loses the server module's mark, which the ASCII form has no room for",
             options->output);
    else if (total->mark != MARK_NONE && total->keyed == NULL)
        mark_write(total->mark, bytes + MARK_OFFSET);
    return write_file(options->output, bytes, size);
}

/* The bounds hold for honest input under Ertl's estimator, and are not claimed for others. */
static json_t *count_json(const struct total *total, hlg_estimator estimator, uint64_t count)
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

int total_report(const struct total *total, const struct total_options *options)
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

void total_close(struct total *total)
{
    hlg_sketch_free(total->plain);
    hlg_keyed_free(total->keyed);
    hlg_scope_free(total->scope);
}
