#include "hardened/module/sketch.h"

enum {
    FEW = 8 /* so many tokens need no allocation for their list */
};

bool add_may_write(struct add *add)
{
    if (add->reply == NULL && !add->has_failed) {
        add->reply = call_as_caller(add->context, (struct call){"PFADD", add->key});
        add->has_failed = add->reply == NULL;
    }
    return !add->has_failed;
}

static bool run(struct add *add, struct call call)
{
    if (call.key != add->key)
        return add_may_write(add) && call_quietly(add->context, call);
    add->reply = call_as_caller(add->context, call);
    add->has_failed = add->reply == NULL;
    return !add->has_failed;
}

/* Most adds to a large count raise no register, and then the server need not be called at all. */
static bool write_words(struct add *add, struct sketch *sketch, struct call call)
{
    struct birth birth;

    if (call.count == 0 && sketch->before.head.state != HEAD_ABSENT)
        return true;
    if (!head_is_new(sketch->before.head))
        return sketch->was_written = run(add, call);
    birth_begin(&birth, sketch->key, &sketch->before, sketch->feed.mark);
    sketch->was_written = run(add, call);
    birth_end(add->context, &birth, sketch->was_written);
    sketch->was_disturbed = birth.was_disturbed;
    return sketch->was_written;
}

static bool write_plain(struct add *add, struct sketch *sketch)
{
    size_t first = 0;

    while (first < add->count &&
           !stored_could_change(&sketch->before, bytes_of(add->elements[first])))
        first++;
    return write_words(add, sketch,
                       (struct call){sketch->key == add->key ? "PFADD" : CHECKED_PFADD, sketch->key,
                                     add->elements, first < add->count ? add->count : 0});
}

/* Replicas and the AOF get tokens under the checked spelling. If a tool replays that stream to a
 * server as an ordinary client, the tokens are then refused, and not keyed again. */
static bool write_tokens(struct add *add, struct sketch *sketch)
{
    struct string *few[FEW];
    struct call call = {CHECKED_PFADD, sketch->key,
                        add->count <= FEW ? few : new_names(add->context, add->count)};
    bool done = true;

    for (size_t i = 0; i < add->count && done; i++) {
        char text[TOKEN_MAX];
        const hlg_bytes token =
            feed_element(&sketch->feed, bytes_of(add->elements[i]), text, &sketch->unparsed);

        done = token.data != NULL;
        if (done && stored_could_change(&sketch->before, token))
            call.words[call.count++] = api.CreateString(NULL, token.data, token.size);
    }
    if (done)
        done = write_words(add, sketch, call);
    else if (sketch->key == add->key)
        add->has_failed = !refuse(add->context, REFUSED_ADDS, "out of memory");
    while (call.count > 0)
        api.FreeString(NULL, call.words[--call.count]);
    return done;
}

bool sketch_feed(struct add *add, struct sketch *sketch)
{
    sketch->was_written = sketch->was_disturbed = false;
    sketch->unparsed = 0;
    if (!(sketch->feed.kind == FEED_PLAIN ? write_plain(add, sketch) : write_tokens(add, sketch)))
        return false;
    return !stored_needs_renewal(&sketch->before, sketch->expire) ||
           (add_may_write(add) && call_expire(add->context, sketch->key, sketch->expire));
}
