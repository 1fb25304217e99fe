/*
 * The filter, which sends PFADD and unions to our commands by changing their names.
 *
 * A filter cannot tell a client's command from a primary's, and some servers filter one command
 * twice. So it makes no tokens: renaming a second time changes nothing, and the command that it
 * leads to knows who is calling. It adds no arguments either, since that corrupts the memory of
 * Lua scripts in servers before 7.0.8.
 */
#include "hardened/module/calls.h"
#include "hardened/module/commands.h"
#include "hardened/module/keys.h"
#include "hardened/module/name_set.h"

enum {
    USES_OF_A_NAME = 4096
};

static struct route {
    const char *text;
    enum native native;
    struct string *name;
    unsigned uses;
} to_add = {"hllguard.pfadd", NATIVE_PFADD},
  to_checked_add = {"hllguard." CHECKED_PFADD, NATIVE_PFADD},
  to_count = {"hllguard.pfcount", NATIVE_PFCOUNT}, to_merge = {"hllguard.pfmerge", NATIVE_PFMERGE};

static struct context *own_context;  /* a filter is given none */
static struct name_set destinations; /* of RENAME, COPY and PFMERGE from a key that may be marked */

static char lower(char letter)
{
    return (char)(letter | ('a' - 'A'));
}

/* `name` is in lower case. strncasecmp would depend on the server's locale. */
static bool spells(hlg_bytes word, const char *name)
{
    const char *letters = word.data;

    if (word.size != strlen(name))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (lower(letters[i]) != name[i])
            return false;
    return true;
}

static bool is_exactly(hlg_bytes word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.data, text, word.size) == 0;
}

static hlg_bytes word_of(struct pending *pending, int index)
{
    return bytes_of(api.CommandFilterArgGet(pending, index));
}

/* Tells whether one of those words is a key that is known to hold, or to take, a marked value. */
static bool may_be_marked(struct pending *pending, int first, int last)
{
    for (int i = first; i <= last; i++)
        if (is_covered(word_of(pending, i)) || name_set_has(&destinations, word_of(pending, i)))
            return true;
    return false;
}

/*
 * A marked value can be under any name, and a filter cannot safely read a key, so all keys go to
 * our command. Nor can a filter see the user. So while some user is locked out of our command, it
 * gets only the keys that may be marked, and that user's other keys keep working.
 *
 * Commands share one copy of a name, and hold it while they wait in a transaction. Redis 8.8 aborts
 * when a string has 2^23 references, so each copy serves only so many.
 */
static void redirect(struct pending *pending, struct route *route, int last_key)
{
    if (lockouts.of[route->native] && !may_be_marked(pending, 1, last_key))
        return;
    if (route->uses++ % USES_OF_A_NAME == 0) {
        if (route->name != NULL)
            api.FreeString(NULL, route->name);
        route->name = api.CreateString(NULL, route->text, strlen(route->text));
    }
    api.RetainString(NULL, route->name);
    api.CommandFilterArgReplace(pending, 0, route->name);
}

/* Every command that the server runs comes through here. */
static void filter(struct pending *pending)
{
    if (call_is_ours())
        return;

    const hlg_bytes name = word_of(pending, 0);
    const char initial = lower(*(const char *)name.data); /* an empty word has its NUL */
    if (script_watch.is_on)
        script_watch.is_deleting = spells(name, "del") || spells(name, "unlink") ||
                                   spells(name, "getdel") || spells(name, "expire") ||
                                   spells(name, "pexpire");
    if (initial != 'p' && initial != 'r' && initial != 'c' && initial != 'a')
        return;

    const int last = api.CommandFilterArgsCount(pending) - 1;
    if (last == 0)
        return;
    if (spells(name, "pfadd")) {
        redirect(pending, is_exactly(name, CHECKED_PFADD) ? &to_checked_add : &to_add, 1);
    } else if (spells(name, "pfcount")) {
        if (last > 1 && !is_exactly(name, CHECKED_PFCOUNT))
            redirect(pending, &to_count, last);
    } else if (spells(name, "pfmerge")) {
        if (may_be_marked(pending, 2, last))
            name_set_add(&destinations, word_of(pending, 1));
        if (!is_exactly(name, CHECKED_PFMERGE))
            redirect(pending, &to_merge, last);
    } else if (spells(name, "rename") || spells(name, "renamenx") || spells(name, "copy")) {
        if (last > 1 && may_be_marked(pending, 1, 1))
            name_set_add(&destinations, word_of(pending, 2));
    } else if (spells(name, "acl")) {
        const hlg_bytes action = word_of(pending, 1);

        if (spells(action, "setuser") || spells(action, "deluser") || spells(action, "load"))
            users_check_soon(own_context);
    }
}

void filter_start(struct context *context)
{
    own_context = api.GetDetachedThreadSafeContext(context);
    api.RegisterCommandFilter(context, filter, 0);
}

bool filter_saw_checked(const struct string *word)
{
    return is_exactly(bytes_of(word), to_checked_add.text);
}
