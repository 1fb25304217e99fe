/*
 * Adds to a marked key are keyed by the module, or by the add script that the packages send. A
 * server that lost the module has the same keys as one that only the packages write, but only the
 * second has the script in its cache. A service may have both, so on a promoted replica, where the
 * module is most easily forgotten, the script is not taken as a sign.
 */
#include "audit/checks.h"
#include "common/util/number.h"
#include "hardened/scripts/text.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <string.h>

const char *const module_statistic_names[MODULE_STATISTICS] = {
    [MODULE_REFUSED_ADDS] = "refused_adds",
    [MODULE_REFUSED_UNIONS] = "refused_unions",
    [MODULE_PLAIN_ADDS] = "plain_adds"};

/* A server gives these only for a command that it knows. */
static const char *const refusals_of_a_write[] = {
    "ERR wrong number", "NOPERM", "READONLY", "OOM", "MISCONF", "NOREPLICAS"};

/* Without arguments the command can do nothing. A server says that a command is unknown before it
 * looks at permissions, so unlike INFO or MODULE LIST this works for a user who may only read. */
static bool has_module(struct client *client)
{
    const redisReply *reply = client_ask(client, "HLLGUARD.PFADD");

    for (size_t i = 0; i < LENGTH(refusals_of_a_write); i++)
        if (is_error_reply(reply, refusals_of_a_write[i]))
            return true;
    if (!is_error_reply(reply, "ERR unknown command"))
        client_refuse(client, reply, "HLLGUARD.PFADD");
    return false;
}

static bool has_run_add_script(struct client *client)
{
    unsigned char digest[SHA_DIGEST_LENGTH];
    char hex[2 * SHA_DIGEST_LENGTH + 1];
    char *script = add_script_text("");
    const bool hashed = script != NULL && SHA1((unsigned char *)script, strlen(script), digest);

    free(script);
    if (!hashed)
        return false;

    const redisReply *reply = client_ask(client, "SCRIPT EXISTS %s",
                                         sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
    return is_reply(reply, REDIS_REPLY_ARRAY) && reply->elements == 1 &&
           reply->element[0]->integer == 1;
}

static bool was_always_primary(struct client *client)
{
    char offset[24];

    return client_info(client, "replication", "second_repl_offset", offset, sizeof offset) &&
           strcmp(offset, "-1") == 0;
}

/* Returns false if INFO does not show them, as for a user who may not send it. */
static bool add_statistics(struct client *client, uint64_t totals[MODULE_STATISTICS])
{
    const redisReply *info = client_ask(client, "INFO hllguard");

    for (size_t i = 0; i < MODULE_STATISTICS; i++) {
        char field[64], text[24];
        uint64_t count;

        snprintf(field, sizeof field, "hllguard_%s", module_statistic_names[i]);
        info_field(is_reply(info, REDIS_REPLY_STRING) ? info->str : "", field, text, sizeof text);
        if (parse_decimal(text, INT64_MAX, &count) == NULL)
            return false;
        totals[i] += count;
    }
    return true;
}

void check_writers(struct audit *audit)
{
    bool uses_scripts = audit->no_module;
    size_t with_statistics = 0;

    for (size_t i = 0; i < audit->nodes.count; i++) {
        struct audited_node *node = &audit->nodes.items[i];
        struct client client;

        client_open(&client, &node->endpoint);
        node->has_module = has_module(&client);
        if (client_failed(&client) && audit->marks == MARKS_AUTO && !audit->no_module)
            scan_problem(&audit->scan,
                         "cannot tell whether the server has the module; if it has none, say so "
                         "with --no-module or --marks ignore (%s)",
                         client.problem.text);
        audit->module_nodes += node->has_module;
        if (node->has_module)
            with_statistics += add_statistics(&client, audit->module_statistics);
        else if (!uses_scripts && audit->marked > 0)
            uses_scripts = has_run_add_script(&client) && was_always_primary(&client);
        client_close(&client);
    }
    audit->has_module_statistics = with_statistics > 0 && with_statistics == audit->module_nodes;
    if (audit->marks == MARKS_IGNORE || audit->no_module)
        return;

    const bool needs_module = audit->module_nodes > 0 || audit->marks == MARKS_REQUIRE;

    for (size_t i = 0; i < audit->keys.count && (needs_module || !uses_scripts); i++) {
        struct audited *key = &audit->keys.items[i];

        if (is_keyed(key) && !audit->nodes.items[key->node].has_module)
            key->inspection.standing.writer = needs_module ? WRITER_MISSING : WRITER_UNKNOWN;
    }
}
