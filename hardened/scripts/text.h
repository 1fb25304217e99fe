/* The add script as it is sent: add.lua without its lines of comment and its indentation. */
#ifndef HARDENED_SCRIPTS_TEXT_H
#define HARDENED_SCRIPTS_TEXT_H

/* Returns the script and then `comment`, in a string that the caller frees, or NULL if there is no
 * memory. With an empty comment, these are the very bytes that the packages send. */
char *add_script_text(const char *comment);

#endif
