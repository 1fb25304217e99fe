/*
 * Matches a text log's lines against its layout, a section at a time.
 *
 * Where an outsider's text stands before a wanted field in its section, every place at which that
 * text could end is tried. The true reading is among those that fit. So if they all agree, the
 * outsider has moved nothing; and if they do not, the line is an error, since to leave it out
 * would let an outsider hide it.
 */
#include "common/input/addresses.h"
#include "common/input/layout.h"
#include "common/input/reader.h"

#define COMMON_FORMAT "%h %l %u %t \"%r\" %>s %b"

enum {
    TRIES_MAX = 20000 /* for one line, so that none takes long */
};

/* Other names for a variable. With a dot, they name a piece of the request. */
static const char aliases[] =
    " ip=remote_addr user=remote_user time=time_local time=time_iso8601 referer=http_referer"
    " agent=http_user_agent method=request_method method=request.method path=request_uri"
    " path=request.path request_method=request.method request_uri=request.path ";

struct matcher {
    struct layout layout;
    struct part *wanted[WANTED_MAX];
    char pieces[WANTED_MAX];          /* 'm' for the method, 'p' for the path, or 0 */
    const struct part *client, *user; /* remote_addr and remote_user, or NULL */

    /* The line in hand. Apache may log an ident, and writes an empty user as "". Only a line that
     * fits in no other way is read so, and its user is then one word. */
    bool is_unusual, is_ambiguous;
    unsigned tries;
    const char *stopped_at; /* the furthest mismatch */
    const struct part *stopped_in;

    /* The section in hand. */
    const struct section *section;
    const char *end;
    bool must_reach_end, has_reading;
};

/* Whether it is an outsider's text, or stands after some in its section. */
static bool may_be_moved(const struct part *part)
{
    return part->section->first_free != NULL && part >= part->section->first_free;
}

static bool find_field(struct reader *reader, size_t index)
{
    struct matcher *matcher = reader->state;
    struct layout *layout = &matcher->layout;
    const char *name = wanted_name(reader->format, index), *alias = aliases;
    struct part *part = layout_find(layout, name + (*name == '$'));
    char key[NAME_SIZE], variable[NAME_SIZE], names[512] = "";

    snprintf(key, sizeof key, " %s=", name);
    while (part == NULL && (alias = strstr(alias, key)) != NULL)
        if (sscanf(alias += strlen(key), "%63[^ .].%c", variable, &matcher->pieces[index]) > 0)
            part = layout_find(layout, variable);
    if (part != NULL) {
        part->is_wanted = true;
        part->section->tries_all |= may_be_moved(part);
    }
    for (const struct part *other = layout->parts; part == NULL && other <= layout->last; other++)
        if (layout_find(layout, other->name) == other)
            snprintf(strchr(names, '\0'), sizeof names - strlen(names), ", %s", other->name);
    return (matcher->wanted[index] = part) != NULL ||
           bad_input(
               &reader->batch.problem, "unknown field \"%s\"; choose from %s%s", name,
               reader->format->log == NULL
                   ? names + 2
                   : "ip, user, time, method, path, status, referer, agent, or use --log-format",
               reader->format->log == NULL && strchr(reader->format->log_format, '$') == NULL
                   ? OTHER_SERVERS
                   : "");
}

