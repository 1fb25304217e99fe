#include "hardened/backfill/adopt.h"

#include "common/redis/scan.h"

/*
 * Each key's argument is the mark to give it if it is filled and unmarked; or "b" or "w", to delete
 * it if the key before it, or the first key, is being marked. The keys are visited from the last,
 * so that a refused DEL leaves its key unmarked. The reply has the numbers marked and deleted, and
 * the first key's first bytes.
 */
static const char script[] =
    "local due, marked, deleted = {}, 0, 0\n"
    "for i, key in ipairs(KEYS) do\n"
    "  local head = #ARGV[i] == 3 and redis.pcall('GETRANGE', key, 0, 18) or ''\n"
    "  if head.err and not head.err:find('^WRONGTYPE') then return head end\n"
    "  due[i] = not head.err and #head >= 16 and head:find('^HYLL[%z\\1]%z%z%z')\n"
    "    and not (#head == 18 and head:find('^HYLL\\1.*\\127\\255$'))\n"
    "end\n"
    "for i = #KEYS, 1, -1 do\n"
    "  if due[i] then\n"
    "    redis.call('SETRANGE', KEYS[i], 5, ARGV[i])\n"
    "    marked = marked + 1\n"
    "  elseif ARGV[i] == 'b' and due[i - 1] or ARGV[i] == 'w' and due[1] then\n"
    "    deleted = deleted + redis.call('DEL', KEYS[i])\n"
    "  end\n"
    "end\n"
    "return {marked, deleted, redis.pcall('GETRANGE', KEYS[1], 0, 63)}\n";

static void write_stamping(struct client *client, const struct request *request)
{
    const struct family *family = (const struct family *)request;

    family_queue_call(family, client, "EVAL", script, family->count);
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->picked[i];
        uint8_t mark[MARK_SIZE];

        if (is_dependent(family, relative)) {
            client_queue_word(client, relative->is_bridge ? "b" : "w", 1);
        } else {
            mark_write(birth_feed(family, relative).mark, mark);
            client_queue_word(client, mark, sizeof mark);
        }
    }
}

/* The user named this key, so anything but a sketch with the scope's mark is a failure. */
static bool check_named_key(struct client *client, const struct family *family, struct head head)
{
    const unsigned wanted = birth_feed(family, family->picked).mark;

    if (head.state == HEAD_ABSENT)
        return client_fail(client, "there is no such key; check its name, and the database");
    if (head.state != HEAD_FILLED)
        return head.state == HEAD_EMPTY ||
               client_fail(client, "the key is not a sketch that can be marked");
    return marks_agree(head.mark, wanted) ||
           client_fail(client,
                       "the key is marked " MARK_FORMAT " already, and this master key, scope and "
                       "canonical form give " MARK_FORMAT,
                       head.mark, wanted);
}

static bool take_stamping(void *context, struct client *client, struct request *request,
                          const redisReply *reply)
{
    struct adoption *adoption = context;
    struct family *family = (struct family *)request;
    const unsigned left_over = family->left_over;

    if (family_split(family, reply, &adoption->writing))
        return false;
    if (!is_reply(reply, REDIS_REPLY_ARRAY) || reply->elements != 3 ||
        !is_reply(reply->element[0], REDIS_REPLY_INTEGER) ||
        !is_reply(reply->element[1], REDIS_REPLY_INTEGER))
        return refuse_script_reply(client, reply);
    adoption->marked += (uint64_t)reply->element[0]->integer;
    adoption->deleted += (uint64_t)reply->element[1]->integer;
    if (adoption->writing.keyring == NULL)
        return check_named_key(client, family, head_of(reply->element[2]));
    family_pick(family, left_over != 0 ? left_over : ALL_ROLES);
    return left_over == 0;
}

static bool submit(struct adoption *adoption, hlg_bytes key, struct problem *problem)
{
    struct request *request = family_new(sizeof(struct family), &adoption->writing, key);

    if (request != NULL)
        request->writes = true;
    return pipeline_submit(&adoption->pipeline, request) ||
           incomplete(problem, "%s", adoption->pipeline.problem.text);
}

static bool take_key(void *context, const struct scanned_key *key, struct problem *problem)
{
    struct adoption *adoption = context;
    const struct policy *policy = adoption->writing.keyring->policy;
    const struct head head = head_read(key->value.data, key->value.size);
    struct policy_match match;

    policy_match(policy, key->name.data, key->name.size, &match);
    if (!key->is_sketch || policy_own_role(&match) >= POLICY_EVENTS)
        return true;
    adoption->covered++;

    const bool is_plain = policy->version > 1 || match.counter->fresh;
    if (head.state != HEAD_FILLED || head.mark != MARK_NONE || (is_plain && !adoption->recount) ||
        (match.kind == POLICY_WITNESS && policy->version > 1))
        return true;

    /* A key that expires needs no recount, and one would spoil a key's unions for good. */
    const bool spared =
        is_plain && adoption->pattern == NULL && (key->ttl >= 0 || match.counter->window > 0);
    if (spared)
        adoption->spared++;
    else if (key->node->database != adoption->endpoint->database)
        adoption->other_database = key->node->database;
    else
        return submit(adoption, key->name, problem);
    return true;
}

static bool submit_all(struct adoption *adoption, struct problem *problem)
{
    struct scan scan = {.pattern = adoption->pattern != NULL ? adoption->pattern : "*",
                        .with_ttl = adoption->recount && adoption->pattern == NULL,
                        .every_database = true,
                        .constant_memory = true,
                        .take = take_key,
                        .context = adoption};

    if (adoption->writing.keyring == NULL)
        return submit(adoption, adoption->key, problem);
    scan_server(&scan, adoption->endpoint);
    return scan.problem_count == 0 || incomplete(problem, "%s", scan.problems[0]);
}

bool adopt(struct adoption *adoption, struct problem *problem)
{
    struct pipeline *pipeline = &adoption->pipeline;

    *pipeline = (struct pipeline){write_stamping, take_stamping, adoption, "EVAL", .writes = true};

    bool done = pipeline_open(pipeline, adoption->endpoint) && submit_all(adoption, problem);
    if (!pipeline_drain(pipeline))
        done = incomplete(problem, "%s%s%s", pipeline->failed_key,
                          pipeline->failed_key[0] != '\0' ? ": " : "", pipeline->problem.text);
    if (done)
        pipeline_check_servers(pipeline);
    if (done && pipeline->server_changed)
        done = incomplete(problem, "the server restarted or failed over, and may have lost marks");
    pipeline_close(pipeline);
    return done;
}
