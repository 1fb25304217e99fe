#include "hardened/survey/groups.h"

#include "common/util/hash_tag.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum {
    TENANTS_MIN = 3
};

struct name {
    hlg_bytes head, fields[FIELDS_MAX], stem, period; /* the last two are parts of the last field */
    size_t field_count;
    char period_separator;
    bool is_bare;
};

static bool is_among(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

/* Returns the index of the first byte from `at` on that is not in the set. */
static size_t skip(hlg_bytes text, size_t at, const char *set)
{
    while (at < text.size && is_among(((const char *)text.data)[at], set))
        at++;
    return at;
}

static bool same_bytes(hlg_bytes first, hlg_bytes second)
{
    return first.size == second.size &&
           (first.size == 0 || memcmp(first.data, second.data, first.size) == 0);
}

static hlg_bytes bytes_of(const char *text)
{
    return (hlg_bytes){text, strlen(text)};
}

/* The first word may be a hash tag. If a digit follows it, it must not look like the start of an
 * id. */
static size_t head_size(hlg_bytes name)
{
    const char *text = name.data;
    const size_t in_braces = name.size > 0 && text[0] == '{' ? skip(name, 1, LETTERS "_-") : 0;
    const bool tagged = in_braces > 1 && in_braces < name.size && text[in_braces] == '}';
    const size_t word = tagged ? in_braces + 1 : skip(name, 0, LETTERS);

    if (word == 0 || word >= WORD_MAX)
        return 0;
    if (word == name.size)
        return word;
    if (is_among(text[word], ":._-/|#=@"))
        return word + 1;
    return word >= 3 && skip(name, 0, "abcdefABCDEF") < word ? word : 0;
}

static struct name split_name(hlg_bytes whole)
{
    const char *text = whole.data;
    struct name name = {{text, head_size(whole)}};
    const bool head_is_field = name.head.size > 0 && text[name.head.size - 1] == ':';

    for (size_t at = name.head.size - head_is_field, end; at <= whole.size; at = end + 1) {
        for (end = at; end < whole.size && text[end] != ':';)
            end++;
        if (name.field_count == FIELDS_MAX ||
            (end == at && (name.field_count > 0 || name.head.size == 0 ||
                           (!head_is_field && name.head.size < whole.size))))
            return (struct name){name.head};
        name.fields[name.field_count++] = (hlg_bytes){text + at, end - at};
    }

    const hlg_bytes last = name.fields[name.field_count - 1];
    const char *start = last.data;
    size_t at = last.size;

    while (at > 0 && !is_period_separator(start[at - 1]))
        at--;
    name.is_bare = name.head.size == whole.size;
    name.stem = last;
    if (at > 1 && period_of((hlg_bytes){start + at, last.size - at}).end != 0) {
        name.stem.size = at - 1;
        name.period_separator = start[at - 1];
        name.period = (hlg_bytes){start + at, last.size - at};
    }
    return name;
}

/* A plain word is kept whole. Of anything else, only a label such as "views#" is. */
static struct field field_of(hlg_bytes value)
{
    const char *text = value.data;
    const struct period period = period_of(value);
    struct field field = {.is_number = skip(value, 0, DIGITS) == value.size,
                          .days = period.end - period.start == DAY};
    size_t word = skip(value, 0, LETTERS "_-");

    field.other_periods = period.end != 0 && field.days == 0;
    field.varies = word < value.size || word > WORD_MAX;
    if (field.varies)
        word =
            word < WORD_MAX && word + 1 < value.size && is_among(text[word], "#=|") ? word + 1 : 0;
    if (word > 0)
        memcpy(field.word, text, word);
    return field;
}

static void widen_field(struct field *field, const struct field *other)
{
    if (strcmp(field->word, other->word) != 0 || field->varies != other->varies) {
        field->word[0] = '\0';
        field->varies = true;
    }
    field->is_number &= other->is_number;
    field->days += other->days;
    field->other_periods += other->other_periods;
}

/* A hash tag that does not open at the start of a field is left inside a placeholder. */
static void find_tag(struct group *group, const struct name *name, hlg_bytes whole)
{
    const hlg_bytes tag = hash_tag(whole);

    for (size_t i = 0; i < name->field_count && tag.size < whole.size; i++) {
        const hlg_bytes field = i + 1 < name->field_count ? name->fields[i] : name->stem;
        const char *text = field.data, *open = (const char *)tag.data - 1;
        const ptrdiff_t tail = text + field.size - (open + tag.size + 2);

        group->tag_ends |= (unsigned)((field.size > 0 ? text : whole.data) == open) << i;
        if (group->tag_ends != 0 && tail >= 0) {
            group->tag_ends |= 1U << i;
            group->tag_has_tail = tail > 0;
            return;
        }
    }
    group->tag_ends = 0;
}

static void describe_name(struct group *group, const struct name *name, hlg_bytes whole)
{
    *group = (struct group){.field_count = name->field_count,
                            .period_separator = name->period_separator,
                            .is_bare = name->is_bare,
                            .final_period = field_of(name->period),
                            .names = 1,
                            .periods = period_in(whole)};
    find_tag(group, name, whole);
    if (name->head.size > 0)
        memcpy(group->head, name->head.data, name->head.size);
    for (size_t i = 0; i < name->field_count; i++)
        group->fields[i] = field_of(i + 1 < name->field_count ? name->fields[i] : name->stem);
    if (name->field_count > 0)
        group->whole_end = field_of(name->fields[name->field_count - 1]);
}

static void add_usage(struct usage *sum, const struct usage *more)
{
    sum->stored += more->stored;
    sum->marked += more->marked;
    sum->lasting += more->lasting;
    sum->adds += more->adds;
    sum->elements += more->elements;
    sum->addresses += more->addresses;
    sum->uuids += more->uuids;
    sum->unions += more->unions;
    sum->ttl = more->ttl > sum->ttl ? more->ttl : sum->ttl;
    sum->reach = more->reach > sum->reach ? more->reach : sum->reach;
    sum->united |= more->united;
    sum->counted |= more->counted;
    sum->with_others |= more->with_others;
    sum->undated_unions |= more->undated_unions;
    sum->in_script |= more->in_script;
    sum->fetched |= more->fetched;
    sum->replaced |= more->replaced;
}

static void widen_group(struct group *group, const struct group *other)
{
    unsigned resized = 0; /* the fields that take in a head or a period */

    if (strcmp(group->head, other->head) != 0) {
        resized = strspn(group->head, LETTERS) + strspn(other->head, LETTERS) > 0;
        group->head[0] = '\0';
        group->fields[0] = (struct field){.varies = true};
        if (group->field_count == 1)
            group->whole_end = group->fields[0];
    }
    for (size_t i = 0; i < group->field_count; i++)
        widen_field(&group->fields[i], &other->fields[i]);
    widen_field(&group->final_period, &other->final_period);
    widen_field(&group->whole_end, &other->whole_end);
    if (group->period_separator != other->period_separator) {
        resized |= 1U << group->field_count >> 1;
        group->period_separator = '\0';
    }
    if (group->tag_ends != other->tag_ends || group->tag_has_tail != other->tag_has_tail ||
        (group->tag_ends & resized) != 0)
        group->tag_ends = 0;
    group->is_bare &= other->is_bare;
    group->names += other->names;
    group->periods = period_around(group->periods, other->periods);
    add_usage(&group->usage, &other->usage);
}

static void join_families(struct groups *groups, unsigned kept, unsigned ended)
{
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].family == ended)
            groups->items[i].family = kept;
}

