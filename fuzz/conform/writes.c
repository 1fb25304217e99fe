/* What a server must leave behind after PFADD, PFMERGE and RESTORE. */
#include "common/util/random.h"
#include "common/util/table.h"
#include "fuzz/conform/session.h"

#include <stdio.h>
#include <string.h>

// clang-format off
#define TEXT(literal) {literal, sizeof(literal) - 1}
// clang-format on

/* Found by running Redis's hash backwards. A sparse value cannot hold a rank above 32. */
static const hlg_bytes first_register = TEXT("\x0a\x12\xbe\xc3\xb5\x5f\x68\x35");
static const hlg_bytes last_register = TEXT("\xb7\x14\x86\x76\x41\x18\xf9\xec");
static const struct {
    unsigned rank;
    hlg_bytes element;
} high_ranks[] = {{32, TEXT("\x5d\x61\x68\xbf\x3a\xfe\xc0\x0a")},
                  {33, TEXT("\x49\x9b\xde\x5f\x61\xa0\x9c\x55")},
                  {50, TEXT("\x66\xd7\x88\x66\x7b\xd9\x6a\x67")},
                  {51, TEXT("\x22\x95\xe7\x76\xdc\x15\xca\x3f")}};

/* Empty, sparse, nearly too large to be sparse, and dense. */
static const size_t sizes[] = {0, 1, 2, 30, 1200, 6000};

static void add_replies(struct session *session)
{
    static const hlg_bytes elements[] = {TEXT("p"), TEXT("q"), TEXT("p"), TEXT("r"), TEXT("r")};

    session_begin_case(session, "no elements");
    session_add(session, 'a', NULL, 0);
    session_add(session, 'a', NULL, 0);
    for (size_t i = 0; i < LENGTH(sizes) && session_begin_case(session, "a key of %zu", sizes[i]);
         i++) {
        if (sizes[i] > 0)
            session_add_random(session, 'a', sizes[i]);
        session_add(session, 'a', elements, 1);
        session_add(session, 'a', elements, 1);
        session_add(session, 'a', elements + 1, 2); /* only the first is new */
        session_add(session, 'a', elements, 5);     /* only one in the middle is */
        session_add(session, 'a', elements, 5);
        session_add(session, 'a', NULL, 0);
    }
}

/* Redis changes form near 1,660 elements, and OxiMem near 770. */
static void add_across_forms(struct session *session)
{
    session_begin_case(session, "one at a time");
    for (size_t i = 0; i < 2000 && session->judgement <= JUDGED_NOTED; i++) {
        snprintf(session->case_name, sizeof session->case_name, "element %zu of a key", i + 1);
        session_add_random(session, 'a', 1);
    }
    if (!session_begin_case(session, "5,000 at a time"))
        return;
    for (size_t i = 0; i < 10; i++)
        session_add_random(session, 'a', 5000);
    if (session->format != HLG_FORMAT_REDIS_DENSE && session->format != HLG_FORMAT_ASCII_DENSE)
        session_record(session, JUDGED_NOTED, "left a key of 50,000 elements sparse");
}

static void add_high_ranks(struct session *session)
{
    for (size_t i = 0; i < LENGTH(high_ranks) * LENGTH(sizes); i++) {
        const size_t size = sizes[i % LENGTH(sizes)], which = i / LENGTH(sizes);

        if (!session_begin_case(session, "rank %u in a key of %zu", high_ranks[which].rank, size))
            return;
        session_add_random(session, 'a', size);
        session_add(session, 'a', (hlg_bytes[]){first_register, last_register}, 2);
        session_add(session, 'a', &high_ranks[which].element, 1);
        session_add(session, 'a', &high_ranks[which].element, 1);
    }
}

static void add_empty(struct session *session)
{
    static const hlg_bytes elements[] = {TEXT("p"), TEXT(""), TEXT("q")};

    session_begin_case(session, "alone");
    session_add(session, 'a', elements + 1, 1);
    session_add(session, 'a', elements + 1, 1);
    if (session_begin_case(session, "between others"))
        session_add(session, 'a', elements, 3);
}

static void add_binary(struct session *session)
{
    /* A faulty server might truncate, trim, lower-case, decode or parse these. */
    static const hlg_bytes elements[] = {
        TEXT("\0"),  TEXT("a\0b"),     TEXT("\r\n"),      TEXT(" a "),
        TEXT("Aa"),  TEXT("\xff\xfe"), TEXT("e\xcc\x81"), TEXT("12"),
        TEXT("007"), TEXT("-0"),       TEXT("1e3"),       TEXT("-9223372036854775808")};
    static uint8_t bytes[100000];

    for (size_t i = 0;
         i < LENGTH(elements) && session_begin_case(session, "odd element %zu", i + 1); i++)
        session_add(session, 'a', &elements[i], 1);
    /* The hash has a branch for each size of its last word. High bytes catch sign extension. */
    random_fill(&session->random, bytes, sizeof bytes);
    for (size_t i = 0; i < 24; i++)
        bytes[i] |= 0x80;
    for (size_t size = 1; size <= 24 && session_begin_case(session, "%zu high bytes", size); size++)
        session_add(session, 'a', &(hlg_bytes){bytes, size}, 1);
    if (session_begin_case(session, "%zu bytes", sizeof bytes))
        session_add(session, 'a', &(hlg_bytes){bytes, sizeof bytes}, 1);
}

