#include "cli/sketches/pair.h"

#include <string.h>

/* Lists both sides' members, of which the first `*split` are A's. Two words alone are never read
 * as a vs, so a sketch may have that name. */
static int name_sides(const struct union_reader *reader, enum pair_purpose purpose,
                      char *const *words, int count, member_array *members, size_t *split)
{
    const struct server_options *server = &reader->options->server;
    int before = 1;

    while (before < count - 1 && strcmp(words[before], "vs") != 0)
        before++;

    const bool parted = before < count - 1;
    const bool by_witness =
        !parted && purpose == PAIR_TO_COMPARE && reader->options->policy != NULL;
    if (!parted && !by_witness && count != 2)
        return fail(EXIT_USAGE,
                    "too %s arguments; name two sketches, A B, or two unions, A... vs B...",
                    count < 2 ? "few" : "many");

    int code = name_members(server, words, parted ? before : count, members);
    *split = parted || by_witness ? members->count : 1;
    if (code == EXIT_DONE && parted)
        code = name_members(server, words + before + 1, count - before - 1, members);
    if (code == EXIT_DONE && by_witness)
        code = append_witnesses(&reader->policy, members);
    return code;
}

static int plan_sides(const struct policy *policy, enum pair_purpose purpose, member_array *members,
                      size_t split)
{
    if (purpose == PAIR_TO_INTERSECT)
        return plan_union(policy, members->items, members->count);

    const int code = plan_union(policy, members->items, split);
    return code != EXIT_DONE ? code
                             : plan_union(policy, members->items + split, members->count - split);
}

int load_pair(const struct union_options *options, enum pair_purpose purpose, char *const *words,
              int count, struct sketch_pair *pair)
{
    const struct texts *scopes = &options->key.scopes;
    struct sketch_union *first = &pair->sides[0], *second = &pair->sides[1];
    struct union_reader reader = {options};
    member_array members = {0};
    size_t split = 0;
    int code = check_union_options(options);

    if (code == EXIT_DONE)
        code = union_reader_open(&reader);
    if (code == EXIT_DONE)
        code = name_sides(&reader, purpose, words, count, &members, &split);
    if (code == EXIT_DONE && options->policy != NULL)
        code = plan_sides(&reader.policy, purpose, &members, split);
    if (code == EXIT_DONE)
        code = read_union(&reader, members.items, split, scopes->items[0], first);
    if (code == EXIT_DONE)
        code = read_union(&reader, members.items + split, members.count - split,
                          scopes->items[scopes->count > 1], second);
    if (code == EXIT_DONE && purpose == PAIR_TO_INTERSECT)
        code = require_same_hash(first, second->label, second->key_id, second->mark);
    free_members(&members);
    union_reader_close(&reader);
    return code;
}

void pair_free(struct sketch_pair *pair)
{
    hlg_sketch_free(pair->sides[0].sketch);
    hlg_sketch_free(pair->sides[1].sketch);
}
