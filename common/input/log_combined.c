/*
 * Apache's and nginx's access log:
 *
 *     ip ident user [time] "request" status size "referer" "agent"
 *
 * An outsider writes the user, the request, the referer and the agent, and may put spaces and
 * brackets in them. Both servers escape quotes there, so the bare quotes give the line its shape.
 */
#include "common/input/logs.h"

#include "common/input/spelling.h"

enum field {
    IP,
    USER,
    TIME,
    METHOD,
    PATH,
    STATUS,
    REFERER,
    AGENT,
    COMBINED_FIELDS
};

struct span {
    const uint8_t *start, *end;
};

static const char prefixed[] = "something stands before the address, such as a host's name. Take "
                               "it off; for one word, cut -d' ' -f2- does that";
static const char listed[] = "it starts with a list of addresses, as in X-Forwarded-For. Keep only "
                             "the one that you count";

static const char *field_name(int index)
{
    static const char *const names[COMBINED_FIELDS + 1] = {"ip",   "user",   "time",    "method",
                                                           "path", "status", "referer", "agent"};

    return names[index];
}

static int open_combined(struct log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const int place = parse_choice("field", wanted_name(log->format, i), field_name);

        if (place < 0)
            return EXIT_USAGE;
        log->places[i] = (size_t)place;
        log->absent |= (unsigned)(place >= REFERER) << i;
    }
    return EXIT_DONE;
}

/* Returns the first `mark`, or `end`. */
static const uint8_t *find(const uint8_t *at, const uint8_t *end, uint8_t mark)
{
    const uint8_t *found = at < end ? memchr(at, mark, (size_t)(end - at)) : NULL;

    return found != NULL ? found : end;
}

/* `start` follows an opening quote. An odd number of backslashes escapes a quote. */
static const uint8_t *closing_quote(const uint8_t *start, const uint8_t *end)
{
    for (const uint8_t *quote = start; (quote = find(quote, end, '"')) < end; quote++) {
        const uint8_t *before = quote;

        while (before[-1] == '\\')
            before--;
        if ((quote - before) % 2 == 0)
            return quote;
    }
    return end;
}

/* Returns what follows a space and then digits or a hyphen; or NULL. */
static const uint8_t *after_number(const uint8_t *at, const uint8_t *end)
{
    if (end - at < 2 || *at++ != ' ')
        return NULL;

    const uint8_t *stop = at;
    while (stop < end && *stop >= '0' && *stop <= '9')
        stop++;
    stop += stop == at && *at == '-';
    return stop > at && (stop == end || *stop == ' ') ? stop : NULL;
}

/* Returns what follows a space and then a quoted field; or NULL. */
static const uint8_t *after_quoted(const uint8_t *at, const uint8_t *end, struct span *span)
{
    if (at == NULL || end - at < 2 || at[0] != ' ' || at[1] != '"')
        return NULL;
    *span = (struct span){at + 2, closing_quote(at + 2, end)};
    return span->end < end ? span->end + 1 : NULL;
}

/* Returns the bracket that closes the time, or NULL. */
static const uint8_t *end_of_time(const uint8_t *line, const uint8_t *end)
{
    for (const uint8_t *quote = line; (quote = find(quote, end, '"')) < end; quote++)
        if (quote - line >= 2 && quote[-2] == ']' && quote[-1] == ' ' &&
            !(end - quote > 3 && memcmp(quote, "\"\" [", 4) == 0)) /* Apache's empty user */
            return quote - 2;
    return NULL;
}

static bool spells_address(const uint8_t *start, const uint8_t *end)
{
    return is_address((hlg_bytes){start, (size_t)(end - start)});
}

/* After a prefix such as "web-1 - ", the true start of the line reads as a user with spaces. An
 * outsider can give such a user too, so a line that starts with an address is taken as it is. */
static bool user_hides_address(const struct span *spans)
{
    const uint8_t *const end = spans[USER].end;
    const hlg_bytes first = {spans[IP].start, (size_t)(spans[IP].end - spans[IP].start)};

    for (const uint8_t *word = spans[USER].start, *gap; (gap = find(word, end, ' ')) < end;
         word = gap + 1)
        if (gap[1] == '-' && gap[2] == ' ' && spells_address(word, gap))
            return !is_address(strip_port(first));
    return false;
}

