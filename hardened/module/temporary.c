#include "hardened/module/temporary.h"

#include "hardened/module/name_set.h"

#include <string.h>

enum {
    WATCH_MILLISECONDS = 1000 /* or until the script ends, since no timer fires before that */
};

static struct name_set written;
static bool is_subscribed, is_watching;

static int on_event(struct context *context, int type, const char *event, struct string *key)
{
    (void)type;
    if (is_watching && strcmp(event, "del") == 0 && has_flag(context, CONTEXT_SCRIPT) &&
        name_set_has(&written, bytes_of(key)))
        api.Replicate(context, "UNLINK", "s", key);
    return SERVER_OK;
}

static void forget(struct context *context, void *unused)
{
    (void)context, (void)unused;
    memset(&written, 0, sizeof written);
    is_watching = false;
}

void temporary_watch(struct context *context, const struct string *key)
{
    if (!has_flag(context, CONTEXT_SCRIPT))
        return;
    /* Events slow every DEL and EXPIRE a little, so we ask for none until a script needs them. */
    if (!is_subscribed)
        api.SubscribeToKeyspaceEvents(context, EVENTS_GENERIC, on_event);
    if (!is_watching)
        api.CreateTimer(context, WATCH_MILLISECONDS, forget, NULL);
    is_subscribed = is_watching = true;
    name_set_add(&written, bytes_of(key));
}
