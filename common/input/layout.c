#include "common/input/layout.h"

#include "common/util/escapes.h"

#include <ctype.h>
#include <fnmatch.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* nginx's variables, as patterns. The first list may hold any text. Any variable in none of the
 * lists is free where quotes or tabs enclose it, and a word elsewhere. */
static const char free_names[] =
    "@(http_*|sent_*|upstream_*|cookie_*|arg_*|args|query_string|request|request_uri|request_body|"
    "request_filename|uri|document_uri|remote_user|content_*|proxy_add_x_forwarded_for|"
    "ssl_client_*|ssl_server_name|fastcgi_*|geoip*|jwt_*)";
static const char number_names[] = "@(status|body_bytes_sent|bytes_sent|request_length)";
static const char word_names[] = "@(remote_addr|request_method|server_protocol|host|scheme|time_*)";
/* These words can be empty after a bad request. */
static const char optional_names[] = "@(host|server_name|request_method|server_protocol)";

/* Apache's letters, each with its variable, or with the prefix for its name in braces. */
static const char apache_names[] =
    " aremote_addr Aserver_addr bbody_bytes_sent Bbody_bytes_sent c Ccookie_ Drequest_time e"
    " frequest_filename hremote_addr Hserver_protocol ihttp_ Irequest_length kconnection_requests"
    " lremote_ident Lrequest_id mrequest_method n osent_http_ Obytes_sent pserver_port Ppid"
    " qquery_string rrequest Rhandler sstatus Sbytes_transferred ttime_local Trequest_time"
    " uremote_user Uuri vserver_name Vhost x Xconnection_status ";

static bool is_among(const char *names, const struct part *part)
{
    return fnmatch(names, part->name, FNM_EXTMATCH) == 0;
}

/* Once the parts are used up, the last is used again, and layout_compile fails. */
static struct part *add_part(struct layout *layout, enum shape_of_part shape)
{
    layout->last += layout->last < &layout->parts[PARTS_MAX - 1];
    *layout->last = (struct part){shape, layout->text + layout->text_size};
    return layout->section->last = layout->last;
}

static void add_text(struct layout *layout, char byte)
{
    struct section *section = layout->section;
    struct part *part = layout->last;

    if (byte == '"' || byte == '\t') {
        section->bound = byte;
        layout->section += section < &layout->sections[PARTS_MAX - 1];
        layout->section->in_quotes = section->in_quotes != (byte == '"');
        layout->section->first = add_part(layout, PART_TEXT);
    } else if (byte == ' ' && part->text_size > 0 && part->text[part->text_size - 1] == ' ') {
        part->padding++;
    } else {
        layout->text[layout->text_size++] = byte;
        part->padding = 0;
        part->text_size++;
    }
}

/* Variables with no text between them become one, which has no name. */
static struct part *add_variable(struct layout *layout, hlg_bytes prefix, hlg_bytes name)
{
    struct part *part = layout->last;
    const bool is_enclosed = layout->has_tabs || layout->section->in_quotes;

    if (part->shape != PART_TEXT && part->text_size == 0) {
        *part = (struct part){PART_FREE, part->text};
        return part;
    }
    part = add_part(layout, PART_WORD);
    snprintf(part->name, sizeof part->name, "%.*s%.*s", QUOTED(prefix), QUOTED(name));
    for (char *at = part->name; *at != '\0'; at++)
        *at = (char)(*at == '-' ? '_' : tolower((uint8_t)*at));
    part->spaces = strcmp(part->name, "time_local") == 0;
    if (strcmp(part->name, "remote_ident") == 0)
        part->shape = PART_IDENT;
    else if (is_among(number_names, part))
        part->shape = PART_NUMBER;
    else if (is_among(free_names, part) || (is_enclosed && !is_among(word_names, part)))
        part->shape = PART_FREE;
    return part;
}

