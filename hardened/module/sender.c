/*
 * Who sent a command, and what follows if a script did.
 *
 * A script can turn replication off, write a temporary key and delete it. A module cannot see that
 * setting, so our write reaches the replicas and the script's deletion does not. We therefore
 * replicate the deletion too. Ours arrives before the script's own, if that is replicated after
 * all. So it is harmless only for a command that does nothing but delete, and not for one like
 * LMOVE.
 */
#include "hardened/module/commands.h"
#include "hardened/module/name_set.h"

struct script_watch script_watch;

static struct name_set scripted;
static bool is_subscribed;

static void replicate_deletion(struct context *context, struct string *key)
{
    if (script_watch.is_deleting && name_set_has(&scripted, bytes_of(key)) &&
        (api.GetContextFlags(context) & CONTEXT_SCRIPT) != 0)
        api.Replicate(context, "UNLINK", "s", key);
}

static int on_keyspace_event(struct context *context, int type, const char *event,
                             struct string *key)
{
    (void)type;
    if (strcmp(event, "del") == 0)
        replicate_deletion(context, key);
    return SERVER_OK;
}

static void on_key_event(struct context *context, struct server_event event, uint64_t cause,
                         const struct key_event *data)
{
    (void)event;
    if (cause != KEY_OVERWRITTEN)
        replicate_deletion(context, api.GetKeyNameFromModuleKey(data->key));
}

/* If any module takes generic keyspace events, Valkey 9.1.0 leaves a client in the other database
 * after its MOVE or COPY. */
static void subscribe(struct context *context)
{
    if (api.is_valkey)
        api.SubscribeToServerEvent(context, (struct server_event){EVENT_KEY, 1}, on_key_event);
    else
        api.SubscribeToKeyspaceEvents(context, EVENTS_GENERIC, on_keyspace_event);
}

static void stop_watching(struct context *context, void *unused)
{
    (void)context, (void)unused;
    memset(&scripted, 0, sizeof scripted);
    script_watch = (struct script_watch){0};
}

enum sender sender_of(struct context *context, const struct string *key)
{
    const int flags = api.GetContextFlags(context);

    if ((flags & CONTEXT_REPLICATED) != 0 || api.GetClientId(context) == AOF_CLIENT)
        return FROM_REPLAY;
    if ((flags & CONTEXT_SCRIPT) == 0)
        return FROM_CLIENT;
    /* Events slow every DEL and EXPIRE a little, so we ask for none until a script needs them. */
    if (!is_subscribed)
        subscribe(context);
    if (!script_watch.is_on) /* no timer fires before the script ends */
        api.CreateTimer(context, 100, stop_watching, NULL);
    is_subscribed = script_watch.is_on = true;
    name_set_add(&scripted, bytes_of(key));
    return FROM_SCRIPT;
}
