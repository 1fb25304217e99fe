#include "fuzz/conform/session.h"
#include "common/util/random.h"

#include <hllguard/murmur.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    RANDOM_ELEMENT_SIZE = 12
};

static bool is_over(const struct session *session)
{
    return session->judgement > JUDGED_NOTED;
}

static hlg_sketch *ours(const struct session *session, char key)
{
    return session->ours[key - *SESSION_KEYS];
}

static bool *exists(struct session *session, char key)
{
    return &session->exists[key - *SESSION_KEYS];
}

/* Failed cases of one check have one cause if their messages have the same format. */
static void record_failure(struct session *session, const char *format, const char *detail)
{
    struct conformance *conformance = session->conformance;
    const char *check = session->check->name;
    struct defect defect = {
        hlg_murmur64a(format, strlen(format), hlg_murmur64a(check, strlen(check), 0)),
        session->judgement, check, NO_VALUE};

    if (session->examination != NULL) {
        session->examination->miswritten = true;
        defect.value = (size_t)(session->examination - conformance->examinations);
    }
    snprintf(defect.detail, sizeof defect.detail, "%s", detail);
    record_defect(conformance, defect);
}

/* A check keeps the message of the first case that had its worst judgement. */
void session_record(struct session *session, enum judgement judgement, const char *format, ...)
{
    struct write_check *check = session->check;
    char detail[sizeof check->detail];
    va_list arguments;

    if (is_over(session) || judgement == session->judgement)
        return;
    check->cases[session->judgement]--;
    check->cases[judgement]++;
    session->judgement = judgement;

    const int used =
        snprintf(detail, sizeof detail, "%s: %s ", session->case_name, session->subject);
    va_start(arguments, format);
    vsnprintf(detail + used, sizeof detail - (size_t)used, format, arguments);
    va_end(arguments);
    if (is_failure(judgement))
        record_failure(session, format, detail);
    if (judgement > check->judgement) {
        check->judgement = judgement;
        memcpy(check->detail, detail, sizeof detail);
    }
}

/* Returns NULL if the case is over. */
static const redisReply *ask(struct session *session, const char *command, const char *keys,
                             const hlg_bytes *words, size_t count)
{
    struct conformance *conformance = session->conformance;

    if (is_over(session))
        return NULL;
    session->command = command;

    const redisReply *reply = send_command(conformance, command, keys, words, count);
    if (client_failed(&conformance->client))
        session_record(session, JUDGED_CRASHES, "went wrong: %s", conformance->crash.title);
    else if (reply == NULL)
        session_record(session, JUDGED_INCOMPLETE, "cannot be checked without %s", command);
    return reply;
}

/* Returns the reply if it is of that type. */
static const redisReply *require(struct session *session, const redisReply *reply, int type)
{
    if (reply == NULL || reply->type == type)
        return reply;
    session_record(session, JUDGED_FAILS, "went wrong: %s replied %.100s", session->command,
                   reply->type == REDIS_REPLY_ERROR ? reply->str
                   : reply->type == REDIS_REPLY_NIL ? "that there is no such key"
                                                    : "with the wrong type");
    return NULL;
}

const redisReply *session_try(struct session *session, const char *command, const char *keys,
                              const hlg_bytes *words, size_t count)
{
    char *end = stpcpy(session->subject, command);

    for (const char *key = keys; *key != '\0'; key++)
        end = stpcpy(end, (char[]){' ', *key, '\0'});
    return ask(session, command, keys, words, count);
}

#define ONE(key) ((const char[]){key, '\0'})

bool session_begin_case(struct session *session, const char *format, ...)
{
    struct child *server = &session->conformance->server.child;
    va_list arguments;

    /* A server that died is started again. One that hung would cost a time-out for each case. */
    if (session->judgement == JUDGED_CRASHES &&
        (server->keeper == 0 || !child_has_ended(server, 1000) ||
         !restart_server(session->conformance, session->problem)))
        return false;
    va_start(arguments, format);
    vsnprintf(session->case_name, sizeof session->case_name, format, arguments);
    va_end(arguments);
    session->examination = NULL;
    session->judgement = JUDGED_PASSES;
    session->check->cases[JUDGED_PASSES]++;
    for (const char *key = SESSION_KEYS; *key != '\0'; key++) {
        hlg_sketch_clear(ours(session, *key));
        *exists(session, *key) = false;
        require(session, session_try(session, "DEL", ONE(*key), NULL, 0), REDIS_REPLY_INTEGER);
    }
    return true;
}

void session_set(struct session *session, char key, hlg_bytes value)
{
    *exists(session, key) = hlg_sketch_decode(ours(session, key), value.data, value.size) == HLG_OK;
    require(session, session_try(session, "SET", ONE(key), &value, 1), REDIS_REPLY_STATUS);
}

const redisReply *session_get(struct session *session, char key)
{
    const redisReply *value = ask(session, "GET", ONE(key), NULL, 0);

    return is_reply(value, REDIS_REPLY_NIL) ? value : require(session, value, REDIS_REPLY_STRING);
}

