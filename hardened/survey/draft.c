#include "hardened/survey/draft.h"

#include "hardened/survey/observe.h"

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

/* Its keys are only a union's passing destinations. A counter would leave companions behind them.
 */
static bool is_temporary(const struct group *group)
{
    return group->usage.stored == 0 && group->usage.adds == 0;
}

/* No command shows how these keys are read, so they may be united with any other such keys. Keys
 * that name no period and are only added to are taken to be read by PFADD's reply. */
static bool is_unseen(const struct group *group)
{
    const struct usage *usage = &group->usage;

    return !usage->counted && usage->unions == 0 && (usage->adds == 0 || group->periods.end != 0);
}

static void link_unseen(struct groups *groups)
{
    struct group *first = NULL;

    for (struct group *group = groups->items; group < groups->items + groups->count; group++) {
        if (!is_temporary(group) && is_unseen(group)) {
            first = first != NULL ? first : group;
            group->usage.undated_unions = true;
            groups_link(groups, first, group);
        }
    }
}

/* Keys that are united must have one canonical form, so it must fit the whole family. */
static hlg_canon choose_canon(const struct groups *groups, const struct group *member)
{
    uint64_t elements = 0, addresses = 0, uuids = 0;

    for (const struct group *group = groups->items; group < groups->items + groups->count;
         group++) {
        if (group->family == member->family) {
            elements += group->usage.elements;
            addresses += group->usage.addresses;
            uuids += group->usage.uuids;
        }
    }
    return elements == 0           ? HLG_CANON_NONE
           : addresses == elements ? HLG_CANON_IP
           : uuids == elements     ? HLG_CANON_UUID
                                   : HLG_CANON_NONE;
}

/* A bridge that lives as long as its key serves any union. A key's time to live has been running
 * down, and a sample may lack the widest union, so both get a margin. */
static void choose_window(struct drafted_counter *counter)
{
    const struct usage *usage = &counter->group->usage;
    const long long history = counter->group->periods.end - counter->group->periods.start;
    long long seconds;

    if (is_temporary(counter->group)) {
        counter->window_reason = WINDOW_OF_TEMPORARY;
        counter->window = usage->ttl > HOUR ? usage->ttl : HOUR;
        return;
    }
    if (usage->lasting == 0 && usage->ttl > 0) {
        counter->window_reason = WINDOW_OF_EXPIRY;
        seconds = usage->ttl + usage->ttl / 4;
    } else if (usage->reach > 0 && !usage->undated_unions) {
        counter->window_reason = WINDOW_OF_UNIONS;
        seconds = 2 * usage->reach;
    } else {
        counter->window_reason = WINDOW_GUESSED;
        seconds = history > WINDOW_UNKNOWN ? history : WINDOW_UNKNOWN;
    }
    seconds = seconds > usage->reach ? seconds : usage->reach;
    counter->window =
        (seconds < INT32_MAX - DAY ? (seconds + DAY - 1) / DAY : INT32_MAX / DAY) * DAY;
}

/* A family's scope is named after its first counter, whose number keeps it from equalling another.
 */
static void choose_scope(const struct draft *draft, struct drafted_counter *counter)
{
    const struct group *group = counter->group;
    const struct drafted_counter *first = draft->counters;
    char text[PATTERN_MAX + 1];

    counter->scope_reason = is_unseen(group)           ? SCOPE_UNIONS_UNSEEN
                            : group->usage.with_others ? SCOPE_UNITED_WITH_OTHERS
                            : group->usage.united != 0 ? SCOPE_UNITED
                                                       : SCOPE_NOT_UNITED;
    if (counter->scope_reason == SCOPE_NOT_UNITED)
        return;
    while (first->group->family != group->family)
        first++;
    group_pattern(first->group, group->usage.with_others ? ~0U : group->usage.united, text);
    snprintf(counter->scope, sizeof counter->scope, "%u/%.230s",
             (unsigned)(first - draft->counters) + 1, text);
    if (is_unseen(group))
        snprintf(counter->scope, sizeof counter->scope, "common");
    choose_window(counter);
    /* Either form is in its key's cluster slot. The number keeps overlapping patterns apart. */
    snprintf(counter->witness, sizeof counter->witness,
             strchr(counter->keys, '{') != NULL ? WITNESS_PREFIX "%u:%.220s#"
                                                : WITNESS_PREFIX "%u:{%.220s}",
             (unsigned)(counter - draft->counters) + 1, counter->keys);
}

