#include "hardened/survey/period.h"

#include <string.h>
#include <time.h>

/* In a picture, 9 stands for any digit. Only this century's times are told from other numbers. */
static const struct {
    const char *picture, *layout;
    long long length;
} forms[] = {
    {"2099-99-99T99", "%Y-%m-%dT%H", HOUR},
    {"2099-99-99-99", "%Y-%m-%d-%H", HOUR},
    {"2099999999", "%Y%m%d%H", HOUR},
    {"2099-99-99", "%Y-%m-%d", DAY},
    {"20999999", "%Y%m%d", DAY},
    {"2099-99", "%Y-%m", 31LL * DAY},
    {"1999999999", "%s", DAY},
};

static bool fits(const char *text, const char *picture)
{
    while (*picture == '9' ? *text >= '0' && *text <= '9' : *text == *picture && *text != '\0')
        text++, picture++;
    return *text == '\0' && *picture == '\0';
}

struct period period_of(hlg_bytes text)
{
    char copy[16] = "";

    if (text.size == 0 || text.size >= sizeof copy)
        return (struct period){0};
    memcpy(copy, text.data, text.size);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        struct tm parts = {.tm_mday = 1};
        const char *end =
            fits(copy, forms[i].picture) ? strptime(copy, forms[i].layout, &parts) : NULL;

        if (end == copy + text.size) {
            const long long start = timegm(&parts);

            return (struct period){start, start + forms[i].length};
        }
    }
    return (struct period){0};
}

bool is_period_separator(char byte)
{
    return byte != '\0' && strchr(":._/|#", byte) != NULL;
}

struct period period_in(hlg_bytes name)
{
    const char *text = name.data;
    struct period found = {0};

    for (size_t end = name.size, at = end; end > 0 && found.end == 0; end = at -= at > 0) {
        while (at > 0 && !is_period_separator(text[at - 1]))
            at--;
        found = period_of((hlg_bytes){text + at, end - at});
    }
    return found;
}

struct period period_around(struct period first, struct period second)
{
    if (first.end == 0 || second.end == 0)
        return first.end == 0 ? second : first;
    return (struct period){first.start < second.start ? first.start : second.start,
                           first.end > second.end ? first.end : second.end};
}