/* Apache writes one time in pieces, as in %{%F %T}t.%{msec_frac}t %{%z}t. They become one part. */
static void add_time_piece(struct layout *layout, hlg_bytes form)
{
    struct part *part = layout->last;

    if (strcmp(part->name, "time_local") == 0 &&
        (part->text_size == 0 || (part->text_size == 1 && strchr(" .:T", *part->text) != NULL))) {
        part->spaces += part->text_size > 0 && *part->text == ' ';
        layout->text_size -= part->text_size;
        part->text_size = part->padding = 0;
    } else {
        part = add_variable(layout, bytes_of("time_local"), bytes_of(""));
        part->spaces = 0;
    }
    for (const char *at = form.data; at < end_of(form); at++)
        part->spaces += *at == ' ';
}

/* Each of these two reads the variable at `at`, and returns what follows it, or NULL. */
static const char *add_nginx_variable(struct layout *layout, const char *at)
{
    const size_t braces = at[1] == '{', size = strspn(at + 1 + braces, NAME_BYTES);

    add_variable(layout, bytes_of(""), (hlg_bytes){at + 1 + braces, size});
    at += 1 + braces + size;
    return size == 0 || (braces && *at != '}') ? NULL : at + braces;
}

static const char *add_apache_variable(struct layout *layout, const char *at)
{
    hlg_bytes inside = {"", 0};

    at += 1 + strspn(at + 1, "<>!,0123456789");
    if (*at == '{' && strchr(at, '}') != NULL) {
        inside = bytes_between(at + 1, strchr(at, '}'));
        at = end_of(inside) + 1;
    }

    const char *row = isalpha((uint8_t)*at) ? strstr(apache_names, (char[]){' ', *at, '\0'}) : NULL;
    if (row == NULL)
        return NULL;
    if (*at == 't' && inside.size > 0) {
        add_time_piece(layout, inside);
        return at + 1;
    }

    hlg_bytes name = {row + 2, strcspn(row + 2, " ")};
    const bool is_prefix = name.size == 0 || end_of(name)[-1] == '_';
    if ((*at == 'p' && is_text(inside, "remote")) || (*at == 'a' && is_text(inside, "c")))
        name = bytes_of(*at == 'p' ? "remote_port" : "realip_remote_addr");
    if (*at == 't')
        add_text(layout, '[');

    struct part *part = add_variable(layout, name, is_prefix ? inside : bytes_of(""));
    if (*at == 'e' || *at == 'n') /* these may be copied from a header */
        part->shape = PART_FREE;
    if (*at == 't')
        add_text(layout, ']');
    return at + 1;
}

static const char *skip_blanks_and_comments(const char *at)
{
    while (*(at += strspn(at, " \t\r\n")) == '#')
        at += strcspn(at, "\n");
    return at;
}

/* Takes the string out of a directive, or out of the quotes that it has in one. nginx joins several
 * strings, and Apache joins lines that end in a backslash. Other text is the string itself. */
static void unwrap(const char *format, char *text)
{
    char *end = text;
    size_t size = 0;

    for (const char *at = format; *at != '\0'; at++) {
        if (*at == '\\' && at[1 + (at[1] == '\r')] == '\n')
            at = strchr(at, '\n');
        else
            *end++ = *at;
    }
    *end = '\0';

    const char *at = skip_blanks_and_comments(text);
    const bool is_quoted =
        fnmatch("log?(_)format[[:space:]]*", at, FNM_EXTMATCH | FNM_CASEFOLD) == 0 || *at == '\'' ||
        (*at == '"' && strstr(at, "\\\""));

    if (!is_quoted)
        unescape(bytes_between(text, end), "\"'\\t", NO_QUOTE, text, &size);
    while (is_quoted && *at != '\0' && *at != '"' && *at != '\'')
        at = skip_blanks_and_comments(at + 1);
    while (is_quoted && (*at == '"' || *at == '\'')) {
        text += size;
        at += 1 + unescape(bytes_between(at + 1, end), "\"'\\t", *at, text, &size);
        at = skip_blanks_and_comments(at + (at < end));
    }
    text[size] = '\0';
}

