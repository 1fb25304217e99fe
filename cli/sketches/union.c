#include "cli/sketches/union.h"

#include "audit/compare.h"
#include "cli/options/policy.h"
#include "common/input/files.h"
#include "common/util/number.h"

#include <string.h>

#define SHORTFALL_CHANCE 1e-9 /* for each archive */

enum {
    IN_FLIGHT = 10 /* elements that a writer may have added to a key, and not yet to its archive */
};

int union_reader_open(struct union_reader *reader)
{
    const struct union_options *options = reader->options;

    if (options->server.uri == NULL && (options->policy != NULL || options->skip_missing))
        return fail(EXIT_USAGE, "--policy and --skip-missing are for a server's keys; add -u URI");

    int code = load_key(&options->key, 2, &reader->key);
    if (code == EXIT_DONE && options->policy != NULL)
        code = load_policy(options->policy, &reader->policy);
    if (code == EXIT_DONE && options->server.uri != NULL)
        code = parse_endpoint(&options->server, &reader->server.endpoint);
    return code;
}

void union_reader_close(struct union_reader *reader)
{
    pipeline_close(&reader->server.pipeline);
    free_terms(&reader->terms);
    policy_free(&reader->policy);
    hlg_key_free(reader->key);
}

int read_terms(struct union_reader *reader, struct term *terms, size_t count,
               const char *scope_name)
{
    int code = EXIT_DONE;

    for (struct term *term = terms; term < terms + count && code == EXIT_DONE; term++)
        code = term->is_file ? read_file_term(term, reader->key, scope_name)
                             : read_key_term(&reader->server, term);
    return code;
}

/* A search for a common mark. */
struct search {
    struct union_reader *reader;
    struct term *terms;
    struct member *members;
    size_t count, clash[2];
    unsigned mark;
    bool found;
};

static void try_marks(struct search *search)
{
    size_t clash[2];
    unsigned mark;

    for (size_t i = 0; i < search->count; i++)
        search->members[i] = term_member(&search->reader->policy, &search->terms[i]);
    search->found = union_mark(search->members, search->count, &mark, clash);
    search->mark = mark;
    memcpy(search->clash, clash, sizeof clash);
}

/* With a policy, only keys that can have bridges are asked for theirs, so a user needs no more. */
static bool could_have_bridge(const struct policy *policy, const struct term *term)
{
    const struct policy_match match = term_match(policy, term);

    return !term->is_file && term->value.count > 0 && term->bridge.count == 0 &&
           (policy->count == 0 || (policy->version > 1 && match.kind <= POLICY_ARCHIVE &&
                                   match.counter->roles[match.kind].has_scope));
}

static int try_with_bridges(struct search *search)
{
    int code = EXIT_DONE;

    try_marks(search);
    for (size_t i = 0; i < search->count && !search->found && code == EXIT_DONE; i++)
        if (could_have_bridge(&search->reader->policy, &search->terms[i]))
            code = read_bridge(&search->reader->server, &search->terms[i]);
    try_marks(search);
    return code;
}

/* Returns 0 for a value that is absent or has no count. */
static uint64_t count_of(const struct term *term)
{
    uint64_t count;

    return hlg_value_count(term->value.items, term->value.count, &count) == HLG_OK ? count : 0;
}

static int refuse_loss(const struct term *lost, const struct term *kept)
{
    return fail(EXIT_INCOMPLETE,
                "%s is missing, although %s exists; it has expired, or was never written",
                lost->name.items, kept->name.items);
}

/* An archive that began after its key lacks the earlier elements. Counts only grow, and the key was
 * read first. */
