#include "cli/sketches/pair.h"

#include <string.h>

static int append_witnesses(struct union_reader *reader)
{
    term_array *terms = &reader->terms;
    const size_t count = terms->count;
    int code = array_reserve(terms, count) ? EXIT_DONE : out_of_memory();

    for (size_t i = 0; i < count && code == EXIT_DONE; i++) {
        const struct policy_match match = term_match(&reader->policy, &terms->items[i]);
        struct term *witness = &terms->items[terms->count++];

        *witness = (struct term){0};
        code = name_companion(&match, POLICY_WITNESS, witness);
        if (code == EXIT_DONE && (match.kind != POLICY_COUNTER || witness->name.count == 0))
            code = fail(EXIT_USAGE,
                        "the policy gives %s no witness; to compare sketches with each other, put "
                        "vs between the two sides",
                        terms->items[i].name.items);
    }
    return code;
}

/* Names both sides' terms, of which the first `*split` are A's. Two words alone are never read as
 * a vs, so a sketch may have that name. */
static int name_sides(struct union_reader *reader, enum pair_purpose purpose, char *const *words,
                      int count, size_t *split, struct sketch_pair *pair)
{
    const struct server_options *server = &reader->options->server;
    int before = 1;

    while (before < count - 1 && strcmp(words[before], "vs") != 0)
        before++;

    const bool has_vs = before < count - 1;
    const bool by_witness =
        !has_vs && purpose == PAIR_TO_COMPARE && reader->options->policy != NULL;
    if (!has_vs && !by_witness && count != 2)
        return fail(EXIT_USAGE,
                    "too %s arguments; name two sketches, A B, or two unions, A... vs B...",
                    count < 2 ? "few" : "many");

    int code = name_terms(server, words, has_vs ? before : count, &reader->terms);
    *split = has_vs || by_witness ? reader->terms.count : 1;
    pair->by_witness = by_witness;
    if (code == EXIT_DONE && has_vs)
        code = name_terms(server, words + before + 1, count - before - 1, &reader->terms);
    if (code == EXIT_DONE && by_witness)
        code = append_witnesses(reader);
    return code;
}

static int read_sides(struct union_reader *reader, enum pair_purpose purpose, size_t split,
                      struct sketch_pair *pair)
{
    const struct texts *scopes = &reader->options->key.scopes;
    struct term *terms[] = {reader->terms.items, reader->terms.items + split};
    const size_t counts[] = {split, reader->terms.count - split};
    unsigned mark = MARK_NONE;
    int code = EXIT_DONE;

    for (size_t side = 0; side < 2 && code == EXIT_DONE; side++)
        code = read_terms(reader, terms[side], counts[side],
                          scopes->items[scopes->count > 1 ? side : 0]);
    if (code == EXIT_DONE && purpose == PAIR_TO_INTERSECT)
        code = find_common_mark(reader, terms[0], reader->terms.count, &mark);
    for (size_t side = 0; side < 2 && code == EXIT_DONE; side++) {
        if (purpose == PAIR_TO_COMPARE)
            code = find_common_mark(reader, terms[side], counts[side], &mark);
        if (code == EXIT_DONE)
            code = unite(reader, terms[side], counts[side], mark, &pair->sides[side]);
    }
    return code;
}

int load_pair(const struct union_options *options, enum pair_purpose purpose, char *const *words,
              int count, struct sketch_pair *pair)
{
    struct union_reader reader = {options};
    size_t split = 0;
    int code = union_reader_open(&reader);

    if (code == EXIT_DONE)
        code = name_sides(&reader, purpose, words, count, &split, pair);
    if (code == EXIT_DONE)
        code = read_sides(&reader, purpose, split, pair);
    union_reader_close(&reader);
    return code;
}

void pair_free(struct sketch_pair *pair)
{
    hlg_sketch_free(pair->sides[0].sketch);
    hlg_sketch_free(pair->sides[1].sketch);
}