static bool ends_at_colon(const struct part *part)
{
    return has_start((hlg_bytes){part->text, part->text_size}, ":") &&
           (part->text_size == 1 || part->text[1] == ' ');
}

/* Works out where a word ends, from the text around it. `bracket` is open before it, or 0. */
static void set_stops(struct part *part, const struct part *end, char bracket)
{
    const struct part *before = part - 1, *last = part;

    while (last->text_size == 1 && ends_at_colon(last) && last + 1 < end)
        last++;
    part->colons = (unsigned)(last - part) + ends_at_colon(last);
    part->stops['\t'] = true;
    part->stops[(uint8_t)bracket] = true;
    part->stops[' '] = bracket == '\0' || last->text_size == 0 || ends_at_colon(last);
    if (last->text_size > 0 && !ends_at_colon(last))
        part->stops[(uint8_t)*last->text] = true;
    if (before->shape != PART_TEXT && before->text_size == 1 && part->colons == 0 &&
        strchr("|,;:", *before->text) != NULL)
        part->stops[(uint8_t)*before->text] = true;
    if (!part->stops[' '])
        part->spaces = 0;
}

static void finish_section(struct section *section, bool starts_line)
{
    char bracket = '\0';

    section->is_one_field = section->bound != '\0' && section->last == section->first + 1 &&
                            section->last->shape == PART_FREE &&
                            section->first->text_size + section->last->text_size == 0;
    for (struct part *before = section->first, *part = before + 1; before < section->last;
         before = part++) {
        for (size_t at = 0; at < before->text_size; at++)
            if (strchr("[{(]})", before->text[at]) != NULL)
                bracket = (char)(strchr("[{(", before->text[at]) != NULL ? before->text[at] : '\0');
        part->section = section;
        before->before_optional = part->shape == PART_FREE || is_among(optional_names, part);
        part->after_space = before->text_size > 0 ? before->text[before->text_size - 1] == ' '
                                                  : starts_line && before == section->first;
        if (part->shape == PART_FREE && section->first_free == NULL)
            section->first_free = part;
        set_stops(part, section->last + 1, bracket);
        part->may_be_list = part->shape == PART_WORD && section->first_free == NULL &&
                            !part->stops[','] && strcmp(part->name, "host") != 0;
    }
}

bool layout_compile(struct layout *layout, const char *format, struct problem *problem)
{
    char text[LAYOUT_TEXT_MAX];

    if (strlen(format) >= sizeof text)
        return bad_input(problem, "--log-format is longer than %d bytes", LAYOUT_TEXT_MAX - 1);
    unwrap(format, text);

    const char sigil = strchr(text, '$') != NULL ? '$' : '%';
    layout->has_tabs = strchr(text, '\t') != NULL;
    layout->section = layout->sections;
    layout->section->first = layout->section->last = layout->last = layout->parts;
    layout->last->text = layout->text;
    for (const char *at = text, *next; *at != '\0'; at = next) {
        next = at + 1 + (sigil == '%' && at[0] == '%' && at[1] == '%');
        if (*at != sigil || next > at + 1)
            add_text(layout, *at);
        else if ((next = (sigil == '$' ? add_nginx_variable : add_apache_variable)(layout, at)) ==
                 NULL)
            return bad_input(
                problem, "--log-format has no variable that is known at \"%.20s\"" OTHER_SERVERS,
                at);
    }
    if (layout->last == &layout->parts[PARTS_MAX - 1])
        return bad_input(problem, "--log-format has too many fields; leave out the last ones");
    if (layout->last - layout->parts == layout->section - layout->sections)
        return bad_input(problem, "--log-format has no variable such as $remote_addr or %%h; put "
                                  "it in single quotes, or the shell removes each $name");
    for (struct section *section = layout->sections; section <= layout->section; section++)
        finish_section(section, section == layout->sections);
    return true;
}

struct part *layout_find(struct layout *layout, const char *name)
{
    for (struct part *part = layout->parts; part <= layout->last && *name != '\0'; part++)
        if (strcasecmp(part->name, name) == 0)
            return part;
    return NULL;
}
