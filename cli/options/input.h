/* The options that fill a struct input_format. They end a command's rows, or precede a heading. */
#ifndef CLI_OPTIONS_INPUT_H
#define CLI_OPTIONS_INPUT_H

#include "cli/options/options.h"
#include "common/input/input.h"

// clang-format off
#define INPUT_OPTIONS(into) \
    HEADING("input"), \
    TEXT("column", 0, (into).column, "NAME|N", "the identifier's column in a table, or its field in a log"), \
    FLAG("hex", 0, (into).hex, "each line is an element in hex"), \
    FLAG("null", 'z', (into).nul, "each element ends with a NUL byte, not a line feed"), \
    TEXTS("missing", (into).missing, "TEXT", "a value that means \"no value\"; may be repeated"), \
    TEXT("forwarded", 0, (into).forwarded, "WHICH", "from a list of addresses take first, last, or the Nth from the right"), \
    FLAG("strip-port", 0, (into).strip_port, "read A.B.C.D:PORT, [V6]:PORT and [V6] as their address"), \
    FLAG("verbatim", 0, (into).verbatim, "every line or cell is an identifier, whatever it looks like"), \
    FLAG("skip-invalid", 0, (into).skip_invalid, "skip and count lines and elements that do not parse"), \
    HEADING("input from a log"), \
    TEXT("log", 0, (into).log, "KIND", "combined, w3c, zeek or json"), \
    TEXT("log-format", 0, (into).log_format, "TEXT", "the string of nginx's log_format or Apache's LogFormat"), \
    HEADING("input from a table"), \
    TEXT("separator", 0, (into).separator, "C", "the separator, or `tab` (default: comma; tab for *.tsv)"), \
    FLAG("no-header", 0, (into).no_header, "with --column N, the first row is data"), \
    TEXT("header-line", 0, (into).header_line, "N", "the header is on this line, and all above it is a title"), \
    FLAG("no-footer", 0, (into).no_footer, "the last row is data, even if it looks like a total"), \
    FLAG("no-quotes", 0, (into).no_quotes, "a quote in a cell is an ordinary character"), \
    FLAG("ragged", 0, (into).ragged, "rows may have more or fewer cells than the header"), \
    HEADING("times in the input"), \
    TEXT("zone", 0, (into).zone, "NAME", "of the service's days: UTC, Asia/Shanghai or +08:00, say"), \
    TEXT("time", 0, (into).time, "FIELD", "the field that --since and --until look at"), \
    TEXT("since", 0, (into).since, "TIME", "only rows from this time on"), \
    TEXT("until", 0, (into).until, "TIME", "only rows before this time"), \
    TEXT("time-format", 0, (into).time_format, "F", "how times are written, for strptime (default: any usual form)")
// clang-format on

#endif
