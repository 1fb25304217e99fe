/* Other people's bytes as harmless text. */
#ifndef REPORTS_TEXT_H
#define REPORTS_TEXT_H

#include "common/util/number.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum markup {
    AS_PLAIN,
    AS_XML /* also HTML and SVG, in content or in a quoted attribute */
};

/* Writes printable UTF-8 as it is, and every other byte as \xNN: control characters, invalid
 * sequences, and the invisible marks that reorder text. LC_CTYPE must be UTF-8 or C. */
void write_text(FILE *out, const void *bytes, size_t size, enum markup markup);
void write_string(FILE *out, const char *string, enum markup markup);

/* Writes a key's name as redis-cli's --quoted-input reads it, and ours: in double quotes, and with
 * a backslash before any quote or backslash in it. */
void write_quoted(FILE *out, const void *bytes, size_t size);

/* Appends an item to a list in a fixed buffer, after `separator` unless it is the first. */
void append_text(char *list, size_t capacity, const char *separator, const char *item);

/* Writes one word of a Bash command line. */
void write_shell_word(FILE *out, const char *word);

/* A JSON string of what write_text writes. */
json_t *json_text(const void *bytes, size_t size);
json_t *json_phrase(const char *string);
/* null for a saturated count, and for a number that is not finite. */
json_t *json_count(uint64_t count);
json_t *json_number(double number);
/* Writes the document, a line feed, and releases it. Returns false if it is NULL. */
bool write_json(FILE *out, json_t *document);
/* The same for a piece of a document that is streamed: on one line, with no line feed. */
bool write_json_part(FILE *out, json_t *part, size_t flags);

#endif
