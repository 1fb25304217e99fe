#include "common/input/doubts.h"

#include "common/input/addresses.h"
#include "common/util/number.h"
#include "common/util/table.h"

#include <ctype.h>
#include <inttypes.h>

/* A doubt is about the whole file if more than one row in this many votes for it. A few lists or
 * rounded numbers already bend a count, whereas a few identifiers with commas are harmless. */
static const unsigned one_row_in[DOUBTS] = {
    [DOUBT_AMBIGUOUS] = 20, [DOUBT_FORWARDED] = 20, [DOUBT_WHOLE_ROW] = 2, [DOUBT_SEPARATOR] = 2,
    [DOUBT_ROUNDED] = 20,   [DOUBT_CANON] = 2,      [DOUBT_UNPARSED] = 2};

void cast_vote(struct doubts *doubts, enum doubt doubt, uint64_t line, hlg_bytes text,
               const char *detail)
{
    struct votes *votes = &doubts->votes[doubt];

    text.size = (size_t)smaller(text.size, sizeof votes->text - 1);
    if (votes->count++ > 0) {
        votes->differ = votes->differ || !is_text(text, votes->text);
        return;
    }
    votes->line = line;
    snprintf(votes->text, sizeof votes->text, "%.*s", QUOTED(text));
    snprintf(votes->detail, sizeof votes->detail, "%s", detail != NULL ? detail : "");
}

void merge_doubts(struct doubts *into, const struct doubts *from)
{
    into->rows += from->rows;
    for (size_t i = 0; i < DOUBTS; i++) {
        const struct votes ours = into->votes[i], *theirs = &from->votes[i];

        if (theirs->count > 0 && (ours.count == 0 || theirs->line < ours.line))
            into->votes[i] = *theirs;
        into->votes[i].count = ours.count + theirs->count;
        into->votes[i].differ =
            ours.differ || theirs->differ ||
            (ours.count > 0 && theirs->count > 0 && strcmp(ours.text, theirs->text) != 0);
    }
}

const char *separator_in(hlg_bytes text, const char *separators)
{
    for (const char *at = text.data, *end = end_of(text); at < end; at++)
        if (*at != '\0' && strchr(separators, *at) != NULL &&
            (*at == '\t' || at + 1 == end || at[1] != ' '))
            return *at == '\t' ? "tab" : *at == ';' ? "';'" : *at == ',' ? "','" : "'|'";
    return NULL;
}

/* The dashes that a database client puts under a header are among these. */
static bool is_null_mark(hlg_bytes element)
{
    static const char *const marks[] = {"\\N", "NULL",  "null",  "(null)",   "None", "nil",
                                        "NA",  "N/A",   "n/a",   "#N/A",     "<NA>", "NaN",
                                        "nan", "(nil)", "<nil>", "undefined"};
    const char *at = element.data, *end = end_of(element);

    while (at < end &&
           (*at == ' ' || *at == '-' || (*at == ':' && at[at + 1 < end ? 1 : 0] == '-')))
        at++;
    if (at == end)
        return true;
    for (size_t i = 0;
         i < LENGTH(marks) && element.size <= strlen("undefined") && !isdigit((uint8_t)*at); i++)
        if (*at == *marks[i] && is_text(element, marks[i]))
            return true;
    return false;
}

/* Such as 1.23457E+17, or 1,23457E+17. */
static bool is_rounded(hlg_bytes element)
{
    const uint8_t *text = element.data, *end = text + element.size;

    return element.size >= 5 && element.size <= 24 && end[-3] == '+' && tolower(end[-4]) == 'e' &&
           isdigit(end[-2]) && isdigit(end[-1]) && isdigit(text[0]) &&
           (element.size == 5 || text[1] == '.' || text[1] == ',');
}

static bool parses(hlg_canon canon, hlg_bytes element)
{
    uint8_t form[256];
    size_t size;

    return canon == HLG_CANON_NONE || canon == HLG_CANON_FOLD ||
           hlg_canonical(canon, element.data, element.size, form, sizeof form, &size) == HLG_OK;
}

