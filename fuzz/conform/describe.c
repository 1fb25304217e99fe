#include "fuzz/conform/describe.h"
#include "common/util/number.h"
#include "fuzz/conform/opcodes.h"

#include <hllguard/murmur.h>
#include <hllguard/value.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_SHOWN = 3,
    LAST_SHOWN = 2,
    BYTES_SHOWN = 20
};

/* Neighbouring opcodes or entries that are alike. */
struct part {
    enum {
        PART_RUN,       /* `number` registers of `rank` */
        PART_ENTRY,     /* the register `number` has `rank` */
        PART_BAD_ENTRY, /* it holds the byte `number`, which is not a digit */
        PART_CUT        /* the value ends after `number` of its bytes */
    } kind;
    size_t number, rank, times;
};

/* What follows the header. `at` and `end` count bytes or, in a dense value, registers. */
struct body {
    uint8_t tag;
    const uint8_t *bytes;
    size_t at, end;
};

__attribute__((format(printf, 2, 3))) static void say(struct description *description,
                                                      const char *format, ...)
{
    const size_t used = strlen(description->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(description->text + used, sizeof description->text - used, format, arguments);
    va_end(arguments);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static struct part entry_at(const uint8_t *bytes)
{
    static const char digits[] = ENTRY_DIGITS;
    size_t entry = 0;

    for (size_t i = 0; i < 4; i++) {
        const char *digit = memchr(digits, bytes[i], sizeof digits - 1);

        if (digit == NULL)
            return (struct part){PART_BAD_ENTRY, bytes[i]};
        entry = entry << 6 | (size_t)(digit - digits);
    }
    return (struct part){PART_ENTRY, entry >> 6, entry & 63};
}

static size_t dense_rank(const struct body *body)
{
    const size_t first = body->at * 6, last = first + 5;

    if (body->tag == 'd')
        return (uint8_t)(body->bytes[body->at] - '0');
    return (size_t)(body->bytes[first / 8] | body->bytes[last / 8] << 8) >> first % 8 & 63;
}

/* Reads one opcode, one entry, or one run of equal dense registers. */
static struct part next_unit(struct body *body)
{
    const size_t start = body->at;

    if (body->tag == 0 || body->tag == 'd') {
        const size_t rank = dense_rank(body);

        while (body->at < body->end && dense_rank(body) == rank)
            body->at++;
        return (struct part){PART_RUN, body->at - start, rank};
    }
    const uint8_t *unit = body->bytes + start;

    body->at += body->tag == 's' ? 4 : opcode_size(*unit);
    if (body->at > body->end)
        return (struct part){PART_CUT, body->end - start};
    if (body->tag == 's')
        return entry_at(unit);
    return (struct part){PART_RUN, opcode_run(unit, body->at - start), opcode_rank(*unit)};
}

static struct part next_part(struct body *body)
{
    struct part part = next_unit(body);
    struct body ahead = *body;

    for (part.times = 1; ahead.at < ahead.end; part.times++, *body = ahead) {
        const struct part next = next_unit(&ahead);

        if (next.kind != part.kind || next.number != part.number || next.rank != part.rank)
            break;
    }
    return part;
}

static void say_part(struct description *description, const struct part *part)
{
    const struct numeral number = grouped(part->number);

    if (part->times > 1)
        say(description, part->kind == PART_RUN ? "%s runs of " : "%s times ",
            grouped(part->times).text);
    if (part->kind == PART_RUN && part->rank == 0)
        say(description, "%s empty register%s", number.text, plural(part->number));
    else if (part->kind == PART_RUN)
        say(description, "%s register%s of rank %zu", number.text, plural(part->number),
            part->rank);
    else if (part->kind == PART_ENTRY)
        say(description, "register %s at rank %zu", number.text, part->rank);
    else if (part->kind == PART_BAD_ENTRY)
        say(description, "an entry with the byte 0x%02zx", part->number);
    else
        say(description, "only %s byte%s of the next", number.text, plural(part->number));
}

/* Of a long body, it shows the first parts, the last, and the one that is repeated most. */
static void say_body(struct description *description, struct body body)
{
    size_t count = 0, registers = 0, lowest = SIZE_MAX, highest = 0, most = 1;

    for (struct body rest = body; rest.at < rest.end; count++) {
        const struct part part = next_part(&rest);

        registers += part.kind == PART_RUN ? part.number * part.times : 0;
        lowest = smaller(lowest, part.rank);
        highest = larger(highest, part.rank);
        most = larger(most, part.times);
    }
    if (count == 0)
        say(description, "no registers");
    if (count > FIRST_SHOWN + LAST_SHOWN && (body.tag == 0 || body.tag == 'd')) {
        say(description, "%s registers of ranks %zu to %zu", grouped(registers).text, lowest,
            highest);
        return;
    }
    for (size_t i = 0, left_out = 0; i < count; i++) {
        const struct part part = next_part(&body);

        if (i >= FIRST_SHOWN && i + LAST_SHOWN < count && (part.times < most || most == 1)) {
            left_out += part.times;
            continue;
        }
        if (left_out > 0)
            say(description, ", %s more", grouped(left_out).text);
        say(description, "%s", i > 0 ? ", " : "");
        say_part(description, &part);
        left_out = 0;
        most += part.times == most && most > 1; /* only the first of equals is shown */
    }
    if (body.tag == 1 && (count > 1 || most > 1))
        say(description, "; %s registers in all", grouped(registers).text);
}

struct description describe_value(hlg_bytes value)
{
    const uint8_t *bytes = value.data;
    const uint8_t tag = value.size >= 5 && memcmp(bytes, "HYLL", 4) == 0 ? bytes[4] : UINT8_MAX;
    const bool is_ascii = tag == 'd' || tag == 's';
    const size_t header = is_ascii ? 5 : 16;
    struct description description = {""};

    say(&description, "%s byte%s", grouped(value.size).text, plural(value.size));
    if ((tag > 1 && !is_ascii) || value.size < header) {
        for (size_t i = 0; i < value.size && i < BYTES_SHOWN; i++)
            say(&description, i == 0 ? ", in hex: %02x" : " %02x", bytes[i]);
        say(&description, "%s", value.size > BYTES_SHOWN ? " and so on" : "");
        return description;
    }
    say(&description, ", %s %s", is_ascii ? "ASCII" : "Redis",
        tag == 0 || tag == 'd' ? "dense" : "sparse");
    if (!is_ascii && bytes[15] < 0x80)
        say(&description, ", with a cached count of %s", grouped(hlg_load(bytes + 8, 8)).text);
    say(&description, ": ");
    say_body(&description,
             (struct body){tag, bytes + header, 0, (value.size - header) * 8 / (tag == 0 ? 6 : 8)});
    return description;
}

struct description describe_verdict(hlg_bytes value)
{
    struct description description = {""};
    hlg_value_info info;

    hlg_value_inspect(value.data, value.size, &info);
    say(&description, "%s", hlg_verdict_name(info.verdict));
    if (info.offset > 0 && info.reason != HLG_REASON_OVERSIZED)
        say(&description, " at byte %s", grouped(info.offset).text);
    if (info.verdict != HLG_VERDICT_VALID)
        say(&description, ", since %s", hlg_reason_text(info.reason));
    return description;
}
