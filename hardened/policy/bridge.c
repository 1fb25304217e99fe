#include "hardened/policy/bridge.h"

#include "common/util/hash_tag.h"

#include <string.h>

enum {
    PREFIX_SIZE = sizeof BRIDGE_PREFIX - 1,
    SEAL_MULTIPLIER = 65599,
    SEAL_MODULUS = 16777213 /* the last prime below 2^24 */
};

static bool has_tag(hlg_bytes key)
{
    return hash_tag(key).size != key.size;
}

/* The name neither starts nor ends as the key's does, so that KEYS prefix* and KEYS *suffix miss.
 */
size_t bridge_name(hlg_bytes key, void *name, size_t capacity)
{
    const char *end = has_tag(key) ? "#" : "}#";
    const size_t size = PREFIX_SIZE + 1 + key.size + strlen(end);

    if (size > capacity)
        return size;
    name = mempcpy(name, has_tag(key) ? BRIDGE_PREFIX ":" : BRIDGE_PREFIX "{", PREFIX_SIZE + 1);
    if (key.size > 0)
        name = mempcpy(name, key.data, key.size);
    memcpy(name, end, strlen(end)); // NOLINT(bugprone-not-null-terminated-result)
    return size;
}

bool is_bridge_name(hlg_bytes name)
{
    return name.size >= PREFIX_SIZE && memcmp(name.data, BRIDGE_PREFIX, PREFIX_SIZE) == 0;
}

bool bridge_key(hlg_bytes name, hlg_bytes *key)
{
    const char *bytes = name.data;

    if (!is_bridge_name(name) || name.size < PREFIX_SIZE + 3 || bytes[name.size - 1] != '#')
        return false;

    const bool wrapped = bytes[PREFIX_SIZE] == '{' && bytes[name.size - 2] == '}';
    *key = (hlg_bytes){bytes + PREFIX_SIZE + 1, name.size - PREFIX_SIZE - 2 - wrapped};
    return wrapped ? !has_tag(*key) : bytes[PREFIX_SIZE] == ':' && has_tag(*key);
}

static unsigned word_at(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
}

unsigned bridge_seal(const void *value, size_t size)
{
    uint8_t head[HEAD_SIZE] = {0};
    uint64_t seal = 1;

    if (size > 0)
        memcpy(head, value, size < HEAD_SIZE ? size : HEAD_SIZE);
    /* Two words fit in 64 bits before they must be reduced. */
    for (const uint8_t *words = head + BODY_OFFSET; words < head + HEAD_SIZE; words += 6)
        seal = ((seal * SEAL_MULTIPLIER + word_at(words)) * SEAL_MULTIPLIER + word_at(words + 3)) %
               SEAL_MODULUS;
    return (unsigned)seal;
}

struct member member_read(const void *value, size_t size, const void *bridge, size_t bridge_size)
{
    const struct head own = head_read(value, size), other = head_read(bridge, bridge_size);
    const bool bridged = own.state == HEAD_FILLED && other.state == HEAD_FILLED;

    return (struct member){!head_is_new(own), bridged, own.mark,
                           bridged ? other.mark ^ bridge_seal(value, size) : MARK_NONE};
}

enum member_part member_part(struct member member, unsigned mark)
{
    if (!member.filled)
        return PART_NOTHING;
    if (marks_agree(member.mark, mark))
        return PART_KEY;
    return member.bridged && marks_agree(member.bridge_mark, mark) ? PART_BRIDGE : PART_LACKING;
}

/* Returns the index of the first member that has that part, or else the count. */
static size_t find_part(const struct member *members, size_t count, unsigned mark,
                        enum member_part part)
{
    size_t i = 0;

    while (i < count && member_part(members[i], mark) != part)
        i++;
    return i;
}

/* A common mark is one of the first member's two. */
bool union_mark(const struct member *members, size_t count, unsigned *mark, size_t clash[2])
{
    size_t first = 0;

    while (first < count && !members[first].filled)
        first++;
    *mark = first < count ? members[first].mark : MARK_NONE;
    clash[0] = first;
    clash[1] = find_part(members, count, *mark, PART_LACKING);
    if (clash[1] == count)
        return true;
    *mark = members[first].bridge_mark;
    return members[first].bridged && find_part(members, count, *mark, PART_LACKING) == count &&
           find_part(members, count, *mark, PART_KEY) < count;
}
