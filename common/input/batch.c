#include "common/input/batch.h"

#include <inttypes.h>
#include <stdarg.h>

int refuse_file(struct batch *batch, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(batch->error, sizeof batch->error, format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

__attribute__((format(printf, 4, 0))) static int
reject(struct batch *batch, uint64_t line, const char *hint, const char *format, va_list arguments)
{
    if (batch->first_skipped == 0 || line < batch->first_skipped) {
        batch->first_skipped = line;
        vsnprintf(batch->first_cause, sizeof batch->first_cause, format, arguments);
    }
    if (!batch->format->skip_invalid)
        return refuse_file(batch, "line %" PRIu64 ": %s%s", batch->first_skipped,
                           batch->first_cause, hint);
    batch->skipped++;
    return EXIT_DONE;
}

int reject_line(struct batch *batch, uint64_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    const int code = reject(batch, line, "; mend it, or use --skip-invalid to leave such lines out",
                            format, arguments);
    va_end(arguments);
    return code;
}

int reject_misread_line(struct batch *batch, uint64_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    const int code = reject(batch, line, "", format, arguments);
    va_end(arguments);
    return code;
}
