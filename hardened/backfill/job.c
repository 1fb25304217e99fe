#include "hardened/backfill/job.h"

#define SAFE_AGAIN "it is safe to run the same command again: a repeated token changes nothing"

struct reading {
    struct add_job *job;
    batch_handler *handle;
    int (*send_held)(void *context);
    void *context;
};

static int give_up(const struct add_job *job)
{
    const struct pipeline *pipeline = &job->sender.pipeline;

    return fail(EXIT_INCOMPLETE, "%s is incomplete (%s). Once that is mended, " SAFE_AGAIN,
                pipeline->failed_key[0] != '\0' ? pipeline->failed_key : job->target,
                pipeline->problem.text);
}

int job_send(struct add_job *job, const struct destination *to, const struct token *tokens,
             size_t count)
{
    return sender_send(&job->sender, to, tokens, count) ? EXIT_DONE : give_up(job);
}

static int send_everything(const struct reading *reading)
{
    struct pipeline *pipeline = &reading->job->sender.pipeline;
    const int code = reading->send_held(reading->context);

    return code != EXIT_DONE || pipeline_drain(pipeline) ? code : give_up(reading->job);
}

static int take_batch(void *context, struct batch *batch)
{
    const struct reading *reading = context;
    struct add_job *job = reading->job;
    const uint64_t skipped = batch->skipped;
    const int code = reading->handle(reading->context, batch);

    job->elements += batch->count - (batch->skipped - skipped);
    job->skipped = batch->skipped;
    /* A slow pipe, such as a log being followed, is not kept waiting for a full flight. */
    return code == EXIT_DONE && batch->starved ? send_everything(reading) : code;
}

int job_run(struct add_job *job, batch_handler *handle, int (*send_held)(void *context),
            void *context)
{
    struct reading reading = {job, handle, send_held, context};
    const struct pipeline *pipeline = &job->sender.pipeline;

    if (!sender_open(&job->sender, &job->endpoint))
        return fail(EXIT_INCOMPLETE, "nothing was sent: %s", pipeline->problem.text);

    const int code = read_elements(&job->input, job->paths, job->path_count, take_batch, &reading);
    if (code == EXIT_USAGE && (pipeline->any_done || pipeline->sent.count > 0))
        note("some earlier elements may have been sent, but " SAFE_AGAIN);
    return code == EXIT_DONE ? send_everything(&reading) : code;
}

int job_report(const struct add_job *job, json_t *fields)
{
    const struct sender *sender = &job->sender;
    const uint64_t reconnections = sender->pipeline.reconnections;
    json_t *report =
        json_pack("{s:i, s:o, s:o, s:o, s:o}", "schema", 1, "elements", json_count(job->elements),
                  "skipped", json_count(job->skipped), "refused", json_count(sender->refused),
                  "reconnections", json_count(reconnections));
    int code = json_object_update(report, fields) == 0 ? EXIT_DONE : out_of_memory();

    if (code == EXIT_DONE && job->options->json)
        code = print_json(json_incref(report));
    json_decref(report);
    json_decref(fields);
    if (reconnections > 0)
        note("warning: connected again %s %s. A server that restarted or failed over may have lost "
             "tokens that it had accepted; " SAFE_AGAIN,
             grouped(reconnections).text, reconnections == 1 ? "time" : "times");
    if (sender->refused > 0)
        return fail(EXIT_INCOMPLETE,
                    "%s tokens were refused, the first for %s. The other keys are complete. Once "
                    "that is mended, " SAFE_AGAIN,
                    grouped(sender->refused).text, sender->first_refusal);
    return code;
}