/* Steps through every pair of sizes, and fills the keys a and b. */
static bool next_pair(struct session *session, size_t *index)
{
    if (*index == LENGTH(sizes) * LENGTH(sizes))
        return false;

    const size_t first = sizes[*index / LENGTH(sizes)], second = sizes[*index % LENGTH(sizes)];
    ++*index;
    if (!session_begin_case(session, "keys of %zu and %zu", first, second))
        return false;
    session_add_random(session, 'a', first);
    session_add_random(session, 'b', second);
    return true;
}

static void merge_into_new(struct session *session)
{
    for (size_t i = 0; next_pair(session, &i);)
        session_merge(session, "cab");
    if (session_begin_case(session, "absent keys"))
        session_merge(session, "cab");
    if (session_begin_case(session, "no source"))
        session_merge(session, "c");
}

static void merge_into_existing(struct session *session)
{
    for (size_t i = 0; next_pair(session, &i);) {
        session_merge(session, "ab");
        session_merge(session, "bc");
        session_merge(session, "b");
    }
}

static void merge_repeatedly(struct session *session)
{
    for (size_t i = 0; next_pair(session, &i);) {
        session_merge(session, "cab");
        session_merge(session, "cab");
        session_add_random(session, 'c', 3);
        session_merge(session, "ccaa");
        session_merge(session, "aac");
    }
}

static void count_between_writes(struct session *session)
{
    for (size_t i = 0; next_pair(session, &i);) {
        session_count_union(session, "abc");
        session_add_random(session, 'a', 20);
        session_count_union(session, "ba");
    }
}

static void dump_and_restore(struct session *session)
{
    for (size_t i = 0; next_pair(session, &i);) {
        session_restore(session, 'a', 'c');
        session_add_random(session, 'c', 20);
        session_restore(session, 'c', 'b');
    }
}

/* Steps through the suite's valid values, or its invalid ones, and stores each in the key a. A
 * value that crashed the server has failed already. */
static bool next_value(struct session *session, size_t *index, bool valid, hlg_bytes *value)
{
    const struct suite *suite = &session->conformance->suite;

    while (*index < list_count(&suite->values)) {
        const size_t i = (*index)++;
        struct examination *examination = &session->conformance->examinations[i];
        const hlg_verdict verdict = examination->info.verdict;

        if (examination->judgement == JUDGED_CRASHES ||
            (valid ? verdict != HLG_VERDICT_VALID : verdict < HLG_VERDICT_INVALID))
            continue;
        if (!session_begin_case(session, "%s", suite_name(suite, i)))
            return false;
        session->examination = examination;
        *value = list_at(&suite->values, i);
        session_set(session, 'a', *value);
        return true;
    }
    return false;
}

static void add_to_valid(struct session *session)
{
    hlg_bytes value;

    for (size_t i = 0; next_value(session, &i, true, &value);) {
        session_add(session, 'a', &first_register, 1);
        session_add(session, 'a', &last_register, 1);
        session_add_random(session, 'a', 50);
    }
}

static void merge_valid(struct session *session)
{
    hlg_bytes value;

    for (size_t i = 0; next_value(session, &i, true, &value);) {
        session_add_random(session, 'b', 5);
        session_merge(session, "ca");
        session_merge(session, "ab");
    }
}

static bool holds(const redisReply *stored, hlg_bytes value)
{
    return stored->type == REDIS_REPLY_STRING && stored->len == value.size &&
           memcmp(stored->str, value.data, value.size) == 0;
}

/* `reply` should be an error, and the key a should still hold `value`. */
static void require_refusal(struct session *session, const redisReply *reply, hlg_bytes value)
{
    if (reply != NULL && reply->type != REDIS_REPLY_ERROR)
        session_record(session, JUDGED_FAILS, "did not fail");

    const redisReply *stored = session_get(session, 'a');
    if (stored != NULL && !holds(stored, value))
        session_record(session, JUDGED_FAILS, "failed, but changed the invalid value");
}

/* Redis's PFADD reads a value only as far as its element's register. So it always sees a fault in
 * the header or the length, and from the last register it sees that the runs end too soon. */
static bool add_must_see(hlg_reason reason, const hlg_bytes *element)
{
    return reason == HLG_REASON_MAGIC || reason == HLG_REASON_SHORT_HEADER ||
           reason == HLG_REASON_ENCODING || reason == HLG_REASON_LENGTH ||
           (reason == HLG_REASON_RUNS_SHORT && element == &last_register);
}

