#include "common/redis/nodes.h"
#include "common/util/number.h"

#include <string.h>

enum field {
    ID,
    ADDRESS,
    FLAGS,
    FIELDS = 6 /* before the epoch */
};

bool next_slots(const char **rest, struct slot_range *range)
{
    const char *entry = *rest + strspn(*rest, " ");
    const char *const end = entry + strcspn(entry, " ");
    uint64_t first = 0, last = 0;

    if (entry == end) {
        *rest = NULL;
        return false;
    }
    range->moving = *entry == '[';

    const char *after = parse_decimal(entry + range->moving, SLOTS - 1, &first);
    last = first;
    if (after != NULL && range->moving)
        after = end[-1] == ']' ? end : NULL;
    else if (after != NULL && *after == '-')
        after = parse_decimal(after + 1, SLOTS - 1, &last);
    if (after != end || last < first)
        return false;
    range->first = (unsigned)first;
    range->last = (unsigned)last;
    *rest = end;
    return true;
}

static bool parse_address(char *text, struct node_line *node)
{
    char *address = strsep(&text, ",");
    uint64_t port = 0;

    node->hostname = text != NULL ? strsep(&text, ",") : "";
    address[strcspn(address, "@")] = '\0';

    char *colon = strrchr(address, ':'); /* an IPv6 address has no brackets */
    if (colon == NULL || parse_decimal(colon + 1, 65535, &port) != strchr(colon, '\0'))
        return false;
    *colon = '\0';
    node->ip = address;
    node->port = (unsigned)port;
    return true;
}

bool next_node(char **rest, struct node_line *node)
{
    char *line = *rest + strspn(*rest, "\r\n"), *const end = line + strcspn(line, "\r\n");
    char *fields[FIELDS];
    struct slot_range range;

    if (line == end) {
        *rest = NULL;
        return false;
    }
    *rest = *end != '\0' ? end + 1 : end;
    *end = '\0';
    for (int i = 0; i < FIELDS; i++)
        if ((fields[i] = strsep(&line, " ")) == NULL)
            return false;

    const char *link = line != NULL ? strchr(line, ' ') : NULL;
    if (link == NULL)
        return false;
    *node =
        (struct node_line){.id = fields[ID], .holdings = line, .slots = strchrnul(link + 1, ' ')};
    node->slots += *node->slots == ' ';
    for (const char *flag; (flag = strsep(&fields[FLAGS], ",")) != NULL;) {
        node->myself |= strcmp(flag, "myself") == 0;
        node->primary |= strcmp(flag, "master") == 0;
        node->given_up |= strcmp(flag, "fail") == 0 || strcmp(flag, "noaddr") == 0;
    }

    const char *slots = node->slots;
    while (next_slots(&slots, &range))
        continue;
    return slots == NULL && parse_address(fields[ADDRESS], node);
}
