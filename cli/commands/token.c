#include "cli/command.h"
#include "cli/options/input.h"
#include "cli/options/keys.h"
#include "common/util/table.h"
#include "hardened/sql/sql.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static struct {
    struct key_options key;
    struct input_format input;
    struct choice sql;
    bool json;
} options;

struct printer {
    hlg_scope *scope;
    bool started; /* the JSON document, which is streamed */
    bool any;
};

static void start_json(struct printer *printer)
{
    if (!printer->started)
        printf("{\"schema\": 1, \"key_id\": \"%s\", \"tokens\": [",
               hlg_scope_key_id(printer->scope));
    printer->started = true;
}

static bool print_batch(void *context, struct batch *batch)
{
    struct printer *printer = context;

    for (size_t i = 0; i < batch->count; i++) {
        const hlg_bytes element = batch->elements[i];
        char token[HLG_TOKEN_LENGTH + 1];

        if (hlg_token(printer->scope, element.data, element.size, token) != HLG_OK) {
            if (!admit_unparsed(batch, i, (hlg_canon)options.key.canon.index))
                continue;
            hlg_token_verbatim(printer->scope, element.data, element.size, token);
        }
        if (options.json) {
            start_json(printer);
            printf("%s\n  \"%s\"", printer->any ? "," : "", token);
            printer->any = true;
        } else {
            puts(token);
        }
    }
    batch->enough = fflush(stdout) != 0 || ferror(stdout);
    return true;
}

/* The name goes into the SQL as it is, so it may hold nothing that needs quoting. */
static bool is_plain_name(const char *name)
{
    return strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") ==
               strlen(name) &&
           strchr("0123456789.", *name) == NULL;
}

/* SQL reads these as a value, the same in every row, and the count would then be 1. */
static bool is_sql_value(const char *name)
{
    static const char *const values[] = {"user",
                                         "current_user",
                                         "session_user",
                                         "system_user",
                                         "current_role",
                                         "current_catalog",
                                         "current_schema",
                                         "current_path",
                                         "current_date",
                                         "current_time",
                                         "current_timestamp",
                                         "localtime",
                                         "localtimestamp",
                                         "null",
                                         "true",
                                         "false"};

    for (size_t i = 0; i < LENGTH(values); i++)
        if (strcasecmp(name, values[i]) == 0)
            return true;
    return false;
}

static int print_sql(const hlg_scope *scope, const struct arguments *arguments)
{
    const int dialect = options.sql.index;
    const char *column = options.input.column != NULL ? options.input.column : "e";

    if (arguments->count > 0 || options.json)
        return fail(EXIT_USAGE, "--sql prints one expression; it takes no FILE and no --json");
    if (!is_plain_name(column))
        return fail(EXIT_USAGE, "with --sql, --column takes a plain name, such as visits.user_id; "
                                "rename any other column in a subquery");
    if (is_sql_value(column))
        return fail(EXIT_USAGE,
                    "SQL may read a bare %s as a value of its own, and not as your column; name "
                    "the table too, as in --column visits.%s",
                    column, column);
    if (options.key.canon.index != HLG_CANON_NONE)
        return fail(EXIT_USAGE, "--sql cannot apply --canon; give each identity one spelling in "
                                "the query, as a cast to a UUID or address type does");
    if (scope != NULL && !dialect_has(dialect, hlg_scope_prf(scope)))
        return fail(EXIT_USAGE,
                    "%s has no SipHash, which this key is for; make a key for it with "
                    "hllguard keygen --prf hmac-sha256",
                    dialect_name(dialect));
    write_token_sql(stdout, dialect, scope, column);
    putchar('\n');
    if (dialect_prerequisite(dialect) != NULL)
        note("run this once first: %s", dialect_prerequisite(dialect));
    if (scope == NULL)
        note("each run of the query draws a new key, so count these tokens there and then; to "
             "store or merge sketches, give -K");
    else
        note(
            "warning: this holds the secret of one scope, though not the master key. Queries reach "
            "logs, plans and view definitions, and whoever reads it there can attack this counter. "
            "Leave out -K and --scope for a one-time key, or make the tokens before the data is "
            "loaded");
    return EXIT_DONE;
}

static int run(const struct arguments *arguments)
{
    struct printer printer = {0};
    struct input_job input = {
        &options.input, arguments->operands,  arguments->count, (hlg_canon)options.key.canon.index,
        print_batch,    (void *[]){&printer}, .note = note};
    struct problem problem;

    if (options.sql.given && options.key.file == NULL && options.key.scopes.count == 0)
        return print_sql(NULL, arguments);
    if (options.key.file == NULL)
        return fail(EXIT_USAGE, "token needs -K FILE and --scope S; hllguard keygen makes a key");

    int code = load_scope(&options.key, &printer.scope);
    if (code == EXIT_DONE && options.sql.given)
        code = print_sql(printer.scope, arguments);
    else if (code == EXIT_DONE && !read_input(&input, &problem))
        code = report_problem(&problem);
    if (code == EXIT_DONE && options.json) {
        start_json(&printer);
        printf("\n], \"skipped\": %" PRIu64 "}\n", input.skipped);
    }
    hlg_scope_free(printer.scope);
    return code;
}

static void list_dialects(void)
{
    print_choices("dialects", dialect_name);
}

static const struct option_row rows[] = {
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    CHOICE("sql", options.sql, "DIALECT", "dialect", dialect_name,
           "print the SQL that makes the tokens of --column (default e)"),
    JSON_OPTION(options.json),
    INPUT_OPTIONS(options.input),
    {0},
};

const struct command token_command = {
    .name = "token",
    .summary = "turn elements into keyed tokens, for PFADD on an unchanged server",
    .usage = "-K KEY --scope S [--canon C] [FILE...]\n"
             "       hllguard token --sql DIALECT [--column NAME] [-K KEY --scope S]",
    .description = "Prints one token a line: 16 hex digits, whatever the form of the input.\n"
                   "With --sql and no key, the query draws a one-time key, so no secret is logged.",
    .example = "hllguard token -K master.key --scope visitors:2026-12-25 --canon ip ips.txt",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_dialects,
};
