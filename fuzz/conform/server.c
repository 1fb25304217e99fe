/* A private server as the decoder. Each command that walks a value has a decoder of its own. */
#include "common/util/table.h"
#include "fuzz/conform/conform.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct probe {
    const char *name;
    const char *words;
    enum server_command command;
    bool counts;       /* the reply is a count; otherwise the count of `merged` follows */
    bool reads_cache;  /* a fresh cache would answer, so the probe is skipped for such values */
    bool crashes_only; /* it may stop before the fault, so its reply is not judged */
} probes[] = {
    {"two-key PFCOUNT", "PFCOUNT value absent", SERVER_PFCOUNT, .counts = true},
    {"PFCOUNT", "PFCOUNT value", SERVER_PFCOUNT, .counts = true, .reads_cache = true},
    {"PFMERGE", "PFMERGE merged value", SERVER_PFMERGE, .counts = false},
    {"PFADD", "PFADD value a b c", SERVER_PFADD, .crashes_only = true},
};

const char *server_command_name(enum server_command command)
{
    static const char *const names[SERVER_COMMANDS] = {"SET",     "GET",     "DEL",  "PFADD",
                                                       "PFCOUNT", "PFMERGE", "DUMP", "RESTORE"};

    return names[command];
}

bool lacks_command(struct conformance *conformance, const redisReply *reply,
                   enum server_command command)
{
    static const char *const phrases[] = {"unknown command", "unsupported command",
                                          "not implemented", "NOPERM"};

    for (size_t i = 0; is_reply(reply, REDIS_REPLY_ERROR) && i < LENGTH(phrases); i++)
        if (strcasestr(reply->str, phrases[i]) != NULL)
            return conformance->missing[command] = true;
    if (!is_reply(reply, REDIS_REPLY_ERROR) || (command != SERVER_SET && command != SERVER_DEL))
        return false;
    if (*conformance->refusal == '\0')
        snprintf(conformance->refusal, sizeof conformance->refusal, "%s (%.100s)",
                 server_command_name(command), reply->str);
    return true;
}

static int open_log(const struct server *server)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/log", server->child.folder);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void examine_server_crash(struct conformance *conformance, const struct client *client,
                          const char *command)
{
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
    conformance->crash = crash_of(ending, conformance->transcript.text);
}

bool connect_to_server(struct conformance *conformance, struct client *client,
                       struct problem *problem)
{
    struct server *server = &conformance->server;

    if (server->child.keeper == 0) {
        if (!server_start_with(server, &conformance->launch))
            return incomplete(problem, "%s", server->problem.text);

        const int log = open_log(server);
        conformance->log_start = lseek(log, 0, SEEK_END);
        close(log);
    }
    server->endpoint.timeout_seconds = conformance->timeout_seconds;
    client_open(client, &server->endpoint);
    return true;
}

/* Reads the reply to a command that only prepares a probe. Returns false if there is no such
 * command. */
static bool prepare(struct conformance *conformance, struct client *client,
                    enum server_command command, int type)
{
    const redisReply *reply = client_reply(client);

    if (lacks_command(conformance, reply, command))
        return false;
    if (!is_reply(reply, type))
        client_refuse(client, reply, server_command_name(command));
    return true;
}

/* Returns false, and no answer, if the server lacks a command that the probe needs. */
static bool run_probe(struct conformance *conformance, struct client *client,
                      const struct probe *probe, hlg_bytes value, struct answer *answer)
{
    client_queue(client, "SET value %b", value.data, value.size);
    client_queue(client, "DEL merged");
    client_queue(client, probe->words);

    const bool is_set = prepare(conformance, client, SERVER_SET, REDIS_REPLY_STATUS);
    const bool is_emptied = prepare(conformance, client, SERVER_DEL, REDIS_REPLY_INTEGER);
    const redisReply *reply = client_reply(client);

    if (lacks_command(conformance, reply, probe->command) || !is_set || !is_emptied)
        return false;
    if (!probe->counts && is_reply(reply, REDIS_REPLY_STATUS)) {
        client_queue(client, "PFCOUNT merged");
        reply = client_reply(client);
        if (lacks_command(conformance, reply, SERVER_PFCOUNT))
            return false;
    }
    *answer = (struct answer){RESPONSE_ACCEPTED, NAN, ""};
    if (reply == NULL) {
        answer->response = RESPONSE_CRASHED;
        examine_server_crash(conformance, client, probe->name);
        snprintf(answer->detail, sizeof answer->detail, "%s", conformance->crash.title);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        answer->response = RESPONSE_REFUSED;
        snprintf(answer->detail, sizeof answer->detail, "%s: %.100s", probe->name, reply->str);
    } else if (reply->type == REDIS_REPLY_INTEGER) {
        answer->count = (double)reply->integer;
        snprintf(answer->detail, sizeof answer->detail, "%s gave %lld", probe->name,
                 reply->integer);
    } else {
        snprintf(answer->detail, sizeof answer->detail, "%s gave no count", probe->name);
    }
    return true;
}

static bool run_probes(struct conformance *conformance, hlg_bytes value,
                       struct examination *examination, struct problem *problem)
{
    struct client client;

    if (!connect_to_server(conformance, &client, problem))
        return false;
    for (const struct probe *probe = probes;
         probe < probes + LENGTH(probes) && examination->judgement != JUDGED_CRASHES; probe++) {
        struct answer answer;

        if (probe->reads_cache && examination->info.cache_fresh)
            continue;
        if (run_probe(conformance, &client, probe, value, &answer) &&
            (!probe->crashes_only || answer.response == RESPONSE_CRASHED))
            examination_record(examination, &answer);
    }
    client_close(&client);
    if (examination->judgement == JUDGED_CRASHES)
        server_stop(&conformance->server);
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
