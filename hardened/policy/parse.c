/* From the text of a policy file, version 1, to a checked policy. */
#include "hardened/policy/check.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EXPIRE_MAX 2147483647L

/* A JSON object, and its place in the file, such as "counters[2].archive." */
struct object {
    json_t *json;
    char place[48];
    char *error;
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
        return policy_refuse(object->error, "%.*s: write it as an object, with fields from: %s",
                             (int)strlen(object->place) - 1, object->place, fields);
    for (void *at = json_object_iter(object->json); at != NULL;
         at = json_object_iter_next(object->json, at))
        if (!is_listed(json_object_iter_key(at), fields))
            return policy_refuse(object->error, "%s%.64s: unknown field; use one of: %s",
                                 object->place, json_object_iter_key(at), fields);
    return true;
}

static bool refuse_field(const struct object *object, const char *field, const char *problem)
{
    return policy_refuse(object->error, "%s%s: %s", object->place, field, problem);
}

/* A field that is absent leaves the pattern as it was. */
static bool read_pattern(const struct object *object, const char *field, const struct pattern *keys,
                         struct pattern *pattern)
{
    const json_t *json = json_object_get(object->json, field);
    char problem[PATTERN_PROBLEM_MAX];

    if (json == NULL)
        return true;
    if (!json_is_string(json))
        return refuse_field(object, field, "write it as a string, such as \"name:<site>:<day>\"");
    return pattern_parse(pattern, json_string_value(json), keys, problem) ||
           refuse_field(object, field, problem);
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
    return read_pattern(object, "scope", keys != NULL ? keys : &role->name, &role->scope);
}

static bool read_expire(const struct object *object, long *expire)
{
    const json_t *json = json_object_get(object->json, "expire");
    const double seconds = json_number_value(json);

    if (json == NULL)
        return true;
    if (seconds < 1 || seconds > EXPIRE_MAX || seconds != (double)(long)seconds)
        return refuse_field(object, "expire",
                            "write a whole number of seconds from 1 to "
                            "2147483647, without quotes, or remove it to keep the key for good");
    *expire = (long)seconds;
    return true;
}

static bool read_companion(const struct object *parent, enum policy_kind role,
                           struct policy_counter *counter)
{
    const char *field = policy_kind_name(role);
    struct object object = {json_object_get(parent->json, field), "", parent->error};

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
           read_expire(&object, &counter->roles[role].expire);
}

static bool read_canon(const struct object *object, hlg_canon *canon)
{
    const json_t *json = json_object_get(object->json, "canon");
    char problem[128] = "use one of:";

    if (json == NULL)
        return true;
    for (*canon = 0; hlg_canon_name(*canon) != NULL; ++*canon) {
        const size_t used = strlen(problem);

        if (json_is_string(json) && strcmp(json_string_value(json), hlg_canon_name(*canon)) == 0)
            return true;
        snprintf(problem + used, sizeof problem - used, "%s \"%s\"", *canon > 0 ? "," : "",
                 hlg_canon_name(*canon));
    }
    return refuse_field(object, "canon", problem);
}

static bool read_counter(const struct object *object, struct policy_counter *counter)
{
    struct policy_role *own = &counter->roles[POLICY_COUNTER];
    const json_t *fresh = json_object_get(object->json, "fresh");

    if (!check_fields(object, "keys, scope, canon, archive, witness, events, fresh") ||
        !read_name_and_scope(object, "keys", NULL, own) || !read_canon(object, &counter->canon) ||
        !read_companion(object, POLICY_ARCHIVE, counter) ||
        !read_companion(object, POLICY_WITNESS, counter) ||
        !read_pattern(object, "events", &own->name, &counter->roles[POLICY_EVENTS].name))
        return false;
    if (fresh != NULL && !json_is_boolean(fresh))
        return refuse_field(object, "fresh", "write true or false, without quotes");
    counter->fresh = json_is_true(fresh);
    counter->shares_scope = own->scope.uses != own->name.uses;
    return true;
}