/* Returns NULL, or what is wrong. The whole request is left in spans[METHOD]. */
static const char *find_fields(const uint8_t *line, size_t size, struct span *spans)
{
    const uint8_t *const end = line + size, *const close = end_of_time(line, end);
    const uint8_t *const open = close != NULL ? memrchr(line, '[', (size_t)(close - line)) : NULL;

    spans[IP] = (struct span){line, find(line, end, ' ')};
    if (open == NULL || spans[IP].end == line || spans[IP].end + 1 >= open || open[-1] != ' ')
        return "it does not start as: ip - user [time] \"request\"";

    const uint8_t *const ident = spans[IP].end + 1;
    const bool has_ident = ident[0] != '-' || ident[1] != ' ';
    spans[USER] = (struct span){(has_ident ? find(ident, open, ' ') : ident + 1) + 1, open - 1};
    spans[TIME] = (struct span){open + 1, close};
    if (spans[USER].start > spans[USER].end)
        return "it does not start as: ip - user [time] \"request\"";
    if (has_ident && find(spans[USER].start, spans[USER].end, ' ') < spans[USER].end)
        return spans[IP].end[-1] == ',' ? listed : prefixed;
    if (user_hides_address(spans))
        return prefixed;

    const uint8_t *at = after_quoted(close + 1, end, &spans[METHOD]);
    if (at == NULL)
        return "the request has no closing quote";
    spans[STATUS] = (struct span){at + 1, after_number(at, end)};
    if (spans[STATUS].end == NULL || (at = after_number(spans[STATUS].end, end)) == NULL)
        return "no status and size follow the request";
    spans[REFERER] = spans[AGENT] = (struct span){end, end};
    if (end - at < 2 || at[1] != '"')
        return NULL;
    at = after_quoted(after_quoted(at, end, &spans[REFERER]), end, &spans[AGENT]);
    if (at == NULL || (at < end && *at != ' '))
        return "the referer and the agent are not two fields in quotes";
    return NULL;
}

/* The path is all between the method and the protocol, since a bad request may have spaces in it.
 */
static void split_request(struct span *spans)
{
    const struct span request = spans[METHOD];
    const uint8_t *const gap = find(request.start, request.end, ' ');
    const uint8_t *const last = memrchr(gap, ' ', (size_t)(request.end - gap));
    const bool has_protocol = last != NULL && last > gap &&
                              has_start((hlg_bytes){last, (size_t)(request.end - last)}, " HTTP/");

    spans[METHOD].end = gap;
    spans[PATH] = (struct span){gap + (gap < request.end), has_protocol ? last : request.end};
}

/* The first field may be any name for a client. Returns NULL, or why it is something else. */
static const char *doubt_client(const struct span *spans)
{
    const uint8_t *const start = spans[IP].start, *const end = spans[IP].end;
    const uint8_t *const ident = end + 1, *colon = find(start, end, ':');

    if (find(start, end, ',') < end)
        return listed;
    if ((colon == end && *ident == '-') || spells_address(start, end))
        return NULL;
    if (colon < end && spells_address(start, memrchr(start, ':', (size_t)(end - start))))
        return NULL; /* a port follows it */
    if (spells_address(ident, spans[USER].start - 1))
        return "the address is its second field; sed -E 's/^[^ ]+ ([^ ]+)/\\1 -/' moves it first";
    for (; colon < end; colon = find(colon + 1, end, ':'))
        if (spells_address(colon + 1, end))
            return "a file's name or a line's number stands before the address, as grep writes "
                   "them. Give grep -h, and no -n";
    return NULL;
}

static enum log_line split_combined(struct log *log, uint8_t *line, size_t size)
{
    struct span spans[COMBINED_FIELDS];
    const char *fault = find_fields(line, size, spans);
    bool wants_request = false;

    if (fault != NULL)
        return log_fault(log, fault == prefixed || fault == listed ? LINE_MISREAD : LINE_BAD, "%s",
                         fault);
    for (size_t i = 0; i < log->count; i++) {
        if (log->places[i] == IP && (fault = doubt_client(spans)) != NULL)
            return log_fault(log, LINE_MISREAD, "%s", fault);
        wants_request |= log->places[i] == METHOD || log->places[i] == PATH;
    }
    if (wants_request)
        split_request(spans);
    for (size_t i = 0; i < log->count; i++) {
        const struct span span = spans[log->places[i]];
        const hlg_bytes raw = {span.start, (size_t)(span.end - span.start)};
        const size_t first = first_at_place(log, i);

        if (spans[AGENT].start < line + size)
            log->absent = 0;
        if (first < i)
            log->values[i] = log->values[first];
        else if (is_text(raw, "-") || is_text(raw, "\"\""))
            log->values[i] = (hlg_bytes){line, 0};
        else
            log->values[i] = unescape_field(line + (span.start - line), raw.size, "\"\\bfnrtvx");
    }
    return LINE_ROW;
}

static bool begins_combined(hlg_bytes line)
{
    struct span spans[COMBINED_FIELDS];

    return find_fields(line.data, line.size, spans) == NULL;
}

const struct log_kind combined_log = {"combined", false, begins_combined, open_combined,
                                      split_combined};
