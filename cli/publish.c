#include "cli/publish.h"

static bool render(const struct publication *publication, FILE *out, enum medium medium)
{
    struct page page;

    page_open(&page, out, medium, publication->title);
    publication->page(&page, publication->result);
    return page_close(&page);
}

int publish(const struct arguments *arguments, const struct publication *publication)
{
    struct bundle bundle = {0};
    FILE *out;

    if (!(arguments->json ? write_json(stdout, publication->json(publication->result))
                          : render(publication, stdout, stdout_medium())))
        return out_of_memory();
    if (arguments->output == NULL)
        return EXIT_DONE;
    fflush(stdout);
    if ((out = bundle_add(&bundle, "report.json")) != NULL)
        bundle.out_of_memory |= !write_json(out, publication->json(publication->result));
    if ((out = bundle_add(&bundle, "report.html")) != NULL)
        bundle.out_of_memory |= !render(publication, out, MEDIUM_HTML);
    if (publication->extras != NULL)
        publication->extras(&bundle, publication->result);

    const int code = bundle_write(&bundle, arguments->output);
    if (code == EXIT_DONE)
        note("wrote %s/report.html and report.json", arguments->output);
    return code;
}
