#include "common/input/doubts.h"

#include "cli/sketches/text.h"
#include "common/input/logs.h"
#include "common/util/table.h"

#include <ctype.h>
#include <inttypes.h>

void record_doubt(struct doubts *doubts, enum doubt doubt, uint64_t line, hlg_bytes text)
{
    struct doubtful *first = &doubts->first[doubt];

    if (first->line != 0)
        return;
    first->line = line;
    snprintf(first->text, sizeof first->text, "%.*s", quoted_size(text), (const char *)text.data);
}

static bool is_null_mark(hlg_bytes element)
{
    static const char *const marks[] = {"\\N", "-",   "NULL",  "null",  "(null)",   "None",
                                        "nil", "NA",  "N/A",   "n/a",   "#N/A",     "<NA>",
                                        "NaN", "nan", "(nil)", "<nil>", "undefined"};

    if (element.size == 0 || element.size > strlen("undefined") ||
        strchr("\\-Nn(#<u", *(const char *)element.data) == NULL)
        return false;
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (is_text(element, marks[i]))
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

void examine_element(struct doubts *doubts, hlg_bytes element, uint64_t line)
{
    if (is_null_mark(element))
        record_doubt(doubts, DOUBT_NULL, line, element);
    else if (is_only_spaces(element))
        record_doubt(doubts, DOUBT_SPACES, line, element);
    else if (is_rounded(element))
        record_doubt(doubts, DOUBT_ROUNDED, line, element);
}

void merge_doubts(struct doubts *into, const struct doubts *from)
{
    for (size_t i = 0; i < DOUBTS; i++)
        if (from->first[i].line != 0 &&
            (into->first[i].line == 0 || from->first[i].line < into->first[i].line))
            into->first[i] = from->first[i];
}

void note_doubts(const struct doubts *doubts, const char *source)
{
    const struct doubtful *null = &doubts->first[DOUBT_NULL];
    const struct doubtful *spaces = &doubts->first[DOUBT_SPACES];
    const struct doubtful *rounded = &doubts->first[DOUBT_ROUNDED];

    if (null->line != 0)
        note("warning: %s: line %" PRIu64 ": %s is counted as an identifier. If it means \"no "
             "value\", use --missing '%s'",
             source, null->line, null->text, null->text);
    if (spaces->line != 0)
        note("warning: %s: line %" PRIu64 ": spaces alone are counted as an identifier. If they "
             "mean \"no value\", use --missing '%s'",
             source, spaces->line, spaces->text);
    if (rounded->line != 0)
        note("warning: %s: line %" PRIu64 ": %s looks like an identifier that a spreadsheet has "
             "rounded, so that several count as one. Export the column again, as text",
             source, rounded->line, rounded->text);
    if (doubts->first[DOUBT_MARK].line != 0)
        note("%s: line %" PRIu64 " starts with another byte-order mark, as where files were "
             "joined; the mark is not taken as part of an identifier",
             source, doubts->first[DOUBT_MARK].line);
}

static bool is_sketch(hlg_bytes start)
{
    return start.size > 4 && (has_start(start, "HYLL") || has_start(start, "HLGK")) &&
           memchr("\1ds", ((const char *)start.data)[4], 4) != NULL;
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

int examine_start(struct batch *batch, hlg_bytes start)
{
    const struct input_format *format = batch->format;

    if (packer_of(start) != NULL)
        return refuse_file(batch, "it is packed by %s; unpack it, or save it as text",
                           packer_of(start));
    if ((format->nul || format->log != NULL) && is_utf16(start))
        return refuse_file(batch, "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8%s",
                           format->nul ? ", and if it then has an element a line, leave out -z"
                                       : "");
    if (!format->nul && is_sketch(start) && memchr(start.data, '\0', start.size) != NULL)
        return refuse_file(batch, "it is a sketch, not a list; hllguard merge counts it");
    return EXIT_DONE;
}

void examine_first_line(const struct batch *batch, hlg_bytes line)
{
    const struct log_kind *log = batch->format->column == NULL ? recognise_log(line) : NULL;
    const bool may_end_in_cr = batch->format->column != NULL && line.size > 0; /* CR CR LF */

    if (is_sketch(line) || is_spelt_value(line.data, line.size))
        note("%s looks like a sketch, but is read as a list; hllguard merge counts a sketch",
             batch->source);
    else if (log != NULL)
        note("warning: %s looks like a log, but each whole line is counted; --log %s --column NAME "
             "counts one field",
             batch->source, log->name);
    else if (!batch->format->nul && memchr(line.data, '\r', line.size - may_end_in_cr) != NULL)
        note("warning: %s: line 1 has a CR inside it. If that ends a line, convert the file with "
             "tr '\\r' '\\n'",
             batch->source);
}
