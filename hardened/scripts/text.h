/* The add script as it is sent: add.lua without its lines of comment and its indentation. The
 * packages send the same bytes, so a server knows the script by one SHA-1. */
#ifndef HARDENED_SCRIPTS_TEXT_H
#define HARDENED_SCRIPTS_TEXT_H

/* Returns a string that the caller frees, or NULL if there is no memory. */
char *add_script_text(void);

#endif