static bool read_counters(const struct object *top, struct policy *policy)
{
    const json_t *list = json_object_get(top->json, "counters");

    policy->count = json_array_size(list);
    if (policy->count == 0 || policy->count > POLICY_COUNTERS_MAX)
        return policy_refuse(top->error,
                             "counters: write a list of 1 to %d counters, such as "
                             "[{\"keys\": \"visitors:<day>\"}]",
                             POLICY_COUNTERS_MAX);
    policy->counters = calloc(policy->count, sizeof *policy->counters);
    if (policy->counters == NULL)
        return policy_refuse(top->error, "out of memory");
    for (size_t i = 0; i < policy->count; i++) {
        struct object object = {json_array_get(list, i), "", top->error};

        snprintf(object.place, sizeof object.place, "counters[%zu].", i);
        if (!read_counter(&object, &policy->counters[i]))
            return false;
    }
    return true;
}

static bool read_key_file(const struct object *top, const char *path, struct policy *policy)
{
    const json_t *json = json_object_get(top->json, "key_file");
    const char *name = json_string_value(json), *slash = strrchr(path, '/');

    if (json == NULL)
        return true;
    if (name == NULL || *name == '\0' || strstr(name, "hllguard-key-v1 ") != NULL)
        return refuse_field(
            top, "key_file",
            "write the path of a key file, such as \"master.key\", and never the key itself");

    const int folder = *name != '/' && slash != NULL ? (int)(slash - path) + 1 : 0;
    if (asprintf(&policy->key_file, "%.*s%s", folder, path, name) >= 0)
        return true;
    policy->key_file = NULL;
    return policy_refuse(top->error, "out of memory");
}

static bool read_document(struct policy *policy, const char *path, char *error)
{
    const struct object top = {policy->document, "", error};
    const double version = json_number_value(json_object_get(top.json, "hllguard_policy"));

    if (version > 1)
        return refuse_field(&top, "hllguard_policy",
                            "this release reads only version 1; upgrade hllguard");
    if (version != 1)
        return refuse_field(
            &top, "hllguard_policy",
            "a policy is an object with this field; start it with {\"hllguard_policy\": 1,");
    return check_fields(&top, "hllguard_policy, key_file, counters") &&
           read_key_file(&top, path, policy) && read_counters(&top, policy) &&
           policy_check(policy, error);
}

/* jansson's message goes on to quote the file, which could be a key file given by mistake. */
static bool refuse_syntax(const json_error_t *problem, char *error)
{
    const enum json_error_code code = json_error_code(problem);
    const char *near = strstr(problem->text, " near ");

    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return policy_refuse(error, "line %d, column %d: a string holds \\u0000; remove it",
                             problem->line, problem->column);
    return policy_refuse(
        error, "line %d, column %d: %.*s; %s", problem->line, problem->column,
        near != NULL ? (int)(near - problem->text) : JSON_ERROR_TEXT_LENGTH, problem->text,
        code == json_error_duplicate_key ? "give each field once"
                                         : "write JSON in UTF-8, with straight double quotes, and "
                                           "no comments or trailing commas");
}

bool policy_parse(struct policy *policy, const char *text, size_t size, const char *path,
                  char error[POLICY_ERROR_MAX])
{
    const size_t mark = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t problem;

    *policy = (struct policy){0};
    if (size > POLICY_FILE_MAX)
        return policy_refuse(error, "the file is over 1 MiB, which no policy is; check its name");
    if (memchr(text, '\0', size) != NULL)
        return policy_refuse(error, "the file has NUL bytes, as UTF-16 does; save it as UTF-8");
    /* All numbers are read alike, because JavaScript cannot tell 60 from 60.0. */
    policy->document = json_loadb(text + mark, size - mark,
                                  JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (policy->document == NULL)
        return refuse_syntax(&problem, error);
    if (read_document(policy, path, error))
        return true;
    policy_free(policy);
    return false;
}

bool policy_load(struct policy *policy, const char *path, char error[POLICY_ERROR_MAX])
{
    char *text = malloc(POLICY_FILE_MAX + 1);
    FILE *file = text != NULL ? fopen(path, "rbe") : NULL;
    const size_t size = file != NULL ? fread(text, 1, POLICY_FILE_MAX + 1, file) : 0;

    *policy = (struct policy){0};

    const bool loaded = file != NULL && !ferror(file)
                            ? policy_parse(policy, text, size, path, error)
                            : policy_refuse(error, "cannot read it: %s", strerror(errno));
    if (file != NULL)
        fclose(file);
    free(text);
    return loaded;
}

void policy_free(struct policy *policy)
{
    json_decref(policy->document);
    free(policy->counters);
    free(policy->key_file);
    *policy = (struct policy){0};
}
