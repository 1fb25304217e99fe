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
    SHOWN = FIRST_SHOWN + LAST_SHOWN,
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

struct outline {
    struct part parts[SHOWN];
    size_t count;
    size_t left_out;  /* opcodes or entries, after the first parts */
    size_t registers; /* that the runs cover */
    size_t lowest, highest;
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

static void add_part(struct outline *outline, struct part part)
{
    struct part *last = &outline->parts[outline->count > 0 ? outline->count - 1 : 0];

    outline->registers += part.kind == PART_RUN ? part.number : 0;
    outline->lowest = smaller(outline->lowest, part.rank);
    outline->highest = larger(outline->highest, part.rank);
    if (outline->count > 0 && last->kind == part.kind && last->number == part.number &&
        last->rank == part.rank) {
        last->times++;
        return;
    }
    if (outline->count == SHOWN) {
        struct part *oldest = &outline->parts[FIRST_SHOWN];

        outline->left_out += oldest->times;
        memmove(oldest, oldest + 1, (LAST_SHOWN - 1) * sizeof *oldest);
        outline->count--;
    }
    part.times = 1;
    outline->parts[outline->count++] = part;
}

static void outline_opcodes(struct outline *outline, const uint8_t *body, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = opcode_size(body[at]);
        add_part(outline, length > size - at
                              ? (struct part){PART_CUT, 1}
                              : (struct part){PART_RUN, opcode_run(body + at, length),
                                              opcode_rank(body[at])});
    }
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

static void outline_entries(struct outline *outline, const uint8_t *body, size_t size)
{
    for (size_t at = 0; at < size; at += 4)
        add_part(outline, size - at < 4 ? (struct part){PART_CUT, size - at} : entry_at(body + at));
}

static size_t dense_rank(const uint8_t *body, size_t size, size_t index, bool is_ascii)
{
    const size_t at = index * 6 / 8;

    return is_ascii ? (uint8_t)(body[index] - '0')
                    : hlg_load(body + at, smaller(2, size - at)) >> index * 6 % 8 & 63;
}

static void outline_dense(struct outline *outline, const uint8_t *body, size_t size, bool is_ascii)
{
    const size_t registers = is_ascii ? size : size * 8 / 6;

    for (size_t start = 0, end = 0; start < registers; start = end) {
        const size_t rank = dense_rank(body, size, start, is_ascii);

        while (end < registers && dense_rank(body, size, end, is_ascii) == rank)
            end++;
        add_part(outline, (struct part){PART_RUN, end - start, rank});
    }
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

static void say_body(struct description *description, uint8_t tag, const uint8_t *body, size_t size)
{
    struct outline outline = {.lowest = SIZE_MAX};
    const bool is_dense = tag == 0 || tag == 'd';

    if (is_dense)
        outline_dense(&outline, body, size, tag == 'd');
    else
        (tag == 1 ? outline_opcodes : outline_entries)(&outline, body, size);
    if (is_dense && outline.left_out > 0) {
        say(description, "%s registers of ranks %zu to %zu", grouped(outline.registers).text,
            outline.lowest, outline.highest);
        return;
    }
    if (outline.count == 0)
        say(description, "no registers");
    for (size_t i = 0; i < outline.count; i++) {
        if (i == FIRST_SHOWN && outline.left_out > 0)
            say(description, ", %s more", grouped(outline.left_out).text);
        say(description, "%s", i > 0 ? ", " : "");
        say_part(description, &outline.parts[i]);
    }
    if (tag == 1 && (outline.count > 1 || outline.parts[0].times > 1))
        say(description, "; %s registers in all", grouped(outline.registers).text);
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
    say_body(&description, tag, bytes + header, value.size - header);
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