static bool open_text(struct reader *reader)
{
    struct matcher *matcher = reader->state;
    struct layout *layout = &matcher->layout;
    const char *format = reader->format->log_format;

    /* Unless its last two fields are wanted, the combined format reads the common one too. */
    for (size_t i = 0; i < reader->wanted && format == NULL; i++)
        if (strstr(wanted_name(reader->format, i), "agent") ||
            strstr(wanted_name(reader->format, i), "referer"))
            format = COMMON_FORMAT " \"%{Referer}i\" \"%{User-Agent}i\"";
    if (!layout_compile(layout, format != NULL ? format : COMMON_FORMAT, &reader->batch.problem))
        return false;
    matcher->client = layout_find(layout, "remote_addr");
    if (matcher->client != NULL && may_be_moved(matcher->client))
        matcher->client = NULL; /* an outsider could make it look as if it had a prefix */
    matcher->user = layout_find(layout, "remote_user");
    for (size_t i = 0; i < reader->wanted; i++)
        if (!find_field(reader, i))
            return false;
    return true;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

/* Returns what follows the part's text, or NULL. Further spaces may follow an empty part. */
static inline const char *match_text(const struct part *part, const char *at, const char *end)
{
    for (const char *text = part->text, *last = text + part->text_size; text < last; text++) {
        if (at == end || *at++ != *text)
            return NULL;
        if (*text == ' ' && at < end && *at == ' ')
            at = skip_spaces(at,
                             part->before_optional && text + 1 == last && end - at > part->padding
                                 ? at + part->padding
                                 : end);
    }
    return at;
}

static inline const char *word_end(const struct part *part, const char *at, const char *end)
{
    const char *item = at;

    for (unsigned spaces = part->spaces;; item = at = skip_spaces(at, end)) {
        while (end - at >= 4 && !(part->stops[(uint8_t)at[0]] | part->stops[(uint8_t)at[1]] |
                                  part->stops[(uint8_t)at[2]] | part->stops[(uint8_t)at[3]]))
            at += 4;
        while (at < end && !part->stops[(uint8_t)*at])
            at++;
        if (at == end || *at != ' ')
            return at;
        if (spaces > 0)
            spaces--;
        else if (!part->may_be_list || at == item || at[-1] != ',' ||
                 !is_address(bytes_between(item, at - 1)))
            return at;
    }
}

static bool has_shape(const struct matcher *matcher, const struct part *part, hlg_bytes word)
{
    const char *at = word.data;

    if (part->shape == PART_IDENT)
        return matcher->is_unusual || is_text(word, "-");
    if (part->shape != PART_NUMBER)
        return word.size > 0 || !part->after_space || part[-1].before_optional;
    while (at < end_of(word) && *at >= '0' && *at <= '9')
        at++;
    return (word.size > 0 && at == end_of(word)) || is_text(word, "-");
}

static bool mismatch(struct matcher *matcher, const struct part *part, const char *at)
{
    if (at >= matcher->stopped_at) {
        matcher->stopped_at = at;
        matcher->stopped_in = part;
    }
    return false;
}

/* This and the next two return whether the search of the section is over. */
static bool take_reading(struct matcher *matcher)
{
    const struct section *section = matcher->section;

    for (struct part *part = section->first; section->tries_all && part <= section->last; part++) {
        if (!matcher->has_reading)
            part->first_value = part->value;
        else if (part->is_wanted)
            matcher->is_ambiguous |= !same_bytes(part->value, part->first_value);
    }
    matcher->has_reading = true;
    return !section->tries_all || matcher->is_ambiguous;
}

static bool match_parts(struct matcher *matcher, struct part *part, const char *at);

/* NOLINTBEGIN(misc-no-recursion): once for each free part of a section */
static bool match_free(struct matcher *matcher, struct part *part, const char *start)
{
    const char *const end = matcher->end;
    const bool is_padded = part->after_space || (part->text_size > 0 && *part->text == ' ');
    const char mark = (char)(part->text_size > 0 ? *part->text : ' ');
    const bool takes_rest = part->text_size == 0 && matcher->must_reach_end;

    for (const char *stop = takes_rest ? end : start;; stop++) {
        while (stop < end && (*stop != mark || (mark == ' ' && stop > start && stop[-1] == ' ' &&
                                                !part->before_optional)))
            stop++;

        const char *rest = match_text(part, stop, end);
        part->value =
            is_padded ? without_spaces(bytes_between(start, stop)) : bytes_between(start, stop);
        matcher->is_ambiguous |= rest != NULL && ++matcher->tries > TRIES_MAX;
        if (matcher->is_ambiguous || (rest != NULL && match_parts(matcher, part + 1, rest)))
            return true;
        if (stop == end || (matcher->is_unusual && part == matcher->user && *stop == ' '))
            return mismatch(matcher, part, start);
    }
}

static bool match_parts(struct matcher *matcher, struct part *part, const char *at)
{
    const struct part *const last = matcher->section->last;
    const char *const end = matcher->end;

    for (const char *rest; part <= last; part++, at = rest) {
        hlg_bytes *value = &part->value;

        if (part->shape == PART_FREE)
            return match_free(matcher, part, at);
        *value = bytes_between(at, word_end(part, at, end));
        if (part->colons > 0 && part < last && is_text(*value, "-")) {
            for (; part->colons > 0 && part < last; part++) /* a hyphen for all of $a:$b */
                part[1].value = *value;
        } else {
            for (unsigned colons = part->colons; colons > 0 && value->size > 0;)
                colons -= at[--value->size] == ':';
        }
        if (!has_shape(matcher, part, *value))
            return mismatch(matcher, part, at);
        if ((rest = match_text(part, end_of(*value), end)) == NULL)
            return mismatch(matcher, part, at);
    }
    if (matcher->must_reach_end && at != end)
        return mismatch(matcher, last, at);
    return take_reading(matcher);
}
/* NOLINTEND(misc-no-recursion) */

/* An odd number of backslashes escapes a quote. */
static inline const char *find_bound(const char *start, const char *end, char bound)
{
    for (const char *at = start; (at = find_byte(at, end, bound)) < end; at++) {
        const char *before = at;

        while (bound == '"' && before > start && before[-1] == '\\')
            before--;
        if ((at - before) % 2 == 0)
            return at;
    }
    return end;
}

/* Matches from `at` to matcher->end. What follows the last section is ignored, unless its free text
 * can take that in. */
static bool match_section(struct matcher *matcher, const struct section *section, const char *at,
                          const char *end)
{
    const struct part *user = matcher->user;
    const bool is_last = section->bound == '\0', has_free = section->first_free != NULL;
    const char bound = (char)(!is_last ? section->bound : matcher->layout.has_tabs ? '\t' : '"');
    const char *stop = is_last && !has_free ? end : find_bound(at, end, bound);

    if (matcher->is_unusual && user != NULL && user > section->first && user <= section->last &&
        end - stop > 2 && stop[0] == '"' && stop[1] == '"' &&
        match_text(user, stop + 2, end) != NULL)
        stop = find_bound(stop + 2, end, bound);

    matcher->end = stop;
    if (section->is_one_field && stop < end) {
        section->last->value = bytes_between(at, stop);
        return true;
    }

    const char *rest = match_text(section->first, at, stop);
    if (rest == NULL)
        return mismatch(matcher, section->first, at);
    matcher->section = section;
    matcher->has_reading = false;
    matcher->must_reach_end =
        !is_last || (has_free && (stop == end || bound == '\t' || section->in_quotes));
    match_parts(matcher, section->first + 1, rest);
    if (!matcher->has_reading && is_last && matcher->must_reach_end) {
        matcher->must_reach_end = false;
        match_parts(matcher, section->first + 1, rest);
    }
    for (struct part *part = section->first; section->tries_all && part <= section->last; part++)
        part->value = part->first_value;
    return matcher->has_reading && (is_last || stop < end || mismatch(matcher, section->last, end));
}

static bool match_line(struct matcher *matcher, hlg_bytes line, bool is_unusual)
{
    const struct section *section = matcher->layout.sections;

    matcher->is_unusual = is_unusual;
    matcher->is_ambiguous = false;
    matcher->tries = 0;
    for (const char *at = line.data; match_section(matcher, section, at, end_of(line));
         at = matcher->end + 1)
        if (section++->bound == '\0')
            return true;
    return false;
}

/* The client may be a host's name. But if it is like grep's FILE:ADDRESS, or an address and more
 * stand in the place of the user, the line has a prefix that the layout lacks. */
static bool has_prefix(const struct matcher *matcher)
{
    const struct part *client = matcher->client, *user = matcher->user;
    const char *start = client->value.data, *end = end_of(client->value);
    const char *gap = user != NULL && user > client && user <= client + 2 &&
                              end_of(user->value) - end > 4 /* " - -" */
                          ? memrchr(end, ' ', (size_t)(end_of(user->value) - end))
                          : NULL;

    return ((find_byte(start, end, ':') < end && find_byte(start, end, '.') < end) ||
            (gap != NULL && gap - end > 2 && has_address(bytes_between(end, gap)))) &&
           !has_address(client->value) && !is_text(client->value, "unix:");
}

/* A bad request may have spaces in its path, so that runs from the method to the protocol. */
static hlg_bytes piece_of(hlg_bytes request, char piece)
{
    const char *end = end_of(request), *gap = find_byte(request.data, end, ' ');
    const char *last = memrchr(gap, ' ', (size_t)(end - gap));
    const bool has_protocol =
        last != NULL && last > gap && has_start(bytes_between(last, end), " HTTP/");

    return piece == 'm' ? bytes_between(request.data, gap)
                        : bytes_between(gap + (gap < end), has_protocol ? last : end);
}

static bool refuse_misfit(struct reader *reader, hlg_bytes line)
{
    const struct matcher *matcher = reader->state;
    const struct part *part = matcher->stopped_in;
    const hlg_bytes rest = bytes_between(matcher->stopped_at, end_of(line));
    const hlg_bytes text = part->shape == PART_TEXT && part->text_size == 0
                               ? bytes_of("<quote or tab>")
                               : (hlg_bytes){part->text, part->text_size};
    const bool is_named = reader->format->log != NULL;

    return refuse(reader, reader->line == 1 && is_named ? MISREAD : INVALID, reader->line,
                  "it stops fitting %s at byte %zu, \"%.*s\", where the format has \"%s%s%.*s\"%s",
                  is_named ? "--log combined" : "--log-format", line.size - rest.size + 1,
                  QUOTED(rest), *part->name != '\0' ? "$" : "", part->name, QUOTED(text),
                  is_named ? ". Another format needs the server's own string, in --log-format"
                  : reader->line == 1 ? ". Check the format first"
                                      : "");
}

static bool take_text_line(struct reader *reader, hlg_bytes line)
{
    struct matcher *matcher = reader->state;

    matcher->stopped_at = line.data;
    if (!match_line(matcher, line, false) && !matcher->is_ambiguous &&
        !match_line(matcher, line, true) && !matcher->is_ambiguous)
        return refuse_misfit(reader, line);
    if (matcher->is_ambiguous)
        return refuse(reader, INVALID, reader->line,
                      "it fits in two ways, because an outsider's text is not in quotes. Give "
                      "--log-format the whole format, and have the server quote such fields");
    if (matcher->client != NULL && has_prefix(matcher))
        return refuse(reader, MISREAD, reader->line,
                      "something stands before the address. Give --log-format a format that has "
                      "it; if grep put it there, give grep -h and no -n");
    for (size_t i = 0; i < reader->wanted; i++) {
        hlg_bytes value = matcher->wanted[i]->value;

        if (matcher->pieces[i] != '\0')
            value = piece_of(value, matcher->pieces[i]);
        if (is_text(value, "-") || is_text(value, "\"\""))
            value.size = 0;
        reader->values[i] = keep_unescaped(reader, value, "x\"\\bfnrtv");
    }
    return take_row(reader, reader->line);
}

const struct row_kind text_log = {"combined", false, sizeof(struct matcher), open_text,
                                  take_text_line};
