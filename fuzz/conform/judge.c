/* Puts each value to the decoder, and judges the answer. */
#include "common/util/table.h"
#include "fuzz/conform/conform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *judgement_name(enum judgement judgement)
{
    static const char *const names[JUDGEMENTS] = {"passes",    "noted",         "incomplete",
                                                  "miscounts", "refuses-valid", "accepts-invalid",
                                                  "fails",     "crashes"};

    return names[judgement];
}

const char *response_name(enum response response)
{
    static const char *const names[] = {"none", "refused", "accepted", "crashed"};

    return names[response];
}

uint64_t estimate_of(const hlg_sketch *sketch, hlg_estimator estimator)
{
    hlg_histogram histogram;
    uint64_t count;

    hlg_sketch_histogram(sketch, &histogram);
    return hlg_estimate_count(&histogram, estimator, &count) == HLG_OK ? count : UINT64_MAX;
}

/* Exact below 10^12. Above it, the last digits depend on the order in which doubles are summed. */
bool counts_agree(double theirs, uint64_t ours)
{
    return fabs(theirs - (double)ours) <= (double)ours * 1e-12;
}

static enum judgement judge(const struct examination *examination, const struct answer *answer)
{
    if (answer->response == RESPONSE_CRASHED)
        return JUDGED_CRASHES;
    if (examination->info.verdict >= HLG_VERDICT_INVALID)
        return answer->response == RESPONSE_REFUSED ? JUDGED_PASSES : JUDGED_ACCEPTS_INVALID;
    if (examination->info.verdict == HLG_VERDICT_IRREGULAR || examination->count == UINT64_MAX)
        return JUDGED_NOTED;
    if (answer->response == RESPONSE_REFUSED)
        return JUDGED_REFUSES_VALID;
    return counts_agree(answer->count, examination->count) ? JUDGED_PASSES : JUDGED_MISCOUNTS;
}

void examination_record(struct examination *examination, const struct answer *answer)
{
    const enum judgement judgement = judge(examination, answer);

    if (examination->answer.response == RESPONSE_NONE || judgement > examination->judgement) {
        examination->answer = *answer;
        examination->judgement = judgement;
    }
}

bool is_chosen(const struct conformance *conformance, const char *name)
{
    for (size_t i = 0; i < conformance->only_count; i++)
        if (strcmp(conformance->only[i], name) == 0)
            return true;
    return conformance->only_count == 0;
}

static size_t size_of(const struct conformance *conformance, size_t value)
{
    return value == NO_VALUE ? SIZE_MAX : list_at(&conformance->suite.values, value).size;
}

size_t record_defect(struct conformance *conformance, struct defect defect)
{
    const bool crashed = defect.judgement == JUDGED_CRASHES;
    size_t index = 0;

    if (crashed)
        defect.cause = conformance->crash.cause;
    while (index < conformance->defects.count &&
           conformance->defects.items[index].cause != defect.cause)
        index++;
    if (index == conformance->defects.count && !array_push(&conformance->defects, defect)) {
        conformance->out_of_memory = true;
        return 0;
    }
    struct defect *kept = &conformance->defects.items[index];

    defect.cases = ++kept->cases;
    if (defect.cases > 1 &&
        (strcmp(kept->check, defect.check) != 0 ||
         size_of(conformance, defect.value) >= size_of(conformance, kept->value)))
        return index;
    if (crashed &&
        (defect.output = strndup(conformance->crash.text, conformance->crash.size)) == NULL)
        conformance->out_of_memory = true;
    free(kept->output);
    *kept = defect;
    return index;
}

/* A failure outranks an incomplete check. */
static enum judgement result_of(const struct conformance *conformance)
{
    bool has_gaps = *conformance->refusal != '\0' || conformance->missing.count > 0;

    for (size_t i = 0; i < conformance->writes.count; i++)
        has_gaps |= conformance->writes.items[i].judgement == JUDGED_INCOMPLETE;
    return conformance->failures > 0 ? JUDGED_FAILS : has_gaps ? JUDGED_INCOMPLETE : JUDGED_PASSES;
}

/* By default UBSan carries on after a report, and the others exit 1. The last option wins. */
static bool make_sanitizers_abort(void)
{
    static const char *const names[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS"};
    bool is_set = true;

    for (size_t i = 0; is_set && i < LENGTH(names); i++) {
        const char *given = getenv(names[i]);
        char *options;

        if (asprintf(&options,
                     "detect_leaks=0:print_stacktrace=1:%s:abort_on_error=1:halt_on_error=1",
                     given != NULL ? given : "") < 0)
            return false;
        is_set = setenv(names[i], options, 1) == 0;
        free(options);
    }
    return is_set;
}

/* Wrong answers have one cause if they are wrong in the same way, about the same kind of value. */
static bool check_value(struct conformance *conformance, size_t index, struct problem *problem)
{
    struct examination *examination = &conformance->examinations[index];
    const hlg_value_info *info = &examination->info;

    if (!(conformance->launch.binary != NULL ? ask_server : ask_program)(
            conformance, list_at(&conformance->suite.values, index), examination, problem))
        return false;
    examination->asked = true;
    conformance->judged++;
    conformance->totals[examination->judgement]++;
    conformance->accepted_any |= examination->answer.response == RESPONSE_ACCEPTED;
    if (!is_failure(examination->judgement))
        return true;

    const unsigned kind = info->verdict == HLG_VERDICT_VALID ? info->format : info->reason;
    struct defect defect = {(uint64_t)kind * JUDGEMENTS + examination->judgement,
                            examination->judgement, CHECK_OF_VALUES, index};

    snprintf(defect.detail, sizeof defect.detail, "%s", examination->answer.detail);
    examination->defect = record_defect(conformance, defect);
    conformance->failures++;
    return true;
}

bool conform(struct conformance *conformance, struct problem *problem)
{
    const struct suite *suite = &conformance->suite;
    const size_t count = list_count(&suite->values);
    hlg_sketch *sketch;
    bool asked = true;

    conformance->examinations = calloc(count, sizeof(struct examination));
    if (conformance->examinations == NULL || !make_sanitizers_abort() ||
        hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) != HLG_OK)
        return no_memory(problem);
    for (size_t i = 0; asked && i < count; i++) {
        struct examination *examination = &conformance->examinations[i];
        const hlg_bytes value = list_at(&suite->values, i);

        hlg_value_inspect(value.data, value.size, &examination->info);
        examination->judgement = JUDGED_INCOMPLETE;
        examination->count = hlg_sketch_decode(sketch, value.data, value.size) == HLG_OK
                                 ? estimate_of(sketch, conformance->estimator)
                                 : UINT64_MAX;
        if (is_chosen(conformance, CHECK_OF_VALUES) || is_chosen(conformance, suite_name(suite, i)))
            asked = check_value(conformance, i, problem);
        conformance->progress((double)(i + 1) / (double)count);
    }
    if (asked && conformance->launch.binary != NULL)
        asked = check_writes(conformance, problem);
    conformance->result = result_of(conformance);
    client_close(&conformance->client);
    server_stop(&conformance->server);
    hlg_sketch_free(sketch);
    return asked && (!conformance->out_of_memory || no_memory(problem));
}

void conformance_free(struct conformance *conformance)
{
    suite_free(&conformance->suite);
    free(conformance->examinations);
    array_free(&conformance->writes);
    array_free(&conformance->missing);
    for (size_t i = 0; i < conformance->defects.count; i++)
        free(conformance->defects.items[i].output);
    array_free(&conformance->defects);
}
