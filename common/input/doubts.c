/* Input that is lawful, but is more often a mistake. A few odd rows give at most a warning, since
 * an outsider can send them. Many are a doubt about the whole file, and an error. */
#include "common/input/addresses.h"
#include "common/input/reader.h"
#include "common/util/number.h"
#include "common/util/table.h"
#include "common/util/utf8.h"

#include <hllguard/hllguard.h>

#include <ctype.h>
#include <inttypes.h>

#define UNPARSED "\"%.*s\" does not parse under the canonical form %s"

/* Many is more than one row in this number. A few lists or rounded numbers already bend a count,
 * whereas a few identifiers with commas are harmless. */
static const unsigned one_row_in[ODDITIES] = {[ODD_FORWARDED] = 20,
                                              [ODD_WHOLE_ROW] = 2,
                                              [ODD_ROUNDED] = 20,
                                              [ODD_CANON] = 2,
                                              [ODD_UNPARSED] = 2};

void count_odd(struct reader *reader, enum oddity oddity, uint64_t line, hlg_bytes text,
               const char *format, ...)
{
    struct odd_rows *odd = &reader->tally.odd[oddity];
    const uint64_t hash = hlg_murmur64a(text.data, text.size, 0);
    va_list arguments;

    odd->differ |= odd->count > 0 && hash != odd->hash;
    if (odd->count++ > 0 && line >= odd->line)
        return;
    odd->line = line;
    odd->hash = hash;
    va_start(arguments, format);
    vsnprintf(odd->cause, sizeof odd->cause, format, arguments);
    va_end(arguments);
}

void merge_tally(struct tally *into, const struct tally *from)
{
    into->rows += from->rows;
    for (size_t i = 0; i < ODDITIES; i++) {
        const struct odd_rows ours = into->odd[i], *theirs = &from->odd[i];

        if (theirs->count > 0 && (ours.count == 0 || theirs->line < ours.line))
            into->odd[i] = *theirs;
        into->odd[i].count = ours.count + theirs->count;
        into->odd[i].differ = ours.differ || theirs->differ ||
                              (ours.count > 0 && theirs->count > 0 && ours.hash != theirs->hash);
    }
}

bool judge_tally(struct reader *reader)
{
    const uint64_t rows = reader->tally.rows + reader->tally.odd[ODD_OUTSIDE_PERIOD].count;

    for (enum oddity oddity = 0; oddity < ODDITIES; oddity++) {
        const struct odd_rows *odd = &reader->tally.odd[oddity];
        /* One identifier, however often it is repeated, must be in most rows. */
        const uint64_t share = odd->differ ? one_row_in[oddity] : smaller(one_row_in[oddity], 2);

        if (odd->count > 1 && odd->count * share > rows && !reader->format->verbatim)
            return bad_input(
                &reader->batch.problem,
                "%s: line %" PRIu64 ", like %s more: %s. If these are identifiers, use --verbatim",
                reader->batch.source, odd->line, grouped(odd->count - 1).text, odd->cause);
    }
    return true;
}

void note_tally(const struct reader *reader)
{
    const struct odd_rows *odd = reader->tally.odd, *skipped = &odd[ODD_SKIPPED];
    const struct input_job *input = reader->input;
    const char *source = reader->batch.source, *column = reader->format->column;

    for (enum oddity i = ODD_FORWARDED; i < ODD_VALUELESS; i++)
        if (odd[i].count > 0 && i != ODD_CANON && (i != ODD_WHOLE_ROW || reader->tally.rows == 1))
            input->note("%s%s: line %" PRIu64 "%s%s%s: %s", i < ODD_TITLE ? "warning: " : "",
                        source, odd[i].line, odd[i].count > 1 ? ", like " : "",
                        odd[i].count > 1 ? grouped(odd[i].count - 1).text : "",
                        odd[i].count > 1 ? " more" : "", odd[i].cause);
    if (odd[ODD_VALUELESS].count > 0)
        input->note("%s: %s is missing in %s of the rows, which count for nothing", source,
                    column != NULL ? column : "the element",
                    grouped(odd[ODD_VALUELESS].count).text);
    if (odd[ODD_OUTSIDE_PERIOD].count > 0)
        input->note("%s: left out %s of the rows, as outside the period", source,
                    grouped(odd[ODD_OUTSIDE_PERIOD].count).text);
    if (skipped->count > 0)
        input->note("%s: skipped %s invalid element%s, the first on line %" PRIu64 ": %s", source,
                    grouped(skipped->count).text, skipped->count == 1 ? "" : "s", skipped->line,
                    skipped->cause);
}

/* A comma or semicolon before a space is prose. */
const char *separator_in(hlg_bytes text, const char *separators)
{
    for (const char *at = text.data, *end = end_of(text); at < end; at++)
        if (*at != '\0' && strchr(separators, *at) != NULL &&
            (*at == '\t' || *at == '|' || at + 1 == end || at[1] != ' '))
            return *at == '\t' ? "tab" : *at == ';' ? "';'" : *at == ',' ? "','" : "'|'";
    return NULL;
}

