#include "hardened/module/report.h"

#include "hardened/module/keys.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ERROR_CODE "HLLGUARD "

unsigned long long statistics[STATISTICS];

static const char *const names[STATISTICS] = {
    [KEYED_ADDS] = "keyed_adds",
    [TOKEN_ADDS] = "token_adds",
    [PLAIN_ADDS] = "plain_adds",
    [NEAR_MISS_ADDS] = "near_miss_adds",
    [SKIPPED_ADDS] = "skipped_adds",
    [REFUSED_ADDS] = "refused_adds",
    [REFUSED_UNIONS] = "refused_unions",
    [KEYED_ELEMENTS] = "keyed_elements",
    [SKIPPED_ELEMENTS] = "skipped_elements",
};

void report_info(struct info *info, int in_crash_report)
{
    (void)in_crash_report; /* nothing here is secret */
    api.InfoAddSection(info, "");
    api.InfoAddFieldCString(info, "version", HLG_VERSION);
    api.InfoAddFieldCString(info, "key_fingerprint", keys_fingerprint());
    for (size_t i = 0; i < STATISTICS; i++)
        api.InfoAddFieldULongLong(info, names[i], statistics[i]);
}

/* Tells whether the count has reached a power of ten. */
static bool count_one(enum statistic statistic)
{
    unsigned long long count = ++statistics[statistic];

    while (count % 10 == 0)
        count /= 10;
    return count == 1;
}

void report_warning(struct context *context, enum statistic statistic, const struct string *key,
                    const char *what)
{
    if (count_one(statistic))
        api.Log(context, "warning", "%s is now %llu: %s %s", names[statistic],
                statistics[statistic], shown(key).text, what);
}

bool refuse(struct context *context, enum statistic statistic, const char *format, ...)
{
    char error[4 * sizeof(struct shown) + 512] = ERROR_CODE;
    char *message = error + strlen(ERROR_CODE);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof error - strlen(ERROR_CODE), format, arguments);
    va_end(arguments);
    if (count_one(statistic))
        api.Log(context, "warning", "%s is now %llu: %s", names[statistic], statistics[statistic],
                message);
    api.ReplyWithError(context, error);
    return false;
}

struct shown shown(const struct string *key)
{
    const hlg_bytes name = bytes_of(key);
    const uint8_t *bytes = name.data;
    struct shown result = {"\""};
    size_t size = 1;

    for (size_t i = 0; i < name.size && i < SHOWN_BYTES; i++) {
        char *end = result.text + size;

        if (bytes[i] < ' ' || bytes[i] > '~')
            size += (size_t)snprintf(end, sizeof "\\xff", "\\x%02x", bytes[i]);
        else
            size += (size_t)snprintf(end, sizeof "\\\"", "%s%c",
                                     strchr("\"\\", bytes[i]) ? "\\" : "", bytes[i]);
    }
    snprintf(result.text + size, sizeof result.text - size,
             name.size > SHOWN_BYTES ? "\"..." : "\"");
    return result;
}
