/* From the text of a policy file to a checked policy. */
#include "common/util/utf8.h"
#include "hardened/policy/check.h"
#include "hardened/policy/index.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS_MAX 2147483647L

/* A JSON object, and its place in the file, such as "counters[2].archive." */
struct object {
    json_t *json;
    char place[48];
    struct problem *problem;
};

/* Tells whether `word` is an item of a list such as "key, scope, expire". */
static bool is_listed(const char *word, const char *list)
{
    for (size_t size; *list != '\0'; list += size + strspn(list + size, ", ")) {
        size = strcspn(list, ",");
        if (strlen(word) == size && memcmp(word, list, size) == 0)
            return true;
    }
    return false;
}

static bool check_fields(const struct object *object, const char *fields)
{
    if (!json_is_object(object->json))
        return policy_refuse(object->problem, "%.*s: write it as an object, with fields from: %s",
                             (int)strlen(object->place) - 1, object->place, fields);
    for (void *at = json_object_iter(object->json); at != NULL;
         at = json_object_iter_next(object->json, at))
        if (!is_listed(json_object_iter_key(at), fields))
            return policy_refuse(object->problem, "%s%.64s: unknown field; use one of: %s",
                                 object->place, json_object_iter_key(at), fields);
    return true;
}

static bool refuse_field(const struct object *object, const char *field, const char *cure)
{
    return policy_refuse(object->problem, "%s%s: %s", object->place, field, cure);
}

/* A field that is absent leaves the pattern as it was. */
static bool read_pattern(const struct object *object, const char *field, const struct pattern *keys,
                         struct pattern *pattern)
{
    const json_t *json = json_object_get(object->json, field);
    char cure[PATTERN_PROBLEM_MAX];

    if (json == NULL)
        return true;
    if (!json_is_string(json))
        return refuse_field(object, field, "write it as a string, such as \"name:<site>:<day>\"");
    return pattern_parse(pattern, json_string_value(json), keys, cure) ||
           refuse_field(object, field, cure);
}

static bool read_name_and_scope(const struct object *object, const char *name_field,
                                const struct pattern *keys, struct policy_role *role)
{
    if (!read_pattern(object, name_field, keys, &role->name))
        return false;
    if (role->name.text == NULL)
        return refuse_field(object, name_field,
                            "missing; add a pattern such as \"name:<site>:<day>\"");
    role->scope = role->name;
    role->has_scope = json_object_get(object->json, "scope") != NULL;
    return read_pattern(object, "scope", keys != NULL ? keys : &role->name, &role->scope);
}

static bool read_seconds(const struct object *object, const char *field, long *seconds)
{
    const json_t *json = json_object_get(object->json, field);
    const double number = json_number_value(json);

    if (json == NULL)
        return true;
    if (number < 1 || number > SECONDS_MAX || number != (double)(long)number)
        return refuse_field(object, field,
                            "write a whole number of seconds from 1 to 2147483647, without quotes");
    *seconds = (long)number;
    return true;
}

static bool read_companion(const struct object *parent, enum policy_kind role,
                           struct policy_counter *counter)
{
    const char *field = policy_kind_name(role);
    struct object object = {json_object_get(parent->json, field), "", parent->problem};

    if (object.json == NULL)
        return true;
    snprintf(object.place, sizeof object.place, "%.32s%.8s.", parent->place, field);
    if (!check_fields(&object, "key, scope, expire"))
        return false;
    if (role == POLICY_ARCHIVE && json_object_get(object.json, "scope") == NULL)
        return refuse_field(&object, "scope",
                            "missing, so no two archives could merge; add one "
                            "that leaves out the placeholder that unions span, such as the day");
    return read_name_and_scope(&object, "key", &counter->roles[POLICY_COUNTER].name,
                               &counter->roles[role]) &&
           read_seconds(&object, "expire", &counter->roles[role].expire);
}

static bool read_canon(const struct object *object, hlg_canon *canon)
{
    const json_t *json = json_object_get(object->json, "canon");
    char cure[128] = "use one of:";

    if (json == NULL)
        return true;
    for (*canon = 0; hlg_canon_name(*canon) != NULL; ++*canon) {
        const size_t used = strlen(cure);

        if (json_is_string(json) && strcmp(json_string_value(json), hlg_canon_name(*canon)) == 0)
            return true;
        snprintf(cure + used, sizeof cure - used, "%s \"%s\"", *canon > 0 ? "," : "",
                 hlg_canon_name(*canon));
    }
    return refuse_field(object, "canon", cure);
}

