/* A key's name from the text that redis-cli, or one of our reports, prints for it. */
#ifndef COMMON_REDIS_QUOTING_H
#define COMMON_REDIS_QUOTING_H

#include <stddef.h>

/*
 *     "..."   with \xNN, \n, \r, \t, \a and \b; any other character after \ stands for itself
 *     '...'   with \' only
 *     bare    with \xNN only, as in the "key" of a JSON report
 *
 * `name` needs room for strlen(text) bytes. Returns NULL, or what is wrong.
 */
const char *unquote_name(const char *text, char *name, size_t *size);

#endif
