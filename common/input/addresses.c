#include "common/input/addresses.h"

#include <hllguard/key.h>

bool is_address(hlg_bytes text)
{
    uint8_t form[96];
    size_t size;

    return text.size <= sizeof form &&
           hlg_canonical(HLG_CANON_IP, text.data, text.size, form, sizeof form, &size) == HLG_OK;
}

hlg_bytes strip_port(hlg_bytes text)
{
    const bool bracket = has_start(text, "[");
    const char *end = end_of(text), *colon = find_byte(text.data, end, ':');
    const char *stop = bracket ? find_byte(text.data, end, ']') : colon;
    const bool has_form =
        bracket ? colon < stop : stop < end && find_byte(stop + 1, end, ':') == end;

    return has_form && is_address(text) &&
                   (end - stop - bracket < 6 || memcmp(end - 5, "65535", 5) <= 0)
               ? bytes_between((const char *)text.data + bracket, stop)
               : text;
}

bool has_address(hlg_bytes text)
{
    for (const char *word = text.data, *end = end_of(text), *gap; word < end; word = gap + 1)
        if (is_address(bytes_between(word, gap = find_byte(word, end, ' '))))
            return true;
    return false;
}

/* Takes the last item off a list. `list->data` is NULL once the first has been taken. IIS writes
 * the space after a comma as +, and CloudFront as %20. */
static hlg_bytes take_last_item(hlg_bytes *list)
{
    const char *start = list->data, *end = end_of(*list), *comma = memrchr(start, ',', list->size);

    *list = comma != NULL ? bytes_between(start, comma) : (hlg_bytes){NULL, 0};
    if (comma != NULL)
        start = comma + (has_start(bytes_between(comma, end), ",%20") ? 4
                         : has_start(bytes_between(comma, end), ",+") ? 2
                                                                      : 1);
    return without_spaces(bytes_between(start, end));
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