static bool read_fresh(const struct object *object, bool *fresh)
{
    const json_t *json = json_object_get(object->json, "fresh");

    *fresh = json_is_true(json);
    return json == NULL || json_is_boolean(json) ||
           refuse_field(object, "fresh", "write true or false, without quotes");
}

static bool read_window(const struct object *object, struct policy_counter *counter)
{
    const bool needed =
        counter->roles[POLICY_COUNTER].has_scope || counter->roles[POLICY_ARCHIVE].has_scope;

    return read_seconds(object, "window", &counter->window) &&
           (counter->window > 0 || !needed ||
            refuse_field(object, "window",
                         "missing; with a scope or an archive, say how many seconds back the "
                         "unions reach, such as 604800 for a week"));
}

static bool read_counter(const struct object *object, int version, struct policy_counter *counter)
{
    struct policy_role *own = &counter->roles[POLICY_COUNTER];

    if (version > 1 && json_object_get(object->json, "fresh") != NULL)
        return refuse_field(object, "fresh",
                            "remove it; in version 2 every counter without a scope is fresh");
    if (!check_fields(object, version == 1
                                  ? "keys, scope, canon, archive, witness, events, fresh"
                                  : "keys, scope, window, canon, archive, witness, events") ||
        !read_name_and_scope(object, "keys", NULL, own) || !read_canon(object, &counter->canon) ||
        !read_companion(object, POLICY_ARCHIVE, counter) ||
        !read_companion(object, POLICY_WITNESS, counter) ||
        !read_pattern(object, "events", &own->name, &counter->roles[POLICY_EVENTS].name))
        return false;
    counter->shares_scope = own->scope.uses != own->name.uses;
    return version == 1 ? read_fresh(object, &counter->fresh) : read_window(object, counter);
}

static void find_twins(struct policy_counter *first, struct policy_counter *last)
{
    const struct policy_role *own = &last->roles[POLICY_COUNTER];

    last->has_twins = last->shares_scope;
    for (struct policy_counter *other = first; other < last && own->has_scope; other++)
        if (pattern_equal(&own->scope, &other->roles[POLICY_COUNTER].scope))
            last->has_twins = other->has_twins = true;
}

static bool read_counters(const struct object *top, struct policy *policy)
{
    const json_t *list = json_object_get(top->json, "counters");

    policy->count = json_array_size(list);
    if (policy->count == 0 || policy->count > POLICY_COUNTERS_MAX)
        return policy_refuse(top->problem,
                             "counters: write a list of 1 to %d counters, such as "
                             "[{\"keys\": \"visitors:<day>\"}]",
                             POLICY_COUNTERS_MAX);
    policy->counters = calloc(policy->count, sizeof *policy->counters);
    if (policy->counters == NULL)
        return no_memory(top->problem);
    for (size_t i = 0; i < policy->count; i++) {
        struct object object = {json_array_get(list, i), "", top->problem};

        snprintf(object.place, sizeof object.place, "counters[%zu].", i);
        if (!read_counter(&object, policy->version, &policy->counters[i]))
            return false;
        find_twins(policy->counters, &policy->counters[i]);
    }
    return true;
}

/* `json` is the value of `field`, or an item of it. `path` is the policy's. */
static bool read_master(const struct object *top, const char *field, const json_t *json,
                        const char *path, int version, char **master)
{
    const char *name = json_string_value(json), *slash = strrchr(path, '/');

    if (json == NULL)
        return true;
    if (name == NULL || *name == '\0' || strstr(name, "hllguard-key-v1 ") != NULL)
        return refuse_field(
            top, field,
            "write the path of a key file, such as \"master.key\", and never the key itself");

    const bool named_plain = strcmp(name, POLICY_PLAIN) == 0;
    int folder = *name != '/' && slash != NULL ? (int)(slash - path) + 1 : 0;

    if (named_plain && version > 1) {
        folder = 0;
    } else if (named_plain && folder == 0) { /* in version 1 it is a file like any other */
        path = "./";
        folder = 2;
    }
    if (asprintf(master, "%.*s%s", folder, path, name) >= 0)
        return true;
    *master = NULL;
    return no_memory(top->problem);
}

