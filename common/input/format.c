#include "common/input/format.h"

static const char *table_option(const struct input_format *format)
{
    return format->separator != NULL   ? "--separator"
           : format->no_header         ? "--no-header"
           : format->header_line.given ? "--header-line"
           : format->no_footer         ? "--no-footer"
           : format->no_quotes         ? "--no-quotes"
           : format->ragged            ? "--ragged"
                                       : NULL;
}

int check_format(const struct input_format *format)
{
    const char *option = table_option(format);

    if (format->nul && (format->hex || format->column != NULL))
        return fail(EXIT_USAGE, "-z goes with neither --hex nor --column");
    if (option != NULL && format->log != NULL)
        return fail(EXIT_USAGE, "%s is for CSV and TSV, and does not go with --log", option);
    if (option != NULL && format->column == NULL)
        return fail(EXIT_USAGE, "%s and the other options of a table need --column", option);
    if (format->column == NULL && (format->log != NULL || format->field_count > 0))
        return fail(EXIT_USAGE, "name the field that holds the identifier, with --column");
    if (format->no_header && format->header_line.given)
        return fail(EXIT_USAGE, "give --no-header or --header-line, not both");
    return EXIT_DONE;
}

bool is_missing(const struct input_format *format, hlg_bytes value)
{
    for (size_t i = 0; i < format->missing.count; i++)
        if (is_text(value, format->missing.items[i]))
            return true;
    return false;
}
