/* What to do about an evaluation: the fix for this counter and shape, or the run that would decide.
 */
#include "attack/models/products/table.h"
#include "hardened/sql/sql.h"
#include "reports/evaluation.h"

const char *untestable_advice(const struct experiment *experiment)
{
    const unsigned beyond = beyond_our_attacks(experiment);

    if (beyond & CAN_TWIN)
        return "Our attacks on a twin all pick what they send. If the outsider can keep some "
               "identifiers and drop others, add choose to --outsider; if not, leave out twin.";
    if (beyond & CAN_RESPELL)
        return "We know other spellings only of UUIDs and addresses. Have your application count "
               "one spelling of each identifier, and then leave respell out of --outsider.";
    return NULL;
}

void write_rerun(struct page *page, const struct evaluation_report *report)
{
    const char *untestable = untestable_advice(report->evaluation->experiment);

    if (untestable != NULL)
        page_paragraph(page, "%s", untestable);
    if (report->deciding_command != NULL) {
        page_paragraph(page, "This run left %s undecided. To decide it, run:",
                       report->advice.for_alarm ? "a question about your alarm" : "a defence");
        page_command(page, report->deciding_command);
        page_break(page);
    }
}

static void write_policy(struct page *page, hlg_canon canon)
{
    struct sentence policy = {""};

    page_paragraph(page, "Key the hash; the application does not change. In /etc/redis, make a key "
                         "and save this as policy.json, with your own keys' pattern. Let the "
                         "server's user read both:");
    page_command(page, "hllguard keygen -o master.key");
    extend(&policy, "{\"hllguard_policy\": 2, \"key_file\": \"master.key\", \"counters\": "
                    "[{\"keys\": \"visitors:<day>\"");
    if (canon != HLG_CANON_NONE)
        extend(&policy, ", \"canon\": \"%s\"", hlg_canon_name(canon));
    extend(&policy, "}]}");
    page_command(page, policy.text);
    page_break(page);
    page_paragraph(page, "Then add one line to redis.conf, and restart. This is the module's path "
                         "in the Debian package; make install puts it under /usr/local.");
    page_command(page, "loadmodule /usr/lib/hllguard/hllguard-module.so /etc/redis/policy.json");
    page_break(page);
    page_paragraph(
        page,
        "If you merge keys, or count several at once, let hllguard policy --draft "
        "write the policy. "
        "On a managed server or before Redis 7, use it with hllguard's Python or Node package.");
}

static void write_query(struct page *page, const struct model *model, int dialect, hlg_canon canon)
{
    struct sentence query = {""};
    FILE *out = fmemopen(query.text, sizeof query.text, "w");

    page->out_of_memory |= out == NULL;
    if (out == NULL)
        return;
    fprintf(out, "select %s as visitors from (select ", product_call(model).text);
    write_token_sql(out, dialect, NULL, "id");
    fputs(" as token from visits) as tokens;", out);
    fclose(out);
    page_paragraph(page, "Hash each identifier under a one-time key, which the query draws. With "
                         "your own table and column in place of visits and id:");
    if (dialect_prerequisite(dialect) != NULL) {
        struct sentence first = {""};

        extend(&first, "%s;", dialect_prerequisite(dialect));
        page_command(page, first.text);
    }
    page_command(page, query.text);
    page_break(page);
    page_paragraph(
        page, "%sTo store or merge sketches, use a lasting key: see hllguard token --help.",
        canon != HLG_CANON_NONE ? "The column must have one spelling of each identity. " : "");
}

static void write_tokens(struct page *page, const struct experiment *experiment, hlg_canon canon)
{
    struct cursor cursor = {.shape = experiment->plan.shape};
    /* An address or a UUID needs no quoting; the identifiers of other shapes may. */
    const hlg_bytes sample =
        canon != HLG_CANON_NONE ? cursor_at(&cursor, 0) : (hlg_bytes){"id-1", 4};
    struct sentence command = {""};

    page_paragraph(page, "Count a keyed token in place of each identifier, under a scope that "
                         "names the counter and the period:");
    page_command(page, "hllguard keygen -o master.key");
    extend(&command, "echo %.*s | hllguard token -K master.key --scope visitors:$(date +%%F)",
           (int)sample.size, (const char *)sample.data);
    if (canon != HLG_CANON_NONE)
        extend(&command, " --canon %s", hlg_canon_name(canon));
    page_command(page, command.text);
    page_break(page);
    if (experiment->counter != NULL)
        page_paragraph(page,
                       "hllguard's C library and its Python and Node packages make the same "
                       "tokens. To check the fix, have "
                       "your command use the name after `new` as the scope, and run this again.");
    else if (experiment->plan.model->traits != NULL)
        page_paragraph(page, "Store the tokens as text, and count them with %s.",
                       product_call(experiment->plan.model).text);
}

