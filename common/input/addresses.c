#include "common/input/addresses.h"

#include "common/util/number.h"

#include <arpa/inet.h>

static bool is_in_family(int family, const char *start, const char *end)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;

    if (family == AF_INET6)
        end = find_byte(start, end, '%'); /* a zone */
    if (end - start < 2 || end - start >= INET6_ADDRSTRLEN || find_byte(start, end, '\0') < end)
        return false;
    *(char *)mempcpy(text, start, (size_t)(end - start)) = '\0';
    return inet_pton(family, text, &address) == 1;
}

static bool is_port(const char *colon, const char *end)
{
    uint64_t port;

    return end - colon >= 2 && end - colon <= 6 && colon[0] == ':' && colon[1] != '-' &&
           parse_int64(colon + 1, (size_t)(end - colon - 1), &port) && port <= UINT16_MAX;
}

hlg_bytes strip_port(hlg_bytes text)
{
    const char *start = text.data, *end = end_of(text);
    const char *stop = find_byte(start, end, has_start(text, "[") ? ']' : ':');

    if (stop == end)
        return text;
    if (*stop == ':')
        return is_port(stop, end) && is_in_family(AF_INET, start, stop) ? bytes_between(start, stop)
                                                                        : text;
    return (stop + 1 == end || is_port(stop + 1, end)) && is_in_family(AF_INET6, start + 1, stop)
               ? bytes_between(start + 1, stop)
               : text;
}

bool is_address(hlg_bytes text)
{
    text = strip_port(text);
    return is_in_family(AF_INET, text.data, end_of(text)) ||
           is_in_family(AF_INET6, text.data, end_of(text));
}

bool has_address(hlg_bytes text)
{
    for (const char *word = text.data, *end = end_of(text), *gap; word < end; word = gap + 1)
        if (is_address(bytes_between(word, gap = find_byte(word, end, ' '))))
            return true;
    return false;
}

/* Takes the last item off a list. `list->data` is NULL once the first has been taken. */
static hlg_bytes take_last_item(hlg_bytes *list)
{
    const char *start = list->data, *end = end_of(*list), *comma = memrchr(start, ',', list->size);

    *list = comma != NULL ? bytes_between(start, comma) : (hlg_bytes){NULL, 0};
    return without_spaces(bytes_between(comma != NULL ? comma + 1 : start, end));
}

bool is_address_list(hlg_bytes text)
{
    const char *comma = find_byte(text.data, end_of(text), ',');

    return comma < end_of(text) && is_address(without_spaces(bytes_between(text.data, comma))) &&
           is_address(take_last_item(&text));
}

hlg_bytes pick_forwarded(hlg_bytes text, size_t position)
{
    hlg_bytes rest = text, picked = text;
    bool is_list = false;

    for (size_t taken = 0; rest.data != NULL && (taken < position || !is_list); taken++) {
        const hlg_bytes item = take_last_item(&rest);

        picked = taken < position ? item : picked;
        is_list = is_list || is_address(item);
    }
    return is_list ? picked : text;
}
