/* Shapes that count: integers, ports and addresses. An address is only text to be counted. */
#include "attack/shapes/shape.h"
#include "common/util/number.h"

#include <hllguard/murmur.h>

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The endings are every three-digit number with its leading zeros, and then each without them. */
static void tabulate_digits(struct shape *shape, unsigned radix)
{
    for (unsigned value = 0; value < radix * radix * radix; value++) {
        uint8_t digits[3];
        size_t zeros = (size_t)(value < radix) + (value < radix * radix);

        for (unsigned i = 3, rest = value; i-- > 0; rest /= radix)
            digits[i] = alphabet_character(ALPHABET_HEX, rest % radix);
        shape->endings[value] = (uint32_t)hlg_load(digits, 3);
        shape->endings[RUN_MAX + value] = (uint32_t)hlg_load(digits + zeros, 3 - zeros);
    }
}

/* The text ends in `value`, which counts up to `last`. The run ends where it gains a digit, or
 * where its fourth digit from the end changes. */
static void count_up(const struct shape *shape, struct run *run, uint64_t value, uint64_t last,
                     uint64_t radix)
{
    uint64_t period = radix;

    for (run->width = 1; run->width < 3 && value >= period; run->width++)
        period *= radix;
    run->window = run->size - run->width;
    run->endings = shape->endings + (value < period ? RUN_MAX + value : value % period);
    run->count = (size_t)(period - value % period);
    if (run->count > last - value)
        run->count = (size_t)(last - value + 1);
}

static void append_decimal(struct run *run, uint64_t value)
{
    run->size += (size_t)snprintf((char *)run->text + run->size, 21, "%" PRIu64, value);
}

static void start_int(const struct shape *shape, uint64_t index, struct run *run)
{
    run->size = 0;
    append_decimal(run, shape->first + index);
    count_up(shape, run, shape->first + index, UINT64_MAX, 10);
}

static void start_u32le(const struct shape *shape, uint64_t index, struct run *run)
{
    const uint64_t value = shape->first + index;

    for (size_t i = 0; i < 4; i++)
        run->text[i] = (uint8_t)(value >> 8 * i);
    run->size = 4;
    run->window = 0;
    run->width = 1;
    run->endings = shape->endings + value % 256;
    run->count = (size_t)(256 - value % 256);
}

/* Runs of addresses are short, so the octets come from the table too. */
static void write_ipv4(const struct shape *shape, uint64_t address, struct run *run)
{
    run->size = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        for (uint32_t digits = shape->endings[RUN_MAX + (address >> shift & 255)]; digits != 0;
             digits >>= 8)
            run->text[run->size++] = (uint8_t)digits;
        if (shift > 0)
            run->text[run->size++] = '.';
    }
}

static void start_ipv4(const struct shape *shape, uint64_t index, struct run *run)
{
    write_ipv4(shape, shape->first + index, run);
    count_up(shape, run, (shape->first + index) % 256, 255, 10);
}

static void start_ipport(const struct shape *shape, uint64_t index, struct run *run)
{
    write_ipv4(shape, shape->first + index / 65536, run);
    run->text[run->size++] = ':';
    append_decimal(run, index % 65536);
    count_up(shape, run, index % 65536, 65535, 10);
}

static void start_ipv6(const struct shape *shape, uint64_t index, struct run *run)
{
    static const uint32_t nothing = 0;
    char *text = (char *)run->text;
    uint8_t address[16];

    memcpy(address, shape->network, sizeof address);
    for (size_t i = 0; i < 8; i++)
        address[15 - i] |= (uint8_t)(index >> 8 * i);
    inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
    run->size = strlen(text);

    const unsigned group = address[14] * 256U + address[15];
    count_up(shape, run, group, 65535, 16);
    if (group == 0 || strchr(text, '.') != NULL) { /* written as :: or as IPv4: a run of one */
        run->window = run->size - 1;
        run->width = 0;
        run->endings = &nothing;
        run->count = 1;
    }
}

static const char *parse_bounds(struct shape *shape, const char *text, uint64_t highest)
{
    uint64_t last;

    text = parse_decimal(text, highest, &shape->first);
    text = text != NULL && *text == '-' ? parse_decimal(text + 1, highest, &last) : NULL;
    if (text == NULL || *text != '\0')
        return highest == UINT32_MAX ? "write the range as A-B, from 0 to 4294967295"
                                     : "write the range as A-B, from 0 to 18446744073709551615";
    if (last < shape->first)
        return "the range ends before it starts";
    shape->size = last - shape->first < SHAPE_SIZE_MAX ? last - shape->first + 1 : SHAPE_SIZE_MAX;
    return NULL;
}

static const char *parse_int(struct shape *shape, const char *text)
{
    shape->start_run = start_int;
    shape->integers = true;
    tabulate_digits(shape, 10);
    return parse_bounds(shape, text, UINT64_MAX);
}

static const char *parse_port(struct shape *shape, const char *text)
{
    return *text != '\0' ? "port takes no argument" : parse_int(shape, "0-65535");
}

static const char *parse_u32le(struct shape *shape, const char *text)
{
    shape->start_run = start_u32le;
    shape->binary = true;
    for (uint32_t byte = 0; byte < 256; byte++)
        shape->endings[byte] = byte;
    return parse_bounds(shape, text, UINT32_MAX);
}

/* The host bits of the address are ignored, as in a routing table. */
static bool parse_network(struct shape *shape, const char *text, int family, unsigned bits)
{
    char address[INET6_ADDRSTRLEN] = "";
    const size_t size = strcspn(text, "/");
    uint64_t prefix;

    if (size >= sizeof address || text[size] != '/')
        return false;
    memcpy(address, text, size);
    text = parse_decimal(text + size + 1, bits, &prefix);
    if (text == NULL || *text != '\0' || inet_pton(family, address, shape->network) != 1)
        return false;
    for (uint64_t bit = prefix; bit < bits; bit++)
        shape->network[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);
    shape->size = bits - prefix < 62 ? UINT64_C(1) << (bits - prefix) : SHAPE_SIZE_MAX;
    shape->canon = HLG_CANON_IP;
    return true;
}

static const char *parse_ipv4(struct shape *shape, const char *text)
{
    if (!parse_network(shape, text, AF_INET, 32))
        return "write an IPv4 network as in 198.51.100.0/24";
    for (size_t i = 0; i < 4; i++)
        shape->first = shape->first * 256 + shape->network[i];
    shape->start_run = start_ipv4;
    tabulate_digits(shape, 10);
    return NULL;
}

static const char *parse_ipport(struct shape *shape, const char *text)
{
    const char *problem = parse_ipv4(shape, text);

    shape->start_run = start_ipport;
    shape->size *= 65536;
    shape->canon = HLG_CANON_NONE;
    return problem;
}

static const char *parse_ipv6(struct shape *shape, const char *text)
{
    if (!parse_network(shape, text, AF_INET6, 128))
        return "write an IPv6 network as in 2001:db8::/64";
    shape->start_run = start_ipv6;
    shape->ipv6 = true;
    tabulate_digits(shape, 16);
    return NULL;
}

const struct shape_kind port_shape = {"port", parse_port};
const struct shape_kind int_shape = {"int:A-B", parse_int};
const struct shape_kind ipv4_shape = {"ipv4:CIDR", parse_ipv4};
const struct shape_kind ipv6_shape = {"ipv6:CIDR", parse_ipv6};
const struct shape_kind ipport_shape = {"ipport:CIDR", parse_ipport};
const struct shape_kind u32le_shape = {"u32le:A-B", parse_u32le};
