#include "cli/options/policy.h"

#include "cli/options/keys.h"

int load_policy(const char *path, struct policy *policy)
{
    struct problem problem;

    if (!policy_read(policy, path, &problem))
        return fail(EXIT_USAGE, "%s: %s", path, problem.text);
    for (size_t i = 0; i < policy->count; i++) {
        const struct policy_role *own = &policy->counters[i].roles[POLICY_COUNTER];

        if (lacks_witness(&policy->counters[i]))
            note("warning: %s: counters[%zu]: keys of %s share the scope %s and have no witness, "
                 "so an outsider who can read one of them can skew the others unnoticed; add a "
                 "\"witness\", or remove \"scope\" and take unions from an \"archive\"",
                 path, i, own->name.text, own->scope.text);
    }
    return EXIT_DONE;
}

int load_keyring(const struct policy *policy, const char *file, struct keyring *keyring)
{
    struct problem problem;

    *keyring = (struct keyring){0};
    if (file == NULL && policy->key_file == NULL)
        return fail(EXIT_USAGE, "the policy names no \"key_file\"; add one, or give -K FILE");
    if (check_key_option(file) != EXIT_DONE)
        return EXIT_USAGE;
    if (!keyring_open(keyring, policy, file, FROM_FILE_OR_PIPE, &problem))
        return report_problem(&problem);
    for (size_t i = 0; i < keyring->count; i++)
        warn_if_exposed(&keyring->masters[i]);
    return EXIT_DONE;
}
