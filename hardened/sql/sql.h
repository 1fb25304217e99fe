/* SQL expressions that make version 1 tokens inside other products. */
#ifndef HARDENED_SQL_SQL_H
#define HARDENED_SQL_SQL_H

#include <hllguard/key.h>

#include <stdio.h>

const char *dialect_name(int dialect); /* NULL past the last */
/* What must be run once before the expression, or NULL. */
const char *dialect_prerequisite(int dialect);
bool dialect_has(int dialect, hlg_prf prf);

/* Writes the expression for the token of `column`, cast to text. The scope has no canonical form,
 * and the dialect has its PRF. */
void write_token_sql(FILE *file, int dialect, const hlg_scope *scope, const char *column);

#endif