static int require_whole(const struct term *archive, const struct term *key)
{
    const uint64_t count = count_of(archive), key_count = count_of(key);

    if (archive->value.count == 0 && key_count > 0)
        return refuse_loss(archive, key);
    if (key_count <= count + IN_FLIGHT ||
        chance_of_gap(count + IN_FLIGHT, key_count, HLG_REDIS_PRECISION) > SHORTFALL_CHANCE)
        return EXIT_DONE;
    return fail(EXIT_INCOMPLETE,
                "%s counts %s, but its archive %s only %s. If the archive began later, hllguard "
                "add --policy fills it from a log. If the key is too high, name the archives "
                "in place of the keys",
                key->name.items, grouped(key_count).text, archive->name.items, grouped(count).text);
}

/* An archive that holds other keys' elements too cannot stand in for one of them. */
static bool has_own_archive(const struct policy_match *match)
{
    return match->kind == POLICY_COUNTER &&
           match->counter->roles[POLICY_ARCHIVE].name.text != NULL &&
           match->counter->roles[POLICY_ARCHIVE].name.uses == match->known;
}

static int take_archive(struct union_reader *reader, struct term *term, bool *taken)
{
    const struct policy_match match = term_match(&reader->policy, term);
    struct term archive = {0};

    if (!has_own_archive(&match))
        return EXIT_DONE;

    int code = name_companion(&match, POLICY_ARCHIVE, &archive);
    if (code == EXIT_DONE)
        code = read_key_term(&reader->server, &archive);
    if (code == EXIT_DONE)
        code = require_whole(&archive, term);
    term_free(term);
    *term = archive;
    *taken = true;
    return code;
}

/* A key that has expired may live on in its archive, and its mark can no longer say so. */
static bool lacks_an_archived_key(const struct search *search)
{
    for (size_t i = 0; i < search->count && search->count > 1; i++) {
        const struct policy_match match = term_match(&search->reader->policy, &search->terms[i]);

        if (search->terms[i].value.count == 0 && has_own_archive(&match) &&
            !match.counter->shares_scope)
            return true;
    }
    return false;
}

/* Keys from before a switch-on are plain and have no whole archive, but later archives have plain
 * bridges. So plain keys are the last to give way. */
static int try_with_archives(struct search *search)
{
    bool taken = false;
    int code = EXIT_DONE;

    search->found = false;
    for (int round = 0; round < 2 && !search->found && code == EXIT_DONE; round++) {
        for (size_t i = 0; i < search->count && code == EXIT_DONE; i++)
            if (round > 0 || !search->members[i].filled || search->members[i].mark != MARK_NONE)
                code = take_archive(search->reader, &search->terms[i], &taken);
        if (code == EXIT_DONE)
            code = try_with_bridges(search);
    }
    if (code == EXIT_DONE && search->found && taken)
        note("the keys hash differently, so their archives are read; keep the result from "
             "outsiders");
    return code;
}

static const char *describe_mark(unsigned mark, char text[32])
{
    if (STORED_MARK(mark) == MARK_NONE)
        return "no mark";
    snprintf(text, 32, "the mark " MARK_FORMAT, mark);
    return text;
}

static const char *cure_for_clash(const struct search *search)
{
    const struct policy *policy = &search->reader->policy;
    const struct term *first = &search->terms[search->clash[0]];
    const struct policy_match match = term_match(policy, first);
    const unsigned marks[] = {search->members[search->clash[0]].mark,
                              search->members[search->clash[1]].mark};

    if (first->is_file && search->terms[search->clash[1]].is_file)
        return "so their union would count people twice. Count both under one key and scope";
    if (policy->version == 1 &&
        (STORED_MARK(marks[0]) == MARK_NONE) != (STORED_MARK(marks[1]) == MARK_NONE))
        return "so their union could count people twice. If the unmarked one holds tokens, "
               "hllguard adopt marks it";
    if (match.kind == POLICY_WITNESS)
        return "so their union would count people twice. Witnesses have no bridges: check the keys "
               "of each scope and master key apart";
    if (match.kind == POLICY_COUNTER && match.counter->roles[POLICY_ARCHIVE].name.text != NULL)
        return "so their union would count people twice. Their archives hold other keys' elements "
               "too; if that is what you want, name the archives";
    return policy->count > 0 ? UNION_CURE : UNION_CURE ". If they have a policy, add --policy";
}

