#include "common/input/spelling.h"

#include <ctype.h>
#include <stdatomic.h>

enum {
    FORM_SIZE = 64 /* holds any address or UUID */
};

static bool parses(hlg_canon canon, hlg_bytes text)
{
    uint8_t form[FORM_SIZE];
    size_t size;

    return hlg_canonical(canon, text.data, text.size, form, sizeof form, &size) == HLG_OK;
}

bool is_address(hlg_bytes text)
{
    return parses(HLG_CANON_IP, text);
}

/* All before the first `mark`; or all, if there is none. */
static hlg_bytes before(hlg_bytes text, char mark)
{
    const char *found = memchr(text.data, mark, text.size);

    return (hlg_bytes){text.data,
                       found != NULL ? (size_t)(found - (const char *)text.data) : text.size};
}

static bool is_port(const char *colon, size_t size)
{
    char digits[sizeof "65535"] = "";
    uint64_t port;

    if (size < 2 || size > sizeof digits || *colon != ':')
        return false;
    memcpy(digits, colon + 1, size - 1);
    return parse_decimal(digits, UINT16_MAX, &port) == digits + size - 1;
}

hlg_bytes strip_port(hlg_bytes element)
{
    const char *text = element.data;

    if (!has_start(element, "[")) {
        const hlg_bytes host = before(element, ':');

        return is_port(text + host.size, element.size - host.size) && is_address(host) ? host
                                                                                       : element;
    }

    const hlg_bytes host = before((hlg_bytes){text + 1, element.size - 1}, ']');
    const hlg_bytes address = before(host, '%');
    const size_t end = host.size + 2;
    return end <= element.size &&
                   (end == element.size || is_port(text + end, element.size - end)) &&
                   before(address, ':').size < address.size && is_address(address)
               ? host
               : element;
}

/* Without the blanks, quotes and bytes outside ASCII, such as a no-break space, at either end. */
static hlg_bytes bare(hlg_bytes element)
{
    const uint8_t *start = element.data, *end = start + element.size;

    while (start < end && (*start <= ' ' || *start > '~' || *start == '"' || *start == '\''))
        start++;
    while (start < end && (end[-1] <= ' ' || end[-1] > '~' || end[-1] == '"' || end[-1] == '\''))
        end--;
    return (hlg_bytes){start, (size_t)(end - start)};
}

static bool has_leading_zero(hlg_bytes element)
{
    const uint8_t *text = element.data;
    size_t dots = 0;
    bool found = false;

    for (size_t i = 0; i < element.size; i++) {
        if (text[i] != '.' && !isdigit(text[i]))
            return false;
        dots += text[i] == '.';
        found |= text[i] == '0' && (i == 0 || text[i - 1] == '.') && i + 1 < element.size &&
                 text[i + 1] != '.';
    }
    return found && dots == 3;
}

static const char *address_miss(hlg_bytes element)
{
    if (is_address(strip_port(element)))
        return "it has a port or brackets; use --strip-port";
    if (is_address(before(strip_port(element), '%')))
        return "it has a zone, after the %, which names an interface of the logging host and is no "
               "part of the address; take it off";
    if (is_address(before(element, '/')))
        return "it is a network, with a length after the /, and not one address";
    if (is_address(strip_port(bare(before(element, ',')))))
        return "it is a list, as in X-Forwarded-For. If that is the whole line, --column 1 "
               "--no-header --ragged reads the first address";
    if (is_address(before(element, ' ')) || is_address(before(element, '\t')))
        return "more follows the address; name its field with --column, and --log or --separator";
    if (has_leading_zero(element))
        return "it has a leading zero, which some programs read as octal; write it without";
    return parses(HLG_CANON_UUID, element) ? "it is a UUID; use --canon uuid" : NULL;
}

static const char *uuid_miss(hlg_bytes element)
{
    const uint8_t *text = element.data;
    size_t digits = 0;

    for (size_t i = 0; i < element.size; i++)
        digits += isxdigit(text[i]) != 0;
    if (is_address(element))
        return "it is an address; use --canon ip";
    if (digits == 32 && element.size <= 40)
        return "its 32 hex digits are not grouped as 8-4-4-4-12, bare or in braces";
    return digits >= 28 && element.size <= 40 ? "it does not have 32 hex digits" : NULL;
}

int reject_spelling(struct batch *batch, size_t index, hlg_canon canon)
{
    const hlg_bytes element = batch->elements[index], inner = bare(element);
    const char *miss = parses(canon, inner)
                           ? "it has blanks, quotes or unseen characters around it; take them off"
                       : canon == HLG_CANON_UUID ? uuid_miss(inner)
                                                 : address_miss(inner);

    return (miss != NULL ? reject_misread_line : reject_line)(
        batch, batch->lines[index], "\"%.*s%s\" does not parse under --canon %s%s%s",
        quoted_size(element), (const char *)element.data,
        element.size > (size_t)quoted_size(element) ? "..." : "", hlg_canon_name(canon),
        miss != NULL ? ": " : "", miss != NULL ? miss : "");
}

static bool is_from_nat64(hlg_bytes element)
{
    static const uint8_t prefix[12] = {0x00, 0x64, 0xff, 0x9b};
    uint8_t form[FORM_SIZE];
    size_t size;

    return (has_start(element, "64:") || has_start(element, "0")) &&
           hlg_canonical(HLG_CANON_IP, element.data, element.size, form, sizeof form, &size) ==
               HLG_OK &&
           size == 16 && memcmp(form, prefix, sizeof prefix) == 0;
}

void watch_for_nat64(const struct batch *batch, hlg_canon canon)
{
    static atomic_bool said;

    for (size_t i = 0; canon == HLG_CANON_IP64 && i < batch->count && !said; i++)
        if (is_from_nat64(batch->elements[i]) && !atomic_exchange(&said, true))
            note("warning: %s has addresses in 64:ff9b::/96, which are IPv4 clients behind NAT64. "
                 "Under ip64 they all count as one; ip64-nat tells them apart",
                 batch->source);
}
