#include "hardened/module/users.h"

#include <stdio.h>
#include <string.h>

#define PREFIX "hllguard."

struct lockouts lockouts;

static bool is_due;

static bool may_run(struct user *user, const char *command)
{
    struct string *name = api.CreateString(NULL, command, strlen(command));
    const bool allowed = api.ACLCheckCommandPermissions(user, &name, 1) == SERVER_OK;

    api.FreeString(NULL, name);
    return allowed;
}

static void check_user(struct context *context, struct string *name)
{
    static const char *const ours[NATIVES] = {PREFIX "pfadd", PREFIX "pfcount", PREFIX "pfmerge"};
    struct user *user = api.GetModuleUserFromUserName(name);
    char rules[NATIVES * sizeof " +" PREFIX "pfcount"] = "";
    size_t size = 0;

    if (user == NULL)
        return;
    for (enum native i = 0; i < NATIVES; i++) {
        if (may_run(user, ours[i] + strlen(PREFIX)) && !may_run(user, ours[i])) {
            lockouts.of[i] = true;
            size += (size_t)snprintf(rules + size, sizeof rules - size, " +%s", ours[i]);
        }
    }
    api.FreeModuleUser(user);
    if (size == 0)
        return;
    lockouts.users++;
    api.Log(context, "warning",
            "an ACL user is locked out of the policy's keys, and meanwhile other keys are not "
            "fully checked. Run: ACL SETUSER %s%s",
            (const char *)bytes_of(name).data, rules);
}

/* A line of ACL LIST starts "user NAME on" or "user NAME off". A name has no spaces. */
static void check_line(struct context *context, struct reply *line)
{
    size_t size = 0;
    const char *text = api.CallReplyStringPtr(line, &size), *end = text + size;
    const char *name = text + strlen("user "), *space = memchr(name, ' ', (size_t)(end - name));

    if (space == NULL || end - space < 3 || memcmp(space, " on", 3) != 0)
        return;

    struct string *string = api.CreateString(NULL, name, (size_t)(space - name));
    check_user(context, string);
    api.FreeString(NULL, string);
}

static void check_users(struct context *context, void *unused)
{
    struct reply *list = api.Call(context, "ACL", "c", "LIST");

    (void)unused;
    is_due = false;
    lockouts = (struct lockouts){0};
    if (list == NULL) {
        api.Log(context, "warning", "ACL has been renamed, so users are not checked for lockouts");
        return;
    }
    if (api.CallReplyType(list) == REPLY_ARRAY)
        for (size_t i = 0; i < api.CallReplyLength(list); i++)
            check_line(context, api.CallReplyArrayElement(list, i));
    api.FreeCallReply(list);
}

void users_check_soon(struct context *context)
{
    if (!is_due)
        api.CreateTimer(context, 0, check_users, NULL);
    is_due = true;
}