int find_common_mark(struct union_reader *reader, struct term *terms, size_t count, unsigned *mark)
{
    struct search search = {reader, terms, calloc(count, sizeof *search.members), count};
    int code = search.members != NULL ? try_with_bridges(&search) : out_of_memory();
    char texts[2][32];

    if (code == EXIT_DONE && (!search.found || lacks_an_archived_key(&search)) &&
        reader->policy.count > 0)
        code = try_with_archives(&search);
    if (code == EXIT_DONE && !search.found)
        code = fail(EXIT_USAGE, "%s (%s) and %s (%s) have different scopes or master keys, %s",
                    terms[search.clash[0]].name.items,
                    describe_mark(search.members[search.clash[0]].mark, texts[0]),
                    terms[search.clash[1]].name.items,
                    describe_mark(search.members[search.clash[1]].mark, texts[1]),
                    cure_for_clash(&search));
    *mark = search.mark;
    free(search.members);
    return code;
}

/* A day on which nobody came has no key. But then it has no companion either. */
static int excuse_absence(struct union_reader *reader, const struct term *term)
{
    const struct policy_match match = term_match(&reader->policy, term);
    struct term partner = {0};
    int code = name_companion(
        &match, policy_own_role(&match) == POLICY_COUNTER ? POLICY_WITNESS : POLICY_COUNTER,
        &partner);

    if (code == EXIT_DONE && partner.name.count > 0)
        code = read_key_term(&reader->server, &partner);
    if (code == EXIT_DONE && count_of(&partner) > 0)
        code = refuse_loss(term, &partner);
    else if (code == EXIT_DONE && !reader->options->skip_missing)
        code = fail(EXIT_INCOMPLETE, "%s: " NO_SUCH_KEY ". --skip-missing takes it as empty",
                    term->name.items);
    term_free(&partner);
    return code;
}

static int fold_in(const struct policy *policy, const struct term *term, unsigned mark,
                   struct sketch_union *result)
{
    const bool bridged = member_part(term_member(policy, term), mark) == PART_BRIDGE;
    const byte_array *value = bridged ? &term->bridge : &term->value;
    const hlg_status status = hlg_sketch_merge_value(result->sketch, value->items, value->count);

    if (result->label[0] == '\0' || term->info.verdict > result->info.verdict)
        result->info = term->info;
    if (result->label[0] == '\0')
        snprintf(result->label, sizeof result->label, "%.280s",
                 term->is_file ? input_name(term->name.items) : term->name.items);
    if (term->key_id[0] != '\0')
        memcpy(result->key_id, term->key_id, sizeof result->key_id);
    return status == HLG_OK ? EXIT_DONE
                            : fail(EXIT_USAGE, "%s: %s", term->name.items, hlg_status_text(status));
}

int unite(struct union_reader *reader, const struct term *terms, size_t count, unsigned mark,
          struct sketch_union *result)
{
    int code = hlg_sketch_new(&result->sketch, HLG_REDIS_PRECISION) == HLG_OK ? EXIT_DONE
                                                                              : out_of_memory();
    size_t present = 0;

    result->mark = STORED_MARK(mark);
    for (const struct term *term = terms; term < terms + count && code == EXIT_DONE; term++) {
        present += term->value.count > 0;
        code = term->value.count > 0 ? fold_in(&reader->policy, term, mark, result)
                                     : excuse_absence(reader, term);
    }
    if (code != EXIT_DONE)
        return code;
    if (present == 0)
        return fail(EXIT_INCOMPLETE, "%s%s: " NO_SUCH_KEY, terms->name.items,
                    count > 1 ? ", and all the others" : "");

    const size_t used = strlen(result->label);
    if (present > 1)
        snprintf(result->label + used, sizeof result->label - used, " and %zu more", present - 1);
    if (present < count)
        note("%s: skipped %zu of the %zu keys, which do not exist", result->label, count - present,
             count);
    return EXIT_DONE;
}
