/* SQL expressions that make tokens inside other products. */
#ifndef HARDENED_SQL_SQL_H
#define HARDENED_SQL_SQL_H

#include <hllguard/key.h>

#include <stdio.h>

const char *dialect_name(int dialect); /* NULL past the last */
int dialect_named(const char *name);   /* -1 if there is none, or `name` is NULL */
/* What must be run once before the expression, or NULL. */
const char *dialect_prerequisite(int dialect);
bool dialect_has(int dialect, hlg_prf prf);

/* Writes the expression for the token of `column`, cast to text. The scope has no canonical form,
 * and the dialect has its PRF. With no scope, the query draws a key of its own each time it runs.
 */
void write_token_sql(FILE *file, int index, const hlg_scope *scope, const char *column);

#endif
