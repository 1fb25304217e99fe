/* A key's template that parses gives a name at any time, and a row's text goes in unchanged. */
#include "hardened/backfill/template.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct batch batch;
    char *text = as_string(data, size);
    struct input_format format = {.column = "id"};
    struct key_template template;
    struct problem problem;

    for (size_t i = 0; i < FIELDS_MAX; i++) {
        batch.fields[0][i] = bytes_of("<%s>");
        batch.times[0][i] = (time_t)(hlg_murmur64a(data, size, i) >> 30);
    }
    if (template_parse(&template, text, &format, &problem)) {
        size_t least = 0, times = 0;

        REQUIRE(template_expand(&template, &batch, 0));
        for (size_t i = 0; i < template.parts.count; i++) {
            const struct template_part *part = &template.parts.items[i];

            times += part->format != NULL;
            least += strlen(part->literal) + (part->format != NULL ? 1
                                              : part->name != NULL ? 4
                                                                   : 0);
        }
        REQUIRE(times > 0 ? template.name.count >= least : template.name.count == least);
    }
    template_free(&template);
    free(text);
    return 0;
}