static bool read_previous(const struct object *top, const char *path, struct policy *policy)
{
    const json_t *list = json_object_get(top->json, "previous");

    if (list == NULL)
        return (policy->previous[0] = strdup(POLICY_PLAIN)) != NULL || no_memory(top->problem);
    if (!json_is_array(list) || json_array_size(list) > POLICY_PREVIOUS_MAX)
        return refuse_field(top, "previous",
                            "write a list of at most 4 entries, such as [\"old.key\", \"plain\"]");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_master(top, "previous", json_array_get(list, i), path, policy->version,
                         &policy->previous[i]))
            return false;
    return true;
}

static bool read_document(struct policy *policy, const char *path, struct problem *problem)
{
    const struct object top = {policy->document, "", problem};
    const double version = json_number_value(json_object_get(top.json, "hllguard_policy"));

    if (version > 2)
        return refuse_field(&top, "hllguard_policy",
                            "this release reads only versions 1 and 2; upgrade hllguard");
    if (version != 1 && version != 2)
        return refuse_field(
            &top, "hllguard_policy",
            "a policy is an object with this field; start it with {\"hllguard_policy\": 2,");
    policy->version = (int)version;
    return check_fields(&top, version == 1
                                  ? "hllguard_policy, key_file, counters"
                                  : "hllguard_policy, key_file, previous, next, counters") &&
           read_master(&top, "key_file", json_object_get(top.json, "key_file"), path,
                       policy->version, &policy->key_file) &&
           read_master(&top, "next", json_object_get(top.json, "next"), path, policy->version,
                       &policy->next) &&
           (version == 1 || read_previous(&top, path, policy)) && read_counters(&top, policy) &&
           (version == 1 || policy_lacks_templates(policy, problem)) &&
           policy_check(policy, problem) &&
           ((policy->index = index_build(policy)) != NULL || no_memory(problem));
}

/* jansson's message goes on to quote the file, which could be a key file given by mistake. */
static bool refuse_syntax(const json_error_t *syntax, struct problem *problem)
{
    const enum json_error_code code = json_error_code(syntax);
    const char *near = strstr(syntax->text, " near ");

    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return policy_refuse(problem, "line %d, column %d: a string holds \\u0000; remove it",
                             syntax->line, syntax->column);
    return policy_refuse(
        problem, "line %d, column %d: %.*s; %s", syntax->line, syntax->column,
        near != NULL ? (int)(near - syntax->text) : JSON_ERROR_TEXT_LENGTH, syntax->text,
        code == json_error_duplicate_key ? "give each field once"
                                         : "write JSON in UTF-8, with straight double quotes, and "
                                           "no comments or trailing commas");
}

bool policy_from_text(struct policy *policy, const char *text, size_t size, const char *path,
                      struct problem *problem)
{
    const size_t mark = byte_order_mark_size(text, size);
    json_error_t syntax;

    *policy = (struct policy){0};
    if (size > POLICY_FILE_MAX)
        return policy_refuse(problem, "the file is over 1 MiB, which no policy is; check its name");
    if (memchr(text, '\0', size) != NULL)
        return policy_refuse(problem, "the file has NUL bytes, as UTF-16 does; save it as UTF-8");
    /* All numbers are read alike, because JavaScript cannot tell 60 from 60.0. */
    policy->document = json_loadb(text + mark, size - mark,
                                  JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &syntax);
    if (policy->document == NULL)
        return refuse_syntax(&syntax, problem);
    if (read_document(policy, path, problem))
        return true;
    policy_free(policy);
    return false;
}

bool policy_read(struct policy *policy, const char *path, struct problem *problem)
{
    char *text = malloc(POLICY_FILE_MAX + 1);
    FILE *file = text != NULL ? fopen(path, "rbe") : NULL;
    const size_t size = file != NULL ? fread(text, 1, POLICY_FILE_MAX + 1, file) : 0;

    *policy = (struct policy){0};

    const bool loaded = file != NULL && !ferror(file)
                            ? policy_from_text(policy, text, size, path, problem)
                            : policy_refuse(problem, "cannot read it: %s", strerror(errno));
    if (file != NULL)
        fclose(file);
    free(text);
    return loaded;
}

void policy_free(struct policy *policy)
{
    json_decref(policy->document);
    free(policy->counters);
    free(policy->index);
    free(policy->key_file);
    free(policy->next);
    for (size_t i = 0; i < POLICY_PREVIOUS_MAX; i++)
        free(policy->previous[i]);
    *policy = (struct policy){0};
}
