#include "hardened/scripts/text.h"

#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .rodata\n"
        "add_script_source:\n"
        ".incbin \"hardened/scripts/add.lua\"\n"
        ".byte 0\n"
        ".popsection");
extern const char add_script_source[] __attribute__((visibility("hidden")));

char *add_script_text(const char *comment)
{
    char *text = malloc(strlen(add_script_source) + strlen(comment) + 1), *end = text;

    if (text == NULL)
        return NULL;
    for (const char *line = add_script_source; *line != '\0';) {
        line += strspn(line, " ");

        const char *next = strchrnul(line, '\n');
        next += *next == '\n';
        if (strncmp(line, "--", 2) != 0)
            end = mempcpy(end, line, (size_t)(next - line));
        line = next;
    }
    memcpy(end, comment, strlen(comment) + 1);
    return text;
}
