/* The options that fill a struct input_format. */
#ifndef CLI_OPTIONS_INPUT_H
#define CLI_OPTIONS_INPUT_H

#include "cli/options/options.h"
#include "common/input/elements.h"

// clang-format off
#define INPUT_OPTIONS(into) \
    FLAG("hex", 0, (into).hex, "each line is an element in hex"), \
    FLAG("null", 'z', (into).nul, "each element ends with a NUL byte, not a line feed"), \
    TEXT("column", 0, (into).column, "NAME|N", "read this column of CSV or TSV, counting from 1"), \
    TEXT("log", 0, (into).log, "KIND", "combined, w3c, zeek or json; --column then names a field"), \
    TEXT("separator", 0, (into).separator, "C", "the separator, or `tab` (default: comma; tab for *.tsv)"), \
    FLAG("no-header", 0, (into).no_header, "with --column N, the first row is data"), \
    NUMBER("header-line", 0, (into).header_line, 1, INT64_MAX, "the header is on this line, and all above it is a title"), \
    FLAG("no-footer", 0, (into).no_footer, "the last rows are data, even if they look like totals"), \
    FLAG("no-quotes", 0, (into).no_quotes, "a quote in a cell is an ordinary character"), \
    FLAG("ragged", 0, (into).ragged, "rows may have more or fewer cells than the first"), \
    TEXTS("missing", (into).missing, "TEXT", "a cell that means \"no value\"; may be repeated"), \
    FLAG("strip-port", 0, (into).strip_port, "read A.B.C.D:PORT, [V6]:PORT and [V6] as their address"), \
    FLAG("skip-invalid", 0, (into).skip_invalid, "skip and count lines and elements that do not parse")
// clang-format on

#endif
