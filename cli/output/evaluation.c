#include "cli/output/evaluation.h"
#include "attack/evaluate/budgets.h"
#include "reports/evaluation.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The value may follow an equals sign. */
static bool is_option(const char *word, const char *option)
{
    return strcspn(word, "=") == strlen(option) && strncmp(word, option, strlen(option)) == 0;
}

/* The user's command, changed as the advice asks. The caller frees it. */
static char *deciding_command(const struct evaluation_request *request, const struct advice *advice)
{
    const struct arguments *arguments = request->arguments;
    const struct budgets budgets = advice->budgets;
    struct arguments kept = {.words = calloc((size_t)arguments->word_count, sizeof *kept.words)};
    char *start = NULL, *whole = NULL;

    for (int i = 0; kept.words != NULL && i < arguments->word_count; i++) {
        char *word = arguments->words[i];

        if ((advice->all_attacks && is_option(word, "--attack")) ||
            (budgets.send > 0 && is_option(word, "--send")) ||
            (budgets.tries > 0 && is_option(word, "--tries")) ||
            (budgets.probes > 0 && is_option(word, "--probes")))
            i += strchr(word, '=') == NULL;
        else
            kept.words[kept.word_count++] = word;
    }
    if (kept.words != NULL && (start = repeat_command(&kept, request->seed)) != NULL &&
        asprintf(&whole, "%s%s%s", start, any_budget(budgets) ? " " : "",
                 budget_options(budgets).text) < 0)
        whole = NULL;
    free(start);
    free(kept.words);
    return whole;
}

static int gate(const struct evaluation *evaluation, const bool *fail_on, const char *deciding)
{
    const char *untestable = untestable_advice(evaluation->experiment);
    int code = EXIT_DONE;

    for (enum defence_id i = 0; i < DEFENCES; i++) {
        const enum verdict verdict = defence_verdict(evaluation, i);
        const char *name = defence_of(evaluation->experiment, i)->name;

        if (!fail_on[i] || verdict == VERDICT_HOLDS || verdict == VERDICT_DETECTED)
            continue;
        if (verdict == VERDICT_BROKEN)
            note("the defence %s is broken", name);
        else if (verdict == VERDICT_INCONCLUSIVE)
            note("the defence %s is inconclusive: it was not put to a full test", name);
        else
            note("no attack applied, so %s was not tested", name);
        code = verdict == VERDICT_BROKEN || code == EXIT_FINDINGS ? EXIT_FINDINGS : EXIT_INCOMPLETE;
    }
    if (code == EXIT_INCOMPLETE && untestable != NULL)
        note("%s", untestable);
    if (code == EXIT_INCOMPLETE && deciding != NULL)
        note("to decide it, run: %s", deciding);
    return code;
}

/* SOURCE_DATE_EPOCH takes the place of today, so that a published report can be made again. */
static struct numeral report_date(void)
{
    const char *epoch = getenv("SOURCE_DATE_EPOCH");
    uint64_t stated;
    const bool is_stated = epoch != NULL && parse_decimal(epoch, UINT32_MAX, &stated) != NULL;
    const time_t now = is_stated ? (time_t)stated : time(NULL);
    struct numeral date;

    strftime(date.text, sizeof date.text, "%F",
             (is_stated ? gmtime_r : localtime_r)(&now, &(struct tm){0}));
    return date;
}

int publish_evaluation(const struct evaluation *evaluation,
                       const struct evaluation_request *request)
{
    const struct advice advice = advise(evaluation);
    const bool rerun = advice.all_attacks || any_budget(advice.budgets);
    char *command = repeat_command(request->arguments, request->seed);
    char *deciding = rerun ? deciding_command(request, &advice) : NULL;
    const struct numeral date = report_date();
    const struct evaluation_report report = {
        evaluation,
        request->title != NULL ? request->title : "How wrong can this count be made?",
        date.text,
        request->source,
        command,
        request->all_rows,
        request->honest_shape,
        advice,
        deciding};
    int code = command == NULL || (rerun && deciding == NULL)
                   ? out_of_memory()
                   : publish(request->options,
                             &(struct publication){report.title, &report, evaluation_page,
                                                   evaluation_json, NULL});

    if (code == EXIT_DONE)
        code = gate(evaluation, request->fail_on, deciding);
    free(command);
    free(deciding);
    return code;
}