void groups_link(struct groups *groups, struct group *first, struct group *second)
{
    first->usage.with_others = second->usage.with_others = true;
    join_families(groups, first->family, second->family);
}

/* Tells whether the groups have as many fields and, unless `at` is 0, the same word at that one. A
 * group with no head is like every other of its size, since their patterns would overlap. */
static bool is_alike(const struct group *model, const struct group *group, size_t at)
{
    return group->field_count == model->field_count &&
           (at == 0 || group->head[0] == '\0' ||
            (!model->fields[at].varies && !group->fields[at].varies &&
             strcmp(model->fields[at].word, group->fields[at].word) == 0));
}

static size_t count_alike(const struct groups *groups, const struct group *model, size_t at)
{
    size_t count = 0;

    for (size_t i = 0; i < groups->count; i++)
        count += is_alike(model, &groups->items[i], at);
    return count;
}

/* Makes one group of those that are like groups->items[index], and returns it. */
static struct group *join_alike(struct groups *groups, size_t index, size_t at)
{
    const struct group model = groups->items[index];
    struct group joined = model;

    groups->items[index] = groups->items[--groups->count];
    for (size_t i = groups->count; i-- > 0;) {
        if (is_alike(&model, &groups->items[i], at)) {
            widen_group(&joined, &groups->items[i]);
            join_families(groups, joined.family, groups->items[i].family);
            groups->items[i] = groups->items[--groups->count];
        }
    }
    groups->items[groups->count] = joined;
    return &groups->items[groups->count++];
}