void examine_element(struct doubts *doubts, const struct input *input, hlg_bytes element,
                     uint64_t line)
{
    const struct input_format *format = input->format;

    if (is_null_mark(element)) {
        cast_vote(doubts, DOUBT_NULL, line, element, NULL);
    } else if (is_rounded(element)) {
        cast_vote(doubts, DOUBT_ROUNDED, line, element, NULL);
    } else if (is_address_list(element)) {
        cast_vote(doubts, DOUBT_FORWARDED, line, element, NULL);
    } else if (line <= BATCH_MAX) {
        const char *log = log_option_for(element);

        if (log != NULL || (format->column == NULL && separator_in(element, ",;\t") != NULL))
            cast_vote(doubts, DOUBT_WHOLE_ROW, line, element, log);
        else if (!format->skip_invalid && !parses(input->canon, element))
            cast_vote(doubts, DOUBT_CANON, line, element, hlg_canon_name(input->canon));
    }
}

/* Says what the first vote's text is, and the cure. */
static void describe(const struct votes *votes, enum doubt doubt, const struct input_format *format,
                     char out[CAUSE_SIZE])
{
    const char *detail = votes->detail;

    if (doubt == DOUBT_AMBIGUOUS)
        snprintf(out, CAUSE_SIZE, "cannot be read: %s", detail);
    else if (doubt == DOUBT_FORWARDED)
        snprintf(out, CAUSE_SIZE,
                 "is a list of addresses. Say which one counts, with --forwarded "
                 "first, last or N%s",
                 format->column == NULL ? "; or name a table's column with --column" : "");
    else if (doubt == DOUBT_WHOLE_ROW && format->column == NULL)
        snprintf(out, CAUSE_SIZE,
                 "is a whole row of a table or a log. Name the identifier's field "
                 "with --column%s%s",
                 *detail ? "; for a log, add " : "", detail);
    else if (doubt == DOUBT_WHOLE_ROW && format->log != NULL && strcmp(format->log, "json") == 0)
        snprintf(out, CAUSE_SIZE,
                 "is a whole line of a log. Unwrap that log with jq -r .%s, and "
                 "read the output with %s",
                 format->column, detail);
    else if (doubt == DOUBT_WHOLE_ROW)
        snprintf(out, CAUSE_SIZE,
                 "is a whole line of a log. Read such lines, on their own, with %s", detail);
    else if (doubt == DOUBT_SEPARATOR)
        snprintf(out, CAUSE_SIZE,
                 "may be several cells. If so, give --separator %s; if not, name "
                 "the separator in use with --separator",
                 detail);
    else if (doubt == DOUBT_ROUNDED)
        snprintf(out, CAUSE_SIZE,
                 "looks like an identifier that a spreadsheet has rounded, so "
                 "that several count as one. Export the column again, as text");
    else if (doubt == DOUBT_NULL)
        snprintf(out, CAUSE_SIZE,
                 "is counted as an identifier. If it means \"no value\", use "
                 "--missing '%s'",
                 votes->text);
    else
        snprintf(out, CAUSE_SIZE,
                 "does not parse under the canonical form %s. Check the form and "
                 "--column, or leave such rows out with --skip-invalid",
                 detail);
}

bool judge_doubts(const struct doubts *doubts, const struct input_format *format,
                  const char *source, struct problem *problem)
{
    for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
        const struct votes *votes = &doubts->votes[doubt];
        const bool is_overridden =
            doubt == DOUBT_AMBIGUOUS ? format->skip_invalid : format->verbatim;
        char text[CAUSE_SIZE];

        /* One identifier, however often it is repeated, must be in most rows. */
        if (is_overridden || votes->count < 2 ||
            votes->count * (votes->differ ? one_row_in[doubt] : smaller(one_row_in[doubt], 2)) <=
                doubts->rows)
            continue;
        describe(votes, doubt, format, text);
        return bad_input(problem, "%s: line %" PRIu64 ", like %s more: \"%s\" %s%s", source,
                         votes->line, grouped(votes->count - 1).text, votes->text, text,
                         doubt == DOUBT_AMBIGUOUS ? ""
                                                  : ". If these are identifiers, use --verbatim");
    }
    return true;
}