static void compare_registers(struct session *session, char key, const redisReply *value)
{
    const uint8_t *right = hlg_sketch_registers(ours(session, key));
    const uint8_t *stored = hlg_sketch_registers(session->theirs);
    hlg_value_info info;

    hlg_value_inspect(value->str, value->len, &info);
    session->format = info.format;
    if (hlg_sketch_decode(session->theirs, value->str, value->len) != HLG_OK) {
        session_record(session, JUDGED_FAILS, "left %c invalid: %s", key,
                       hlg_reason_text(info.reason));
    } else if (!hlg_sketch_equal(ours(session, key), session->theirs)) {
        size_t at = 0;

        while (stored[at] == right[at])
            at++;
        session_record(session, JUDGED_FAILS, "left register %zu of %c at %u, not %u", at, key,
                       stored[at], right[at]);
    } else if (info.verdict == HLG_VERDICT_IRREGULAR && info.reason != HLG_REASON_FORGED_CACHE) {
        /* PFCOUNT judges the cache, under the estimator that was asked for. */
        session_record(session, JUDGED_NOTED, "left %c irregular: %s", key,
                       hlg_reason_text(info.reason));
    }
}

static void compare_count(struct session *session, const redisReply *reply,
                          const hlg_sketch *sketch, const char *which)
{
    const uint64_t count = estimate_of(sketch, session->conformance->estimator);

    reply = require(session, reply, REDIS_REPLY_INTEGER);
    if (reply != NULL && count != UINT64_MAX && !counts_agree((double)reply->integer, count))
        session_record(session, JUDGED_FAILS,
                       "left the right registers, but %s PFCOUNT gave %lld, not %" PRIu64, which,
                       reply->integer, count);
}

void session_verify(struct session *session, char key)
{
    const redisReply *value = session_get(session, key);

    if (value == NULL)
        return;
    if (*exists(session, key) != (value->type == REDIS_REPLY_STRING))
        session_record(session, JUDGED_FAILS,
                       *exists(session, key) ? "left no key %c" : "made the key %c", key);
    else if (value->type == REDIS_REPLY_STRING)
        compare_registers(session, key, value);
    compare_count(session, ask(session, "PFCOUNT", ONE(key), NULL, 0), ours(session, key),
                  "the next");
    compare_count(session, ask(session, "PFCOUNT", ONE(key), NULL, 0), ours(session, key),
                  "a second");
}

void session_add(struct session *session, char key, const hlg_bytes *elements, size_t count)
{
    const redisReply *reply = require(
        session, session_try(session, "PFADD", ONE(key), elements, count), REDIS_REPLY_INTEGER);
    bool changed = !*exists(session, key);

    *exists(session, key) = true;
    for (size_t i = 0; i < count; i++)
        changed |= hlg_sketch_add(ours(session, key), elements[i].data, elements[i].size);
    if (reply != NULL && reply->integer != changed)
        session_record(session, JUDGED_FAILS, "of %zu element%s replied %lld, not %d", count,
                       count == 1 ? "" : "s", reply->integer, changed);
    session_verify(session, key);
}

void session_add_random(struct session *session, char key, size_t count)
{
    hlg_bytes *elements = malloc(count * (sizeof *elements + RANDOM_ELEMENT_SIZE) + 1);

    if (elements == NULL) {
        session_record(session, JUDGED_INCOMPLETE, "cannot be checked: out of memory");
        return;
    }
    /* They are text, so that a server that mishandles other bytes fails only the check for that. */
    char *text = (char *)(elements + count);
    for (size_t i = 0; i < count; i++, text += RANDOM_ELEMENT_SIZE) {
        snprintf(text, RANDOM_ELEMENT_SIZE + 1, "u%011" PRIx64,
                 random_next(&session->random) >> 20);
        elements[i] = (hlg_bytes){text, RANDOM_ELEMENT_SIZE};
    }
    session_add(session, key, elements, count);
    free(elements);
}

/* It cannot fail, since every sketch has Redis's precision. */
static void merge_ours(const struct session *session, hlg_sketch *into, const char *keys)
{
    while (*keys != '\0' && hlg_sketch_merge(into, ours(session, *keys)) == HLG_OK)
        keys++;
}

static void verify_each(struct session *session, const char *keys)
{
    for (; *keys != '\0'; keys++)
        session_verify(session, *keys);
}

void session_merge(struct session *session, const char *keys)
{
    require(session, session_try(session, "PFMERGE", keys, NULL, 0), REDIS_REPLY_STATUS);
    merge_ours(session, ours(session, *keys), keys + 1);
    *exists(session, *keys) = true;
    verify_each(session, keys);
}

void session_count_union(struct session *session, const char *keys)
{
    hlg_sketch_clear(session->theirs);
    merge_ours(session, session->theirs, keys);
    compare_count(session, session_try(session, "PFCOUNT", keys, NULL, 0), session->theirs, "that");
    verify_each(session, keys);
}

void session_restore(struct session *session, char from, char to)
{
    const redisReply *dump =
        require(session, session_try(session, "DUMP", ONE(from), NULL, 0), REDIS_REPLY_STRING);

    if (dump == NULL)
        return;

    const hlg_bytes arguments[] = {{"0", 1}, {dump->str, dump->len}, {"REPLACE", 7}};
    require(session,
            session_try(session, "RESTORE", ONE(to), arguments, *exists(session, to) ? 3 : 2),
            REDIS_REPLY_STATUS);
    hlg_sketch_clear(ours(session, to));
    merge_ours(session, ours(session, to), ONE(from));
    *exists(session, to) = true;
    session_verify(session, to);
    session_verify(session, from);
}