/* So many groups mean that heads are values too. Join those of the commonest size. */
static void make_room(struct groups *groups)
{
    size_t commonest = 0, most = 0;

    for (size_t i = 0; i < groups->count; i++) {
        const size_t count = count_alike(groups, &groups->items[i], 0);

        if (count > most) {
            most = count;
            commonest = i;
        }
    }
    join_alike(groups, commonest, 0)->takes_any_head = true;
}

static struct group *group_of(struct groups *groups, const struct name *name)
{
    for (struct group *group = groups->items; group < groups->items + groups->count; group++)
        if (group->field_count == name->field_count &&
            (group->takes_any_head ||
             (group->is_bare == name->is_bare && same_bytes(bytes_of(group->head), name->head))))
            return group;
    return NULL;
}

struct group *groups_add(struct groups *groups, hlg_bytes whole)
{
    const struct name name = split_name(whole);
    struct group one;

    if (groups->count == GROUPS_MAX && group_of(groups, &name) == NULL)
        make_room(groups);
    describe_name(&one, &name, whole);

    struct group *group = group_of(groups, &name);
    if (group != NULL) {
        widen_group(group, &one);
        return group;
    }
    one.family = groups->families++;
    groups->items[groups->count] = one;
    return &groups->items[groups->count++];
}

struct group *groups_find(struct groups *groups, hlg_bytes whole)
{
    const struct name name = split_name(whole);
    struct group *group = group_of(groups, &name);

    for (size_t i = 0; group != NULL && i < name.field_count; i++) {
        const struct field *field = field_at(group, i);
        const bool has_period = i + 1 == name.field_count && group->period_separator != '\0';
        hlg_bytes value = has_period ? name.stem : name.fields[i];

        if (field->varies && value.size > strlen(field->word))
            value.size = strlen(field->word);
        if (!same_bytes(value, bytes_of(field->word)))
            return NULL;
    }
    return group;
}

bool have_one_head(hlg_bytes first, hlg_bytes second)
{
    return same_bytes((hlg_bytes){first.data, head_size(first)},
                      (hlg_bytes){second.data, head_size(second)});
}

unsigned names_differ(hlg_bytes first_name, hlg_bytes second_name)
{
    const struct name first = split_name(first_name), second = split_name(second_name);
    unsigned differ = !same_bytes(first.head, second.head);

    if (first.field_count == 0 || first.field_count != second.field_count)
        return !same_bytes(first_name, second_name);
    for (size_t i = 0; i + 1 < first.field_count; i++)
        differ |= (unsigned)!same_bytes(first.fields[i], second.fields[i]) << i;
    differ |= (unsigned)!same_bytes(first.stem, second.stem) << (first.field_count - 1);
    return differ | (same_bytes(first.period, second.period) ? 0 : FINAL_PERIOD);
}

/* Names with a head come first. Among those with one head, more fields come before fewer. */
static int by_precedence(const void *first_group, const void *second_group)
{
    const struct group *first = first_group, *second = second_group;
    const int order = strcmp(first->head, second->head);

    if (order != 0)
        return strncmp(first->head, second->head, strlen(order < 0 ? first->head : second->head)) ==
                       0
                   ? -order
                   : order;
    if (first->field_count == second->field_count)
        return first->is_bare - second->is_bare;
    return (int)second->field_count - (int)first->field_count;
}

void groups_finish(struct groups *groups)
{
    qsort(groups->items, groups->count, sizeof *groups->items, by_precedence);
    for (size_t at = 1; at < FIELDS_MAX; at++)
        for (size_t i = groups->count; i-- > 0;)
            if (i < groups->count && at < groups->items[i].field_count &&
                count_alike(groups, &groups->items[i], at) >= TENANTS_MIN)
                join_alike(groups, i, at);
    qsort(groups->items, groups->count, sizeof *groups->items, by_precedence);
}