void note_doubts(const struct doubts *doubts, const struct input *input, const char *source)
{
    for (enum doubt doubt = DOUBT_FORWARDED; doubt < DOUBTS; doubt++) {
        const struct votes *votes = &doubts->votes[doubt];
        char text[CAUSE_SIZE];

        if (votes->count == 0 || doubt == DOUBT_CANON ||
            ((doubt == DOUBT_WHOLE_ROW || doubt == DOUBT_SEPARATOR) && doubts->rows > 1))
            continue;
        describe(votes, doubt, input->format, text);
        if (doubt == DOUBT_UNPARSED)
            input->note(
                "warning: %s: counted %s %s as %s; the first, on line %" PRIu64 ", \"%s\", %s",
                source, grouped(votes->count).text, votes->count == 1 ? "element" : "elements",
                votes->count == 1 ? "it stands" : "they stand", votes->line, votes->text, text);
        else
            input->note("warning: %s: line %" PRIu64 ": \"%s\" %s", source, votes->line,
                        votes->text, text);
    }
}

/* Under -z a NUL is no sign by itself. After a byte-order mark it must be half of the first
 * character or of a line feed; without one, every other byte must be NUL. */
static bool is_utf16(hlg_bytes start)
{
    const uint8_t *bytes = start.data, *nul = memchr(bytes, '\0', start.size);
    const size_t high = nul != bytes;

    if (nul == NULL)
        return false;
    if (has_start(start, "\xff\xfe") || has_start(start, "\xfe\xff"))
        return (size_t)(nul - bytes) <= 3 || memmem(bytes, start.size, "\0\n\0", 3) != NULL;
    for (size_t i = high; i < start.size; i += 2)
        if (bytes[i] != '\0')
            return false;
    return start.size >= 8 && memchr(bytes, '\n', start.size) != NULL;
}

static const char *packer_of(hlg_bytes start)
{
    const bool bzip2 = has_start(start, "BZh") && start.size >= 10 &&
                       memcmp((const char *)start.data + 4, "1AY&SY", 6) == 0;
    /* The magic follows the name of a link, which NULs fill out. */
    const bool tar = start.size >= 262 && memcmp((const char *)start.data + 256, "\0ustar", 6) == 0;

    return bzip2                                  ? "bzip2"
           : tar                                  ? "tar"
           : has_start(start, "\x28\xb5\x2f\xfd") ? "zstd"
           : has_start(start, "\3757zXZ")         ? "xz"
           : has_start(start, "PK\3\4")           ? "zip, as a spreadsheet's own file is"
           : has_start(start, "\x1f\x8b\x08")     ? "gzip twice"
                                                  : NULL;
}

/* A stored value, raw, in redis-cli's quotes, in hex or in base64. */
static bool is_sketch(hlg_bytes start)
{
    if (has_start(start, "HYLL") || has_start(start, "HLGK"))
        return memchr(start.data, '\0', (size_t)smaller(start.size, 16)) != NULL;
    return has_start(start, "\"HYLL\\x0") || has_start(start, "48594c4c0") ||
           has_start(start, "SFlMTAAA") || has_start(start, "SFlMTAEA");
}

bool examine_start(const struct input_format *format, const char *source, hlg_bytes start,
                   struct problem *problem)
{
    const char *text = start.data, *end = end_of(start), *feed = find_byte(text, end, '\n');

    if (packer_of(start) != NULL)
        return bad_input(problem, "%s: it is packed by %s; unpack it, or save it as text", source,
                         packer_of(start));
    if ((format->nul || is_log(format)) && is_utf16(start))
        return bad_input(problem, "%s: it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8%s",
                         source,
                         format->nul ? ", and if it then has an element a line, leave out -z" : "");
    if (format->verbatim)
        return true;
    if (!format->nul && is_sketch(start))
        return bad_input(problem, "%s: it is a sketch, not a list; hllguard merge counts it",
                         source);
    if (format->nul && feed < end && find_byte(text, end, '\0') == end)
        return bad_input(problem,
                         "%s: it has lines and no NUL byte, so leave out -z. If all of it is "
                         "one identifier, use --verbatim",
                         source);
    while (end > text && (end[-1] == '\r' || end[-1] == '\n'))
        end--;
    if (!format->nul && feed >= end && find_byte(text, end, '\r') < end)
        return bad_input(problem, "%s: its lines end in a bare CR; convert it with tr '\\r' '\\n'",
                         source);
    return true;
}
