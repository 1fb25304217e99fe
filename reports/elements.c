#include "reports/elements.h"

#include <sodium.h>

static void start_json(const struct element_writer *writer)
{
    if (writer->written == 0)
        fprintf(writer->out, "{\"schema\": 1, \"attack\": \"%s\", \"elements_hex\": [",
                writer->attack);
}

void write_element(struct element_writer *writer, hlg_bytes element)
{
    const uint8_t *bytes = element.data;
    char hex[2 * 256 + 1];

    if (writer->json) {
        start_json(writer);
        fputs(writer->written > 0 ? ",\n  \"" : "\n  \"", writer->out);
    }
    if (writer->json || writer->hex)
        for (size_t at = 0; at < element.size; at += 256)
            fputs_unlocked(sodium_bin2hex(hex, sizeof hex, bytes + at,
                                          (size_t)smaller(element.size - at, 256)),
                           writer->out);
    else
        fwrite_unlocked(bytes, 1, element.size, writer->out);
    putc_unlocked(writer->json ? '"' : writer->nul ? '\0' : '\n', writer->out);
    writer->written++;
}

void finish_elements_json(const struct element_writer *writer, const struct effort *effort,
                          uint64_t predicted, const char *confirmed_on)
{
    start_json(writer);
    fputs("\n], ", writer->out);
    write_json_part(writer->out,
                    json_pack("{s:o, s:o, s:s?, s:o}", "predicted_count", json_count(predicted),
                              "cost", cost_json(effort->cost), "note",
                              effort->note[0] != '\0' ? effort->note : NULL, "confirmed_on",
                              confirmed_on != NULL ? json_phrase(confirmed_on) : json_null()),
                    JSON_EMBED);
    fputs("}\n", writer->out);
}