static json_t *counter_json(const struct drafted_counter *counter)
{
    const bool shares = *counter->scope != '\0';
    json_t *witness = NULL;

    if (shares && !counter->group->usage.replaced)
        witness = json_pack("{s:s, s:s+, s:o*}", "key", counter->witness, "scope", "witness/",
                            counter->scope, "expire",
                            witness_expires(counter) ? json_integer(counter->window) : NULL);
    return json_pack("{s:s, s:s*, s:s*, s:o*, s:o*}", "keys", counter->keys, "canon",
                     counter->canon != HLG_CANON_NONE ? hlg_canon_name(counter->canon) : NULL,
                     "scope", shares ? counter->scope : NULL, "window",
                     shares ? json_integer(counter->window) : NULL, "witness", witness);
}

/* Writes the policy, and loads it as a writer would. */
static bool write_policy(struct draft *draft, struct policy *policy, struct problem *problem)
{
    json_t *counters = json_array();
    json_t *document = json_pack("{s:i, s:s, s:o}", "hllguard_policy", 2, "key_file", "master.key",
                                 "counters", counters);
    bool whole = document != NULL;
    struct problem refusal;

    for (size_t i = 0; i < draft->count && whole; i++)
        whole = json_array_append_new(counters, counter_json(&draft->counters[i])) == 0;
    free(draft->text);
    draft->text = whole ? json_dumps(document, JSON_INDENT(2)) : NULL;
    json_decref(document);
    if (draft->text == NULL)
        return no_memory(problem);
    if (!policy_from_text(policy, draft->text, strlen(draft->text), "draft", &refusal))
        return incomplete(problem,
                          "the names of these keys give no valid policy (%.800s); draft "
                          "fewer of them at a time, by --pattern",
                          refusal.text);
    return true;
}

static bool gather(struct draft *draft, const struct endpoint *endpoint, const char *commands,
                   struct problem *problem)
{
    struct scan *scan = &draft->scan;
    struct stat file;

    if (commands != NULL &&
        (strcmp(commands, "-") == 0 || (stat(commands, &file) == 0 && S_ISFIFO(file.st_mode))))
        return bad_input(problem, "a draft reads its commands twice, so save them in a file");
    scan->every_database = scan->with_ttl = scan->constant_memory = true;
    scan->take = observe_key;
    scan->context = &draft->groups;
    scan_server(scan, endpoint);
    if (scan->problem_count > 0)
        return incomplete(problem, "the server was not read in full: %s", scan->problems[0]);
    draft->has_commands = commands != NULL;
    return commands == NULL || monitor_read(commands, observe_command, &draft->groups, problem);
}

static bool compose(struct draft *draft, struct policy *policy, struct problem *problem)
{
    const struct groups *groups = &draft->groups;

    draft->count = 0;
    for (const struct group *group = groups->items; group < groups->items + groups->count;
         group++) {
        if (is_temporary(group) && !group->needs_bridges)
            continue;

        struct drafted_counter *counter = &draft->counters[draft->count++];
        *counter = (struct drafted_counter){group, .canon = choose_canon(groups, group)};
        group_pattern(group, 0, counter->keys);
        choose_scope(draft, counter);
    }
    if (draft->count == 0)
        return incomplete(problem, "no sketch matches %.200s, so there is nothing to protect yet",
                          draft->scan.pattern);
    return write_policy(draft, policy, problem);
}

/* Gives a counter to each temporary key that was refused, and tells whether there was any. */
static bool cover_refused(struct draft *draft)
{
    const struct incident *one = draft->rehearsal.incidents;
    bool covers = false;

    for (size_t i = 0; i < draft->rehearsal.count; i++, one++) {
        struct group *group = groups_find(&draft->groups, (hlg_bytes){one->key, one->key_size});

        if (group != NULL && is_temporary(group) && !group->needs_bridges)
            covers = group->needs_bridges = true;
    }
    return covers;
}

bool draft_policy(struct draft *draft, const struct endpoint *endpoint, const char *commands,
                  struct problem *problem)
{
    bool done;

    if (!gather(draft, endpoint, commands, problem))
        return false;
    groups_finish(&draft->groups);
    link_unseen(&draft->groups);
    for (size_t i = 0; i < draft->groups.count; i++) {
        draft->stored += draft->groups.items[i].usage.stored;
        draft->marked += draft->groups.items[i].usage.marked;
    }
    do {
        struct policy policy;

        if (!compose(draft, &policy, problem))
            return false;
        done = commands == NULL ||
               rehearse(&draft->rehearsal, &policy, draft->stored > 0, commands, problem);
        policy_free(&policy);
    } while (done && cover_refused(draft));
    return done;
}
