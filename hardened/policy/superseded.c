/* The earlier names, until their callers have moved. */
#include "common/util/hash_tag.h"
#include "hardened/policy/policy.h"

static bool copy_error(const struct problem *problem, char *error)
{
    snprintf(error, POLICY_ERROR_MAX, "%s", problem->text);
    return false;
}

bool policy_load(struct policy *policy, const char *path, char error[POLICY_ERROR_MAX])
{
    struct problem problem;

    return policy_read(policy, path, &problem) || copy_error(&problem, error);
}

bool policy_parse(struct policy *policy, const char *text, size_t size, const char *path,
                  char error[POLICY_ERROR_MAX])
{
    struct problem problem;

    return policy_from_text(policy, text, size, path, &problem) || copy_error(&problem, error);
}

bool policy_check_cluster(const struct policy *policy, char error[POLICY_ERROR_MAX])
{
    struct problem problem;

    return policy_suits_cluster(policy, &problem) || copy_error(&problem, error);
}

bool policy_same_tag(hlg_bytes first, hlg_bytes second)
{
    return same_hash_tag(first, second);
}
