#include "hardened/backfill/adopt.h"

#include "common/redis/scan.h"

#include <string.h>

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

struct stamping {
    struct request request;
    struct adoption *adoption;
    struct target target;
    unsigned roles;
    bool one_slot;
    char names[]; /* the target's, and then the request's */
};

static bool list_family(struct client *client, struct stamping *stamping)
{
    return family_list(&stamping->adoption->family, &stamping->target, stamping->roles,
                       stamping->one_slot) ||
           client_fail(client, "out of memory");
}

static void write_stamping(struct client *client, const struct request *request)
{
    struct stamping *stamping = (struct stamping *)request;
    const struct family *family = &stamping->adoption->family;

    stamping->request.writes = true;
    stamping->one_slot = stamping->adoption->one_slot;
    if (!list_family(client, stamping))
        return;
    family_queue_call(family, client, "EVAL", script, family->count);
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->items[i];
        uint8_t mark[MARK_SIZE];

        if (is_dependent(&stamping->target, relative)) {
            client_queue_word(client, relative->is_bridge ? "b" : "w", 1);
        } else {
            mark_write(birth_feed(&stamping->target, relative).mark, mark);
            client_queue_word(client, mark, sizeof mark);
        }
    }
}

/* The user named this key, so anything but a sketch with the scope's mark is a failure. */
static bool check_named_key(struct client *client, const struct stamping *stamping,
                            const redisReply *value)
{
    const struct head head = head_of(value);
    const unsigned wanted = birth_feed(&stamping->target, stamping->adoption->family.items).mark;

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
    struct stamping *stamping = (struct stamping *)request;

    if (is_cross_slot(reply) && !stamping->one_slot) {
        adoption->one_slot = true;
        return false;
    }
    if (!is_reply(reply, REDIS_REPLY_ARRAY) || reply->elements != 3 ||
        !is_reply(reply->element[0], REDIS_REPLY_INTEGER) ||
        !is_reply(reply->element[1], REDIS_REPLY_INTEGER))
        return refuse_script_reply(client, reply);
    adoption->marked += (uint64_t)reply->element[0]->integer;
    adoption->deleted += (uint64_t)reply->element[1]->integer;
    if (!list_family(client, stamping))
        return false;
    if (adoption->keyring == NULL)
        return check_named_key(client, stamping, reply->element[2]);
    if (adoption->family.left_over == 0)
        return true;
    stamping->roles = adoption->family.left_over;
    if (list_family(client, stamping))
        request->slot = key_slot(adoption->family.items[0].name);
    return false;
}

static bool submit(struct adoption *adoption, hlg_bytes key, struct problem *problem)
{
    struct target target = {adoption->keyring, adoption->scope};

    target_name(&target, key);
    if (!family_list(&adoption->family, &target, ALL_ROLES, false))
        return no_memory(problem);

    /* If a companion was found, the call still goes to its key's slot first. */
    const hlg_bytes first = adoption->family.items[0].name;
    struct stamping *stamping = malloc(sizeof *stamping + key.size + first.size);
    if (stamping == NULL)
        return no_memory(problem);
    *stamping = (struct stamping){
        .request = {{stamping->names + key.size, first.size}, sizeof script + 2 * key.size},
        .adoption = adoption,
        .target = target,
        .roles = ALL_ROLES};
    memcpy(mempcpy(stamping->names, key.data, key.size), first.data, first.size);
    target_name(&stamping->target, (hlg_bytes){stamping->names, key.size});
    if (pipeline_submit(&adoption->pipeline, &stamping->request))
        return true;
    *problem = adoption->pipeline.problem;
    return false;
}

static bool take_key(void *context, const struct scanned_key *key, struct problem *problem)
{
    struct adoption *adoption = context;
    const struct policy *policy = adoption->keyring->policy;
    const struct head head = head_read(key->value.data, key->value.size);
    struct policy_match match;

    if (!key->is_sketch)
        return true;
    policy_match(policy, key->name.data, key->name.size, &match);
    if (policy_own_role(&match) >= POLICY_EVENTS)
        return true;
    adoption->covered++;
    if (head.state != HEAD_FILLED || head.mark != MARK_NONE ||
        (match.counter->fresh && !adoption->recount) ||
        (match.kind == POLICY_WITNESS && policy->version > 1))
        return true;
    return submit(adoption, key->name, problem);
}

static bool submit_all(struct adoption *adoption, struct problem *problem)
{
    struct scan scan = {.pattern = adoption->pattern,
                        .constant_memory = true,
                        .take = take_key,
                        .context = adoption};

    if (adoption->keyring == NULL)
        return submit(adoption, adoption->key, problem);
    scan_server(&scan, adoption->endpoint);
    return scan.problem_count == 0 || incomplete(problem, "%s", scan.problems[0]);
}

bool adopt(struct adoption *adoption, struct problem *problem)
{
    struct pipeline *pipeline = &adoption->pipeline;

    *pipeline = (struct pipeline){.write = write_stamping,
                                  .take = take_stamping,
                                  .context = adoption,
                                  .command = "EVAL",
                                  .writes = true};

    bool done = pipeline_open(pipeline, adoption->endpoint) && submit_all(adoption, problem);
    if (!pipeline_drain(pipeline))
        done = incomplete(problem, "%s%s%s", pipeline->failed_key,
                          pipeline->failed_key[0] != '\0' ? ": " : "", pipeline->problem.text);
    if (done)
        pipeline_check_servers(pipeline);
    if (done && pipeline->server_changes > 0)
        done = incomplete(problem, "the server restarted or failed over, and may have lost marks");
    pipeline_close(pipeline);
    family_free(&adoption->family);
    return done;
}
