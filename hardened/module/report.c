#include "hardened/module/report.h"

#include "hardened/module/commands.h"
#include "hardened/module/keys.h"

#define ERROR_CODE "HLLGUARD "

unsigned long long statistics[STATISTICS];

static const char *const names[STATISTICS] = {
    [KEYED_ADDS] = "keyed_adds",
    [KEYED_ELEMENTS] = "keyed_elements",
    [PLAIN_ADDS] = "plain_adds",
    [NEAR_MISS_ADDS] = "near_miss_adds",
    [UNPARSED_ELEMENTS] = "unparsed_elements",
    [REFUSED_ADDS] = "refused_adds",
    [REFUSED_UNIONS] = "refused_unions",
    [FAULTY_COMPANIONS] = "faulty_companions",
    [FAILED_RELOADS] = "failed_reloads",
};

const char *fingerprint_or_plain(const struct master *master)
{
    return master->key != NULL ? master->fingerprint : POLICY_PLAIN;
}

void report_info(struct info *info, int in_crash_report)
{
    char others[MASTERS_MAX * (HLG_KEY_ID_LENGTH + 1)] = "", *end = others;

    (void)in_crash_report; /* nothing here is secret */
    for (size_t i = 1; i < keyring->count; i++)
        end = stpcpy(stpcpy(end, i > 1 ? "," : ""), fingerprint_or_plain(&keyring->masters[i]));
    api.InfoAddSection(info, "");
    api.InfoAddFieldCString(info, "version", HLG_VERSION);
    api.InfoAddFieldULongLong(info, "policy_version", (unsigned)keyring->policy->version);
    api.InfoAddFieldCString(info, "key_fingerprint", fingerprint_or_plain(keyring->masters));
    api.InfoAddFieldCString(info, "other_fingerprints", others);
    api.InfoAddFieldULongLong(info, "locked_out_users", lockouts.users);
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
    char *end = result.text + 1;

    for (size_t i = 0; i < name.size && i < SHOWN_BYTES; i++) {
        if (bytes[i] < ' ' || bytes[i] > '~' || bytes[i] == '"' || bytes[i] == '\\')
            end += snprintf(end, sizeof "\\xff", "\\x%02x", bytes[i]);
        else
            *end++ = (char)bytes[i];
    }
    snprintf(end, sizeof "\"...", name.size > SHOWN_BYTES ? "\"..." : "\"");
    return result;
}
