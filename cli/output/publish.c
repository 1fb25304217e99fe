#include "cli/output/publish.h"

#include <limits.h>
#include <string.h>

static const struct rendering *find(const struct rendering *renderings, const char *format)
{
    for (; renderings != NULL && renderings->format != NULL; renderings++)
        if (strcmp(renderings->format, format) == 0)
            return renderings;
    return NULL;
}

static const char *chosen_format(const struct report_options *options)
{
    return options->format != NULL ? options->format : options->json ? "json" : "text";
}

int prepare_publication(const struct report_options *options, const struct rendering *renderings)
{
    const char *format = chosen_format(options);

    if (options->json && strcmp(format, "json") != 0)
        return fail(EXIT_USAGE, "give --json or --format, not both");
    if (strcmp(format, "text") != 0 && strcmp(format, "json") != 0 && strcmp(format, "html") != 0 &&
        find(renderings, format) == NULL)
        return fail(EXIT_USAGE, "unknown format \"%s\"; --help lists them", format);
    return options->output != NULL ? prepare_folder(options->output) : EXIT_DONE;
}

/* Jansson drops an item that it has no memory for, and goes on. This shows that it has. */
static bool json_ran_short;

static void *watched_malloc(size_t size)
{
    void *memory = malloc(size);

    json_ran_short |= memory == NULL;
    return memory;
}

/* A publication in one format. */
struct form {
    const struct publication *publication;
    const char *format;
    char path[PATH_MAX];
};

static bool render(FILE *out, const void *content)
{
    const struct form *form = content;
    const struct publication *publication = form->publication;
    const struct rendering *rendering = find(publication->renderings, form->format);
    struct page page;

    json_set_alloc_funcs(watched_malloc, free);
    if (rendering != NULL)
        return rendering->write(out, publication->result) && !json_ran_short;
    if (publication->json != NULL && strcmp(form->format, "json") == 0)
        return write_json(out, publication->json(publication->result)) && !json_ran_short;
    page_open(&page, out, strcmp(form->format, "html") == 0 ? MEDIUM_HTML : stdout_medium(),
              publication->title);
    publication->page(&page, publication->result);
    return page_close(&page);
}

static int save(const struct publication *publication, const char *folder)
{
    struct rendering all[OUTPUT_FILES_MAX] = {{"html", "report.html"}, {"json", "report.json"}};
    struct form forms[OUTPUT_FILES_MAX];
    struct output_file files[OUTPUT_FILES_MAX];
    size_t count = publication->json != NULL ? 2 : 1;
    char names[256] = "";

    for (const struct rendering *next = publication->renderings; next && next->format; next++)
        all[count++] = *next;
    for (size_t i = 0; i < count; i++) {
        const bool is_private = publication->names_clients && !all[i].is_anonymous;

        forms[i] = (struct form){publication, all[i].format};
        snprintf(forms[i].path, PATH_MAX, "%s/%s", folder, all[i].file);
        files[i] = (struct output_file){forms[i].path, is_private ? PRIVACY_OWNER : PRIVACY_NONE,
                                        render, &forms[i]};
        append_text(names, sizeof names, i + 1 < count ? ", " : " and ", all[i].file);
    }

    const int code = write_files(files, count);
    if (code == EXIT_DONE)
        note("wrote %s/%s", folder, names);
    return code;
}

int publish(const struct report_options *options, const struct publication *publication)
{
    if (!render(stdout, &(struct form){publication, chosen_format(options)}))
        return out_of_memory();
    if (options->output == NULL)
        return EXIT_DONE;
    fflush(stdout);
    return save(publication, options->output);
}