static void add_once_to_invalid(struct session *session, hlg_bytes value, const hlg_bytes *element)
{
    const redisReply *reply = session_try(session, "PFADD", "a", element, 1);
    hlg_value_info info = {0};

    if (!is_reply(reply, REDIS_REPLY_INTEGER) ||
        add_must_see(session->examination->info.reason, element)) {
        require_refusal(session, reply, value);
        return;
    }
    const redisReply *stored = session_get(session, 'a');
    if (is_reply(stored, REDIS_REPLY_STRING))
        hlg_value_inspect(stored->str, stored->len, &info);
    if (info.verdict >= HLG_VERDICT_INVALID)
        session_record(session, JUDGED_NOTED,
                       "did not read as far as the fault, and the value is still invalid");
    else
        session_record(session, JUDGED_FAILS, "did not fail, and hid the damage");
}

static void add_to_invalid(struct session *session)
{
    hlg_bytes value;

    for (size_t i = 0; next_value(session, &i, false, &value);) {
        add_once_to_invalid(session, value, &first_register);
        session_set(session, 'a', value);
        add_once_to_invalid(session, value, &last_register);
    }
}

static void merge_from_invalid(struct session *session)
{
    hlg_bytes value;

    for (size_t i = 0; next_value(session, &i, false, &value);) {
        session_add_random(session, 'b', 5);
        require_refusal(session, session_try(session, "PFMERGE", "cba", NULL, 0), value);
        session_verify(session, 'c');
        session_add_random(session, 'c', 5);
        require_refusal(session, session_try(session, "PFMERGE", "cba", NULL, 0), value);
        session_verify(session, 'c');
        session_verify(session, 'b');
    }
}

static void merge_into_invalid(struct session *session)
{
    hlg_bytes value;

    for (size_t i = 0; next_value(session, &i, false, &value);) {
        session_add_random(session, 'b', 5);
        require_refusal(session, session_try(session, "PFMERGE", "ab", NULL, 0), value);
        session_verify(session, 'b');
    }
}

/* Scripts match the names. A row's place seeds its random elements, so add new rows last. */
static const struct {
    const char *name;
    void (*run)(struct session *session);
} checks[] = {
    {"pfadd-reply", add_replies},
    {"pfadd-sparse-to-dense", add_across_forms},
    {"pfadd-high-rank", add_high_ranks},
    {"pfadd-empty-element", add_empty},
    {"pfadd-binary-element", add_binary},
    {"pfadd-on-valid", add_to_valid},
    {"pfadd-on-invalid", add_to_invalid},
    {"pfmerge-into-new", merge_into_new},
    {"pfmerge-into-existing", merge_into_existing},
    {"pfmerge-repeated", merge_repeatedly},
    {"pfmerge-on-valid", merge_valid},
    {"pfmerge-from-invalid", merge_from_invalid},
    {"pfmerge-into-invalid", merge_into_invalid},
    {"pfcount-union", count_between_writes},
    {"dump-restore", dump_and_restore},
};

const char *conform_check_name(int index)
{
    return index == 0                        ? CHECK_OF_VALUES
           : (size_t)index <= LENGTH(checks) ? checks[index - 1].name
                                             : NULL;
}

/* Each check gets a new server, so that what an earlier one damaged is not blamed on it. */
static bool run_check(struct session *session, size_t index)
{
    struct conformance *conformance = session->conformance;

    if (!restart_server(conformance, session->problem))
        return false;
    session->check = &conformance->writes.items[conformance->writes.count++];
    *session->check = (struct write_check){checks[index].name};
    session->random = random_fork(conformance->seed, index);
    session->judgement = JUDGED_PASSES;
    session->problem->cause = CAUSE_NONE;
    checks[index].run(session);
    conformance->failures += is_failure(session->check->judgement);
    return session->problem->cause == CAUSE_NONE;
}

bool check_writes(struct conformance *conformance, struct problem *problem)
{
    struct session session = {conformance, problem};
    bool asked = array_reserve(&conformance->writes, LENGTH(checks)) &&
                 hlg_sketch_new(&session.theirs, HLG_REDIS_PRECISION) == HLG_OK;

    for (size_t i = 0; asked && i < SESSION_KEY_COUNT; i++)
        asked = hlg_sketch_new(&session.ours[i], HLG_REDIS_PRECISION) == HLG_OK;
    asked = asked || no_memory(problem);
    for (size_t i = 0; asked && i < LENGTH(checks); i++)
        if (is_chosen(conformance, checks[i].name))
            asked = run_check(&session, i);
    for (size_t i = 0; i < SESSION_KEY_COUNT; i++)
        hlg_sketch_free(session.ours[i]);
    hlg_sketch_free(session.theirs);
    return asked;
}
