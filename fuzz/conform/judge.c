/* Puts each value to the decoder, and judges the answer. */
#include "fuzz/conform/conform.h"

#include <math.h>
#include <stdlib.h>

const char *judgement_name(enum judgement judgement)
{
    static const char *const names[JUDGEMENTS] = {"passes",    "incomplete",    "noted",
                                                  "miscounts", "refuses-valid", "accepts-invalid",
                                                  "crashes"};

    return names[judgement];
}

const char *response_name(enum response response)
{
    static const char *const names[] = {"none", "refused", "accepted", "crashed"};

    return names[response];
}

const char *write_outcome_name(enum write_outcome outcome)
{
    static const char *const names[WRITE_OUTCOMES] = {"passes", "noted", "incomplete", "fails",
                                                      "crashes"};

    return names[outcome];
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

static void set_expectation(struct examination *examination, hlg_bytes value, hlg_sketch *sketch,
                            hlg_estimator estimator)
{
    hlg_value_inspect(value.data, value.size, &examination->info);
    examination->judgement = JUDGED_INCOMPLETE;
    examination->count = hlg_sketch_decode(sketch, value.data, value.size) == HLG_OK
                             ? estimate_of(sketch, estimator)
                             : UINT64_MAX;
}

/* A failure outranks an incomplete check. */
static enum conform_result result_of(const struct conformance *conformance)
{
    bool has_gaps = *conformance->refusal != '\0';

    for (size_t i = 0; i < SERVER_COMMANDS; i++)
        has_gaps |= conformance->missing[i];
    for (size_t i = 0; i < conformance->writes.count; i++)
        has_gaps |= conformance->writes.items[i].outcome == WRITE_INCOMPLETE;
    return conformance->failures > 0 ? CONFORM_FAILS
           : has_gaps                ? CONFORM_INCOMPLETE
                                     : CONFORM_PASSES;
}

bool conform(struct conformance *conformance, struct problem *problem)
{
    const struct list *values = &conformance->suite.values;
    hlg_sketch *sketch = NULL;
    bool asked = suite_generate(&conformance->suite, conformance->encoding, conformance->seed) &&
                 (conformance->examinations =
                      calloc(list_count(values), sizeof(struct examination))) != NULL &&
                 hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) == HLG_OK;

    if (!asked)
        return no_memory(problem);
    for (size_t i = 0; asked && i < list_count(values); i++) {
        struct examination *examination = &conformance->examinations[i];

        set_expectation(examination, list_at(values, i), sketch, conformance->estimator);
        if (!is_chosen(conformance, CHECK_OF_VALUES))
            continue;
        conformance->judged++;
        asked = (conformance->launch.binary != NULL ? ask_server : ask_program)(
            conformance, list_at(values, i), examination, problem);
        conformance->totals[examination->judgement]++;
        conformance->failures += examination->judgement > JUDGED_NOTED;
        conformance->accepted_any |= examination->answer.response == RESPONSE_ACCEPTED;
        conformance->progress((double)(i + 1) / (double)list_count(values));
    }
    if (asked && conformance->launch.binary != NULL)
        asked = check_writes(conformance, problem);
    conformance->result = result_of(conformance);
    server_stop(&conformance->server);
    hlg_sketch_free(sketch);
    return asked;
}

void conformance_free(struct conformance *conformance)
{
    suite_free(&conformance->suite);
    free(conformance->examinations);
    array_free(&conformance->writes);
}
