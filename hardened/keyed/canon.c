/* Canonical forms: one string of bytes for all the spellings of an identity. */
#include <hllguard/key.h>
#include <hllguard/murmur.h>

#include <arpa/inet.h>
#include <string.h>

enum {
    FIXED_FORM_MAX = 16,
    PORT_DIGITS_MAX = 5
};

/* Each returns the size of the form, or SIZE_MAX with `form` untouched. */
typedef size_t canonicaliser(const char *text, size_t size, uint8_t *form);

static size_t verbatim(const char *text, size_t size, uint8_t *form)
{
    memmove(form, text, size);
    return size;
}

/* Not tolower(), which follows the locale. */
static uint8_t lower(char character)
{
    return (uint8_t)(character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_in_zone(char character)
{
    return is_digit(character) || (lower(character) >= 'a' && lower(character) <= 'z') ||
           character == '.' || character == '_' || character == '-';
}

/* Takes off a port, then brackets, then a zone. Digits after a ':' are a port only if a ']' or a
 * '.' comes before, since otherwise they can be the last group of an IPv6 address. */
static hlg_bytes bare_address(const char *text, size_t size)
{
    size_t at = size;

    while (at > 0 && size - at < PORT_DIGITS_MAX && is_digit(text[at - 1]))
        at--;
    if (at > 1 && at < size && text[at - 1] == ':' &&
        (text[at - 2] == ']' || memchr(text, '.', at) != NULL))
        size = at - 1;
    if (size >= 2 && text[0] == '[' && text[size - 1] == ']') {
        text++;
        size -= 2;
    }
    for (at = size; at > 0 && is_in_zone(text[at - 1]);)
        at--;
    return (hlg_bytes){text, at > 0 && at < size && text[at - 1] == '%' ? at - 1 : size};
}

static size_t parse_address(const char *text, size_t size, uint8_t *form)
{
    char terminated[INET6_ADDRSTRLEN];
    struct in6_addr six;
    struct in_addr four;

    if (size >= sizeof terminated || memchr(text, '\0', size) != NULL)
        return SIZE_MAX;
    memcpy(terminated, text, size);
    terminated[size] = '\0';
    if (inet_pton(AF_INET, terminated, &four) == 1)
        return verbatim((const char *)&four, 4, form);
    if (inet_pton(AF_INET6, terminated, &six) != 1)
        return SIZE_MAX;
    if (IN6_IS_ADDR_V4MAPPED(&six))
        return verbatim((const char *)six.s6_addr + 12, 4, form);
    return verbatim((const char *)six.s6_addr, 16, form);
}

static size_t ip(const char *text, size_t size, uint8_t *form)
{
    const size_t written = parse_address(text, size, form);

    if (written != SIZE_MAX)
        return written;

    const hlg_bytes bare = bare_address(text, size);
    return parse_address(bare.data, bare.size, form);
}

/* Everyone behind a NAT64 gateway or a Teredo server has the same first 8 bytes, so such a client
 * is the IPv4 address at the end, which Teredo inverts. */
static size_t ip64(const char *text, size_t size, uint8_t *form)
{
    static const uint8_t nat64[12] = {0x00, 0x64, 0xff, 0x9b}, teredo[4] = {0x20, 0x01};
    const size_t written = ip(text, size, form);

    if (written != 16)
        return written;

    const bool inverted = memcmp(form, teredo, sizeof teredo) == 0;
    if (!inverted && memcmp(form, nat64, sizeof nat64) != 0)
        return 8;
    for (size_t i = 0; i < 4; i++)
        form[i] = inverted ? (uint8_t)~form[12 + i] : form[12 + i];
    return 4;
}

static bool has_prefix(const char *text, size_t size, const char *prefix)
{
    for (size_t i = 0; prefix[i] != '\0'; i++)
        if (i == size || lower(text[i]) != (uint8_t)prefix[i])
            return false;
    return true;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Sets the top bit of each byte that is from `low` to `high`, if all eight are ASCII. */
static uint64_t within(uint64_t bytes, unsigned low, unsigned high)
{
    return (bytes + EACH_BYTE(0x80 - low)) & ~(bytes + EACH_BYTE(0x7f - high));
}

/* Decodes two groups of four hex digits, and makes `faults` non-zero if they are not that. An
 * identifier is no secret, so it can do without sodium_hex2bin, which costs several SipHashes. */
static inline uint64_t four_bytes(const uint8_t *first, const uint8_t *second, uint64_t *faults)
{
    const uint64_t text = hlg_load32(first) | hlg_load32(second) << 32;
    const uint64_t digits = within(text, '0', '9') | within(text | EACH_BYTE(0x20), 'a', 'f');
    uint64_t values = (text & EACH_BYTE(15)) + 9 * (text >> 6 & EACH_BYTE(1));

    *faults |= (text | ~digits) & EACH_BYTE(0x80);
    values = (values << 4 | values >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    values = (values | values >> 8) & UINT64_C(0x0000ffff0000ffff);
    return (values | values >> 16) & UINT32_MAX;
}

static size_t uuid(const char *text, size_t size, uint8_t *form)
{
    static const char urn[] = "urn:uuid:";

    if (has_prefix(text, size, urn)) {
        text += sizeof urn - 1;
        size -= sizeof urn - 1;
    } else if (size >= 2 && text[0] == '{' && text[size - 1] == '}') {
        text++;
        size -= 2;
    }

    const bool hyphenated =
        size == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
    if (size != 32 && !hyphenated)
        return SIZE_MAX;

    const uint8_t *at = (const uint8_t *)text;
    const size_t gap = hyphenated;
    uint64_t faults = 0, halves[2];

    halves[0] = four_bytes(at, at + 4, &faults);
    halves[0] |= four_bytes(at + 8 + gap, at + 12 + 2 * gap, &faults) << 32;
    halves[1] = four_bytes(at + 16 + 3 * gap, at + 20 + 4 * gap, &faults);
    halves[1] |= four_bytes(at + 24 + 4 * gap, at + 28 + 4 * gap, &faults) << 32;
    if (faults != 0)
        return SIZE_MAX;
    hlg_store64(form, halves[0]);
    hlg_store64(form + 8, halves[1]);
    return 16;
}

static size_t fold(const char *text, size_t size, uint8_t *form)
{
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\t'))
        size--;
    for (; size > 0 && (*text == ' ' || *text == '\t'); size--)
        text++;
    for (size_t i = 0; i < size; i++)
        form[i] = lower(text[i]);
    return size;
}

static const struct {
    const char *name;
    canonicaliser *apply;
} forms[] = {
    [HLG_CANON_NONE] = {"none", verbatim}, [HLG_CANON_IP] = {"ip", ip},
    [HLG_CANON_IP64] = {"ip64", ip64},     [HLG_CANON_UUID] = {"uuid", uuid},
    [HLG_CANON_FOLD] = {"fold", fold},     [HLG_CANON_IP64_NAT] = {"ip64-nat", ip64},
};

const char *hlg_canon_name(hlg_canon canon)
{
    return (size_t)canon < sizeof forms / sizeof *forms ? forms[canon].name : NULL;
}

hlg_status hlg_canonical(hlg_canon canon, const void *element, size_t size, void *form,
                         size_t capacity, size_t *form_size)
{
    if (hlg_canon_name(canon) == NULL)
        return HLG_ERR_ARGUMENT;
    if (capacity < size || capacity < FIXED_FORM_MAX)
        return HLG_ERR_BUFFER;

    size_t written = forms[canon].apply(size > 0 ? element : "", size, form);
    if (written == SIZE_MAX)
        return HLG_ERR_ELEMENT;
    *form_size = written;
    return HLG_OK;
}
