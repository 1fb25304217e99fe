/* A private server as the decoder. Each command that walks a value has a decoder of its own. */
#include "common/util/table.h"
#include "fuzz/conform/conform.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The value is in the key a, and the keys b and c are absent. */
static const struct probe {
    const char *name, *command, *keys;
    bool reads_cache;  /* a fresh cache would answer, so the probe is skipped for such values */
    bool crashes_only; /* it may stop before the fault, so its reply is not judged */
} probes[] = {
    {"two-key PFCOUNT", "PFCOUNT", "ab"},
    {"PFCOUNT", "PFCOUNT", "a", .reads_cache = true},
    {"PFMERGE", "PFMERGE", "ca"},
    {"PFADD", "PFADD", "aabc", .crashes_only = true},
};

static bool lacks_command(struct conformance *conformance, const char *error, const char *command)
{
    static const char *const phrases[] = {"unknown command", "unsupported command",
                                          "not implemented", "NOPERM"};

    for (size_t i = 0; i < LENGTH(phrases); i++) {
        if (strcasestr(error, phrases[i]) == NULL)
            continue;
        for (size_t j = 0; j < conformance->missing.count; j++)
            if (strcmp(conformance->missing.items[j], command) == 0)
                return true;
        conformance->out_of_memory |= !array_push(&conformance->missing, command);
        return true;
    }
    if (strcmp(command, "SET") != 0 && strcmp(command, "DEL") != 0)
        return false;
    if (*conformance->refusal == '\0')
        snprintf(conformance->refusal, sizeof conformance->refusal, "%s (%.100s)", command, error);
    return true;
}

static int open_log(const struct server *server)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/log", server->child.folder);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void examine_crash(struct conformance *conformance, const char *command)
{
    const struct client *client = &conformance->client;
    const int log = open_log(&conformance->server);
    char ending[200];

    if (client->transient)
        snprintf(ending, sizeof ending, "the server died or hung: %s got no reply", command);
    else
        snprintf(ending, sizeof ending, "%s: %.130s", command,
                 client->problem.text + strlen(client->endpoint.path) + strlen(": "));
    conformance->transcript.size = 0;
    lseek(log, conformance->log_start, SEEK_SET);
    transcript_read(&conformance->transcript, log);
    close(log);

    /* After its stack trace, Redis dumps its memory and statistics. */
    char *dump = strstr(conformance->transcript.text, "------ REGISTERS");
    if (dump != NULL)
        *dump = '\0';
    conformance->crash = crash_of(ending, conformance->transcript.text);
}

bool restart_server(struct conformance *conformance, struct problem *problem)
{
    struct server *server = &conformance->server;

    client_close(&conformance->client);
    server_stop(server);
    if (!server_start_with(server, &conformance->launch))
        return incomplete(problem, "%s", server->problem.text);

    const int log = open_log(server);
    conformance->log_start = lseek(log, 0, SEEK_END);
    close(log);
    server->endpoint.timeout_seconds = conformance->timeout_seconds;
    client_open(&conformance->client, &server->endpoint);
    return true;
}

const redisReply *send_command(struct conformance *conformance, const char *command,
                               const char *keys, const hlg_bytes *words, size_t count)
{
    struct client *client = &conformance->client;

    client_queue_count(client, 1 + strlen(keys) + count);
    client_queue_word(client, command, strlen(command));
    for (; *keys != '\0'; keys++)
        client_queue_word(client, keys, 1);
    for (size_t i = 0; i < count; i++)
        client_queue_word(client, words[i].data, words[i].size);

    const redisReply *reply = client_reply(client);
    if (reply == NULL)
        examine_crash(conformance, command);
    if (is_reply(reply, REDIS_REPLY_ERROR) && lacks_command(conformance, reply->str, command))
        return NULL;
    return reply;
}

static void run_probe(struct conformance *conformance, const struct probe *probe, hlg_bytes value,
                      struct examination *examination)
{
    struct answer answer = {RESPONSE_ACCEPTED, NAN, ""};
    const redisReply *reply = NULL;

    if (send_command(conformance, "SET", "a", &value, 1) != NULL &&
        send_command(conformance, "DEL", "c", NULL, 0) != NULL)
        reply = send_command(conformance, probe->command, probe->keys, NULL, 0);
    if (*probe->keys == 'c' && is_reply(reply, REDIS_REPLY_STATUS))
        reply = send_command(conformance, "PFCOUNT", "c", NULL, 0);
    if (client_failed(&conformance->client)) {
        answer.response = RESPONSE_CRASHED;
    } else if (reply == NULL || probe->crashes_only) {
        return;
    } else if (reply->type == REDIS_REPLY_ERROR) {
        answer.response = RESPONSE_REFUSED;
        snprintf(answer.detail, sizeof answer.detail, "%s: %.100s", probe->name, reply->str);
    } else if (reply->type == REDIS_REPLY_INTEGER) {
        answer.count = (double)reply->integer;
        snprintf(answer.detail, sizeof answer.detail, "%s gave %lld", probe->name, reply->integer);
    } else {
        snprintf(answer.detail, sizeof answer.detail, "%s gave no count", probe->name);
    }
    examination_record(examination, &answer);
}

static bool run_probes(struct conformance *conformance, hlg_bytes value,
                       struct examination *examination, struct problem *problem)
{
    if ((conformance->server.child.keeper == 0 || client_failed(&conformance->client)) &&
        !restart_server(conformance, problem))
        return false;
    for (size_t i = 0; i < LENGTH(probes) && examination->judgement != JUDGED_CRASHES; i++)
        if (!probes[i].reads_cache || !examination->info.cache_fresh)
            run_probe(conformance, &probes[i], value, examination);
    return true;
}

/* An earlier value may have damaged the heap, so a crash is tried again on a new server. */
bool ask_server(struct conformance *conformance, hlg_bytes value, struct examination *examination,
                struct problem *problem)
{
    struct examination again = *examination;

    if (!run_probes(conformance, value, examination, problem))
        return false;
    if (examination->judgement != JUDGED_CRASHES)
        return true;
    if (!run_probes(conformance, value, &again, problem))
        return false;
    snprintf(examination->answer.detail, sizeof examination->answer.detail,
             again.judgement == JUDGED_CRASHES
                 ? "%s"
                 : "the server died here, but a new one did not; suspect an earlier value (%s)",
             conformance->crash.title);
    return true;
}