/* The option that reads lines like this one, or NULL if it is like no log's. A text log's line has
 * several words, among them a time of day or an address. */
static const char *log_option_for(hlg_bytes line)
{
    const uint8_t *text = line.data;
    struct timestamp time;
    size_t spaces = 0;
    bool has_clock = false;

    if (has_start(line, "{\"") || has_start(line, "{ \""))
        return "--log json";
    if (has_start(line, "#Software: ") || has_start(line, "#Version: 1.") ||
        has_start(line, "#Date: ") || has_start(line, "#Fields:"))
        return "--log w3c";
    if (has_start(line, "#separator "))
        return "--log zeek";
    for (size_t i = 0; i < line.size; i++) {
        spaces += text[i] == ' ';
        has_clock |= i >= 4 && text[i - 4] == ':' && text[i - 1] == ':' && isdigit(text[i]);
    }
    return spaces >= 3 && (has_clock || has_address(line)) && !read_timestamp(line, NULL, &time)
               ? "--log combined or --log-format"
               : NULL;
}

/* Spaces alone count, and so do the dashes that a database client puts under a header. */
static bool is_null_mark(hlg_bytes element)
{
    static const char *const marks[] = {"\\N", "NULL",  "null",  "(null)",   "None", "nil",
                                        "NA",  "N/A",   "n/a",   "#N/A",     "<NA>", "NaN",
                                        "nan", "(nil)", "<nil>", "undefined"};
    const char *at = element.data, *end = end_of(element);

    while (at < end && (*at == ' ' || *at == '-'))
        at++;
    for (size_t i = 0; i < LENGTH(marks) && at < end && element.size <= strlen("undefined"); i++)
        if (*at == *marks[i] && is_text(element, marks[i]))
            return true;
    return at == end;
}

/* Such as 1.23457E+17, or 1,23457E+17. */
static bool is_rounded(hlg_bytes element)
{
    const uint8_t *text = element.data, *end = text + element.size;

    return element.size >= 5 && element.size <= 24 && end[-3] == '+' && tolower(end[-4]) == 'e' &&
           isdigit(end[-2]) && isdigit(end[-1]) && isdigit(text[0]) &&
           (element.size == 5 || text[1] == '.' || text[1] == ',');
}

/* Tables and logs may be in any encoding, but have no control codes but tabs and colours. */
static bool is_binary(hlg_bytes line)
{
    for (const uint8_t *at = line.data, *end = at + line.size; at < end; at++)
        if (*at < ' ' && *at != '\t' && *at != '\r' && *at != '\033')
            return true;
    return false;
}

/* These questions are slower, and are asked only of a file's first lines. */
static void examine_early_element(struct reader *reader, hlg_bytes element, uint64_t line)
{
    const char *log = log_option_for(element), *column = reader->format->column;
    const hlg_bytes word =
        bytes_between(element.data, find_byte(element.data, end_of(element), ' '));
    const bool is_listed_text = column == NULL && !is_binary(element);
    const hlg_canon canon = reader->input->canon;
    uint8_t form[256];
    size_t size;

    if (is_listed_text && has_start(element, " "))
        count_odd(reader, ODD_WHOLE_ROW, line, element,
                  "\"%.*s\" is padded, as for a terminal. Export the identifiers alone, as "
                  "psql -At does",
                  QUOTED(element));
    else if (is_listed_text && (log != NULL || separator_in(element, ",;\t|") != NULL))
        count_odd(reader, ODD_WHOLE_ROW, line, element,
                  "\"%.*s\" is a whole row. Name the identifier's field with --column%s%s",
                  QUOTED(element), log != NULL ? "; for a log, add " : "", log != NULL ? log : "");
    else if (column != NULL && log != NULL)
        count_odd(reader, ODD_WHOLE_ROW, line, element,
                  "\"%.*s\" is a whole line of a log. Unwrap that log%s%s, and read it with %s",
                  QUOTED(element),
                  reader->settings->kind == &json_log ? " with jq -r ." : " from column ", column,
                  log);
    else if (reader->format->log_format != NULL && word.size < element.size && is_address(word))
        count_odd(reader, ODD_FORWARDED, line, element,
                  "\"%.*s\" has more than an address. Give --log-format the whole format",
                  QUOTED(element));
    else if (canon != HLG_CANON_NONE && canon != HLG_CANON_FOLD && !reader->format->skip_invalid &&
             hlg_canonical(canon, element.data, element.size, form, sizeof form, &size) != HLG_OK)
        count_odd(reader, ODD_CANON, line, element, UNPARSED ". Check --canon and --column",
                  QUOTED(element), hlg_canon_name(canon));
}

