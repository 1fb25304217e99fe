#include "cli/tally.h"

#include "cli/files.h"
#include "cli/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *estimator_name(int estimator)
{
    return hlg_estimator_name((hlg_estimator)estimator);
}

static const char *encoding_name(int encoding)
{
    return hlg_encoding_name((hlg_encoding)encoding);
}

int parse_encoding(const char *text, hlg_encoding *encoding)
{
    const int choice = parse_choice("format", text, encoding_name);

    *encoding = (hlg_encoding)(choice < 0 ? 0 : choice);
    return choice < 0 ? EXIT_USAGE : EXIT_DONE;
}

int parse_estimator(const struct arguments *arguments, hlg_estimator *estimator)
{
    const int choice = parse_choice("estimator", arguments->estimator, estimator_name);

    *estimator = (hlg_estimator)(choice < 0 ? 0 : choice);
    return choice < 0 ? EXIT_USAGE : EXIT_DONE;
}

void list_estimators(void)
{
    fputs("\nestimators:\n ", stdout);
    for (int i = 0; estimator_name(i) != NULL; i++)
        printf(" %s", estimator_name(i));
    fputc('\n', stdout);
}

int tally_configure(struct tally *tally, const struct arguments *arguments)
{
    *tally = (struct tally){0};
    if (parse_encoding(arguments->to, &tally->encoding) != EXIT_DONE)
        return EXIT_USAGE;
    if (arguments->to != NULL && arguments->output == NULL)
        return fail(EXIT_USAGE, "--to needs -o FILE");
    return parse_estimator(arguments, &tally->estimator);
}

int tally_open(struct tally *tally)
{
    const hlg_status status = tally->scope != NULL
                                  ? hlg_keyed_new(&tally->keyed, tally->scope)
                                  : hlg_sketch_new(&tally->plain, HLG_REDIS_PRECISION);

    return status == HLG_OK ? EXIT_DONE : out_of_memory();
}

static int merge_one(struct tally *tally, const struct arguments *arguments, const hlg_key *key,
                     const struct stored *stored)
{
    int code = require_sketch(stored);

    if (code == EXIT_DONE && key == NULL && stored->key_id[0] != '\0')
        return fail(
            EXIT_USAGE,
            "%s is a keyed sketch (key id %s): give its key and scope with -K and "
            "--scope. It merges only with others of that key id; with a plain one, the same "
            "elements would count twice",
            stored->name, stored->key_id);
    if (code == EXIT_DONE && key != NULL && tally->scope == NULL)
        code = scope_of_stored(stored, key, arguments->scopes.items[0], &tally->scope);
    if (code == EXIT_DONE && tally->plain == NULL && tally->keyed == NULL)
        code = tally_open(tally);
    if (code != EXIT_DONE)
        return code;
    if (key != NULL)
        return merge_keyed(stored, tally->keyed, tally->scope);

    const hlg_status status =
        hlg_sketch_merge_value(tally->plain, stored->value.data, stored->value.size);
    return status == HLG_OK ? EXIT_DONE
                            : fail(EXIT_USAGE, "%s: %s", stored->name, hlg_status_text(status));
}

int tally_merge_files(struct tally *tally, const struct arguments *arguments)
{
    hlg_key *key;
    int code = load_key(arguments, 1, &key);

    if (key != NULL && arguments->canon != NULL)
        code = derive_scope(arguments, key, arguments->scopes.items[0], &tally->scope);
    for (int i = 0; code == EXIT_DONE && (i == 0 || i < arguments->count); i++) {
        struct stored *stored;

        code = read_stored(arguments->count > 0 ? arguments->operands[i] : "-", &stored);
        if (code == EXIT_DONE)
            code = merge_one(tally, arguments, key, stored);
        free(stored);
    }
    hlg_key_free(key);
    return code;
}

int tally_save(const struct tally *tally, const struct arguments *arguments)
{
    uint8_t bytes[HLG_KEYED_FILE_MAX];
    size_t size;
    hlg_status status;

    if (tally->keyed == NULL)
        status = hlg_sketch_encode(tally->plain, tally->encoding, bytes, sizeof bytes, &size);
    else if (arguments->to == NULL)
        status = hlg_keyed_save(tally->keyed, bytes, sizeof bytes, &size);
    else
        status = hlg_keyed_export(tally->keyed, tally->encoding, bytes, sizeof bytes, &size);
    if (status != HLG_OK)
        return fail(EXIT_USAGE, "%s: %s; use --to redis", arguments->output,
                    hlg_status_text(status));
    if (tally->keyed != NULL && arguments->to != NULL)
        note("%s is a bare value with no key id: nothing will stop a merge with a sketch of "
             "another scope",
             arguments->output);
    return write_file(arguments->output, bytes, size);
}

/* The bounds are those of honest input under Ertl's estimator, and are not claimed for the others.
 */
static json_t *count_json(const struct tally *tally, uint64_t count)
{
    const bool bounded = count != UINT64_MAX && tally->estimator == HLG_ESTIMATOR_ERTL;
    double low, high;

    hlg_error_bounds((double)count, HLG_REDIS_PRECISION, 3, &low, &high);
    return json_pack("{s:i, s:o, s:b, s:s, s:o, s:s?, s:o}", "schema", 1, "count",
                     json_count(count), "saturated", count == UINT64_MAX, "estimator",
                     hlg_estimator_name(tally->estimator), "bounds",
                     bounded ? json_pack("{s:i, s:o, s:o}", "deviations", 3, "low",
                                         json_count((uint64_t)ceil(low)), "high",
                                         json_count((uint64_t)high))
                             : json_null(),
                     "key_id", tally->scope != NULL ? hlg_scope_key_id(tally->scope) : NULL,
                     "skipped", json_count(tally->skipped));
}

int tally_report(const struct tally *tally, const struct arguments *arguments)
{
    hlg_histogram histogram;
    uint64_t count = UINT64_MAX;
    int code = EXIT_DONE;

    if (arguments->output != NULL && strcmp(arguments->output, "-") == 0)
        return fail(EXIT_USAGE, "stdout is for the count; give -o a file");
    if (arguments->output != NULL && (code = tally_save(tally, arguments)) != EXIT_DONE)
        return code;
    if (tally->keyed != NULL)
        hlg_keyed_histogram(tally->keyed, &histogram);
    else
        hlg_sketch_histogram(tally->plain, &histogram);

    const bool counted = hlg_estimate_count(&histogram, tally->estimator, &count) == HLG_OK;
    if (arguments->json)
        code = print_json(count_json(tally, count));
    else if (counted)
        printf("%" PRIu64 "\n", count);
    else
        puts("saturated");
    if (code != EXIT_DONE || counted)
        return code;
    return fail(EXIT_FINDINGS, tally->estimator == HLG_ESTIMATOR_LINEAR
                                   ? "no register is empty, so linear counting has no answer"
                                   : "the sketch is saturated, and has no count; honest traffic "
                                     "does not do that");
}

void tally_close(struct tally *tally)
{
    hlg_sketch_free(tally->plain);
    hlg_keyed_free(tally->keyed);
    hlg_scope_free(tally->scope);
}