static void write_fix(struct page *page, const struct evaluation *evaluation, hlg_canon canon)
{
    const struct model *model = evaluation->experiment->plan.model;
    const int dialect = model->traits != NULL ? dialect_named(model->traits->dialect) : -1;
    const enum verdict keyed = defence_verdict(evaluation, DEFENCE_KEYED_SCOPED);

    if (model == &redis_model)
        write_policy(page, canon);
    else if (dialect >= 0)
        write_query(page, model, dialect, canon);
    else
        write_tokens(page, evaluation->experiment, canon);
    if (canon == HLG_CANON_IP64)
        page_paragraph(
            page,
            "Whoever has one IPv6 address has its whole /64, so count each /64 as one visitor. "
            "Honest users who share a /64 then count as one; the figures here count addresses.");
    if (keyed == VERDICT_HOLDS || keyed == VERDICT_BROKEN)
        page_paragraph(
            page, "With the fix (keyed-scoped), %s %s. A key leaves the honest error, which is %s.",
            keyed == VERDICT_HOLDS ? "no attack worked: no final count was off by more than"
                                   : "the count still left its normal range, and was off by",
            percent(worst_error(evaluation, DEFENCE_KEYED_SCOPED), 1).text,
            percent(evaluation->honest_error, 1).text);
    if (model->traits != NULL && model_for_text(model)->uses_murmur3)
        page_paragraph(page, "A secret seed is no substitute: MurmurHash3 has strings that collide "
                             "under every seed.");
}

static const char *why_undecided(const struct evaluation *evaluation)
{
    const struct observation *seen = &evaluation->seen;

    if (seen->exact)
        return "Nothing that we sent bent it, but many sketches are exact at first. If yours is a "
               "plain set, nothing needs to change.";
    if (seen->noisy || seen->rounded)
        return "Rounding and noise slow an outsider down, but do not show that the hash is secret. "
               "Have your command print the count as the sketch gives it.";
    return "No attack worked, but the run did not show that each counter has a hash of its own.";
}

/* A black box whose counters share a hash, and that was not bent far enough. */
static void write_shared_hash(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;

    page_paragraph(
        page,
        "Its counters share a hash, so an outsider can choose identifiers that move the "
        "count. Our best, from a pool of %s, did not take all %d new counters beyond %s. "
        "That does not clear it: we see only counts, and an outsider who knows the hash "
        "or reads the registers can do more.",
        grouped(evaluation->seen.pool).text, BLACK_BOX_TRIALS,
        evaluation->experiment->tolerance > 0 ? "your tolerance" : "their honest error");
    if (report->deciding_command == NULL) {
        page_paragraph(page, "A larger pool is unlikely to change this. If --product or --sketch "
                             "has a model of your counter, that tests the stronger outsider.");
    } else {
        page_paragraph(page, "A larger pool finds better identifiers, and takes longer. It may "
                             "break this counter, and cannot clear it:");
        page_command(page, report->deciding_command);
        page_break(page);
    }
    write_fix(page, evaluation, report->advice.canon);
}

void write_advice(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;
    const enum remedy remedy = report->advice.remedy;
    const bool bent = defence_verdict(evaluation, leading_defence(evaluation)) >= VERDICT_DETECTED;
    const struct observation *seen = &evaluation->seen;

    page_heading(page, "What to do");
    if (remedy == REMEDY_UNKNOWN && seen->sharing >= SHARING_SOME && !seen->noisy &&
        !seen->rounded) {
        write_shared_hash(page, report);
        return;
    }
    if (remedy == REMEDY_UNKNOWN)
        page_paragraph(page, "%s", why_undecided(evaluation));
    if (!bent)
        write_rerun(page, report);
    if (remedy == REMEDY_NONE)
        page_paragraph(
            page,
            "Nothing needs to change, so long as the outsider can do no more than we assumed.%s",
            seen->sharing == SHARING_NAME
                ? " A name that is used again gets the same hash, so put the period in each "
                  "counter's name."
                : "");
    else if (remedy == REMEDY_ESTIMATOR)
        page_paragraph(
            page, "Change the estimator first: no key mends a count that is wrong with no attack.");
    else if (remedy == REMEDY_CANONICAL)
        page_paragraph(page,
                       "Count one spelling of each identifier. A keyed token of its canonical form "
                       "does that, and protects you if the outsider can do more than we assumed.");
    if (remedy == REMEDY_KEY || remedy == REMEDY_CANONICAL)
        write_fix(page, evaluation, report->advice.canon);
}