void examine_element(struct reader *reader, hlg_bytes element, uint64_t line)
{
    if (is_null_mark(element))
        count_odd(
            reader, ODD_NULL, line, element,
            "\"%.*s\" is counted as an identifier. If it means \"no value\", use --missing '%.*s'",
            QUOTED(element), QUOTED(element));
    else if (is_rounded(element))
        count_odd(reader, ODD_ROUNDED, line, element,
                  "%.*s looks like an identifier that a spreadsheet has rounded, so that several "
                  "count as one. Export the column again, as text",
                  QUOTED(element));
    else if (is_address_list(element))
        count_odd(reader, ODD_FORWARDED, line, element,
                  "\"%.*s\" is a list of addresses. Say which counts, with --forwarded first, last "
                  "or N%s",
                  QUOTED(element),
                  reader->format->column == NULL ? "; a table needs --column" : "");
    else if (line <= BATCH_MAX)
        examine_early_element(reader, element, line);
}

bool admit_unparsed(struct batch *batch, size_t row, hlg_canon canon)
{
    struct reader *reader = (struct reader *)batch;
    const hlg_bytes element = batch->elements[row];

    if (reader->format->skip_invalid)
        return !reject_row(batch, row, UNPARSED, QUOTED(element), hlg_canon_name(canon));
    count_odd(reader, ODD_UNPARSED, batch->lines[row], element,
              UNPARSED "; it counts as it stands, unless --skip-invalid leaves it out",
              QUOTED(element), hlg_canon_name(canon));
    return true;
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
    const uint8_t *bytes = start.data;
    const bool bzip2 = has_start(start, "BZh") && start.size > 14 && bytes[14] < 8 &&
                       memcmp(bytes + 4, "1AY&SY", 6) == 0;
    /* The magic follows the name of a link, which NULs fill out. */
    const bool tar = start.size >= 262 && memcmp(bytes + 256, "\0ustar", 6) == 0;

    return bzip2                                  ? "bzip2"
           : tar                                  ? "tar"
           : has_start(start, "\x28\xb5\x2f\xfd") ? "zstd"
           : has_start(start, "\3757zXZ")         ? "xz"
           : has_start(start, "PK\3\4")           ? "zip, as a spreadsheet's own file is"
           : has_start(start, "\x1f\x8b\x08")     ? "gzip twice"
                                                  : NULL;
}

/* A stored value: raw, or as text that is one line or is wrapped at one width. */
static bool is_sketch(hlg_bytes start, size_t width)
{
    if (has_start(start, "HYLL") || has_start(start, "HLGK"))
        return memchr(start.data, '\0', (size_t)smaller(start.size, 16)) != NULL;
    return (has_start(start, "\"HYLL\\x0") || has_start(start, "48594c4c0") ||
            has_start(start, "48594C4C0") || has_start(start, "SFlMTAAA") ||
            has_start(start, "SFlMTAEA")) &&
           width >= 24 && (start.size <= width + 1 || (width >= 60 && width <= 77));
}

const char *likely_option(const struct reader *reader)
{
    const struct row_kind *kind = reader->settings->kind;
    const hlg_bytes start = {reader->block.bytes, reader->block.size};
    const char *text = (const char *)start.data + byte_order_mark_size(start.data, start.size);
    const char *option = log_option_for(bytes_between(text, find_byte(text, end_of(start), '\n')));

    return reader->block.number == 0 && kind != NULL && option != NULL &&
                   strstr(option, kind->name) == NULL &&
                   !(reader->format->log_format != NULL && *text == '{')
               ? option
               : NULL;
}

bool examine_start(struct reader *reader)
{
    const struct input_format *format = reader->format;
    const hlg_bytes start = {reader->block.bytes, reader->block.size};
    const char *text = start.data, *end = end_of(start), *feed = find_byte(text, end, '\n');

    if (packer_of(start) != NULL)
        return refuse(reader, FATAL, 0, "it is packed by %s; unpack it, or save it as text",
                      packer_of(start));
    if (is_utf16(start))
        return refuse(reader, FATAL, 0, "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8%s",
                      format->nul ? ", and if it then has an element a line, leave out -z" : "");
    if (format->verbatim)
        return true;
    if (!format->nul && is_sketch(start, (size_t)(feed - text)))
        return refuse(reader, FATAL, 0, "it is a sketch, not a list; hllguard merge counts it");
    if (format->nul && feed < end && find_byte(text, end, '\0') == end)
        return refuse(reader, FATAL, 0,
                      "it has lines and no NUL byte, so leave out -z. If all of it is one "
                      "identifier, use --verbatim");
    if (!format->nul && end - feed <= 1 && find_byte(text, feed, '\r') + 2 < feed)
        return refuse(reader, FATAL, 0,
                      "its lines end in a bare CR; convert it with tr '\\r' '\\n'");
    return format->separator == NULL || *format->separator != ' ' ||
           likely_option(reader) == NULL || find_byte(text, feed, '"') == feed ||
           refuse(reader, FATAL, 0,
                  "an outsider can move fields that only spaces keep apart (--verbatim reads them "
                  "anyway)");
}
