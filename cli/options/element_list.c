#include "cli/options/element_list.h"

#include "cli/output/console.h"
#include "common/input/files.h"

struct loading {
    struct list *list;
    struct set seen;
};

static bool load_batch(void *context, struct batch *batch)
{
    struct loading *loading = context;

    for (size_t i = 0; i < batch->count; i++)
        if (set_add(&loading->seen, batch->elements[i])
                ? !list_append(loading->list, batch->elements[i])
                : loading->seen.out_of_memory)
            return no_memory(&batch->problem);
    if (list_count(loading->list) > HELD_ELEMENTS_MAX || loading->list->bytes.count > INT32_MAX)
        return bad_input(&batch->problem,
                         "%s: this list is held in memory, so it may have at most %s distinct "
                         "elements and 2 GiB; give a sample",
                         batch->source, grouped(HELD_ELEMENTS_MAX).text);
    return true;
}

int load_list(const struct input_format *format, const char *path, struct list *list)
{
    struct loading loading = {.list = list};
    struct input_job input = {format,
                              (char *const *)&path,
                              1,
                              .handle = load_batch,
                              .contexts = (void *[]){&loading},
                              .note = note};
    struct problem problem;

    set_open(&loading.seen, NULL);

    const int code = read_input(&input, &problem) ? EXIT_DONE : report_problem(&problem);
    set_close(&loading.seen);
    if (code == EXIT_DONE && list_count(list) == 0)
        return fail(EXIT_USAGE, "%s has no elements", input_name(path));
    return code;
}

int fit_to_canon(struct list *honest, struct shape *shape)
{
    struct list kept = {0};
    struct set forms;
    size_t parsed = 0;
    hlg_bytes example = {NULL, 0};
    bool whole = true;

    if (shape->canon == HLG_CANON_NONE)
        return EXIT_DONE;
    set_open(&forms, NULL);
    for (size_t i = 0; i < list_count(honest); i++) {
        const hlg_bytes element = list_at(honest, i);
        uint8_t form[64];
        size_t size;
        const bool parses = hlg_canonical(shape->canon, element.data, element.size, form,
                                          sizeof form, &size) == HLG_OK;

        parsed += parses;
        if (parses && set_add(&forms, (hlg_bytes){form, size}))
            whole &= list_append(&kept, element);
        else if (example.data == NULL)
            example = element;
    }
    whole &= !forms.out_of_memory;
    set_close(&forms);

    const bool same_kind = 2 * parsed > list_count(honest);
    if (example.data != NULL)
        note(same_kind
                 ? "left out %s honest identifiers that are no %s, or respell an earlier "
                   "one; the first is \"%.*s\""
                 : "%s honest identifiers are no %s, such as \"%.*s\", so no canonical form is "
                   "tested; --shape describes your own kind of identifier",
             grouped(list_count(honest) - list_count(&kept)).text, hlg_canon_name(shape->canon),
             (int)(example.size < 80 ? example.size : 80), (const char *)example.data);
    list_free(same_kind ? honest : &kept);
    if (same_kind)
        *honest = kept;
    else
        shape->canon = HLG_CANON_NONE;
    return whole ? EXIT_DONE : out_of_memory();
}

int remove_honest(struct list *candidates, const struct list *honest)
{
    struct list kept = {0};
    struct set users;
    bool whole = true;

    set_open(&users, NULL);
    for (size_t i = 0; i < list_count(honest); i++)
        set_add(&users, list_at(honest, i));
    for (size_t i = 0; i < list_count(candidates); i++)
        if (!set_has(&users, list_at(candidates, i)))
            whole &= list_append(&kept, list_at(candidates, i));
    whole &= !users.out_of_memory;
    set_close(&users);
    if (list_count(&kept) < list_count(candidates))
        note("left out %s candidates that are honest users",
             grouped(list_count(candidates) - list_count(&kept)).text);
    list_free(candidates);
    *candidates = kept;
    if (!whole)
        return out_of_memory();
    return list_count(&kept) > 0 ? EXIT_DONE : fail(EXIT_USAGE, "no candidate is left to send");
}
