/*
 * ACL users whom the module would lock out. The server checks a command after the filter has
 * renamed it, so a user may be allowed PFADD and yet not HLLGUARD.PFADD.
 */
#include "hardened/module/commands.h"

#include <stdio.h>

#define PREFIX "hllguard."

struct lockouts lockouts;

static bool is_due;

/* We know no key that the user may use, so only a denial of the command itself counts. */
static bool may_run(struct context *context, hlg_bytes user, const char *command)
{
    static const char denial[] = "no permissions to run the";
    struct reply *reply =
        api.Call(context, "ACL", "cbcc", "DRYRUN", user.data, user.size, command, "key");
    size_t size = 0;
    const char *text = reply != NULL ? api.CallReplyStringPtr(reply, &size) : NULL;

    return text == NULL || memmem(text, size, denial, strlen(denial)) == NULL;
}

static void check_user(struct context *context, hlg_bytes user)
{
    static const char *const ours[NATIVES] = {PREFIX "pfadd", PREFIX "pfcount", PREFIX "pfmerge"};
    char rules[NATIVES * sizeof " +" PREFIX "pfcount"] = "";
    size_t size = 0;

    for (enum native i = 0; i < NATIVES; i++) {
        if (!may_run(context, user, ours[i]) && may_run(context, user, ours[i] + strlen(PREFIX))) {
            lockouts.of[i] = true;
            size += (size_t)snprintf(rules + size, sizeof rules - size, " +%s", ours[i]);
        }
    }
    if (size == 0)
        return;
    lockouts.users++;
    api.Log(context, "warning",
            "an ACL user is locked out of the policy's keys, and meanwhile other keys are not "
            "fully checked. Run: ACL SETUSER %.*s%s",
            (int)user.size, (const char *)user.data, rules);
}

/* A line of ACL LIST starts "user NAME on" or "user NAME off". A name has no spaces. */
static void check_line(struct context *context, struct reply *line)
{
    size_t size = 0;
    const char *text = api.CallReplyStringPtr(line, &size), *end = text + size;
    const char *name = text + strlen("user "), *space = memchr(name, ' ', (size_t)(end - name));

    if (space != NULL && end - space >= 3 && memcmp(space, " on", 3) == 0)
        check_user(context, (hlg_bytes){name, (size_t)(space - name)});
}

static void check_users(struct context *context, void *unused)
{
    (void)unused;
    is_due = false;
    lockouts = (struct lockouts){0};
    api.AutoMemory(context);

    struct reply *list = api.Call(context, "ACL", "c", "LIST");
    if (list == NULL || api.CallReplyType(list) != REPLY_ARRAY)
        api.Log(context, "warning", "ACL LIST failed, so users are not checked for lockouts");
    else
        for (size_t i = 0; i < api.CallReplyLength(list); i++)
            check_line(context, api.CallReplyArrayElement(list, i));
}

void users_check_soon(struct context *context)
{
    if (!is_due)
        api.CreateTimer(context, 0, check_users, NULL);
    is_due = true;
}
