/* A stored value as people save it to a file. Each form is known by how it spells the magic. */
#ifndef CLI_SKETCHES_TEXT_H
#define CLI_SKETCHES_TEXT_H

#include <hllguard/value.h>

enum {
    SKETCH_TEXT_MAX = 4 * HLG_VALUE_MAX + 16 /* every byte as \xNN, in quotes */
};

struct sketch_text {
    uint8_t bytes[SKETCH_TEXT_MAX + 1];
    size_t size;
    const char *form;    /* how it was written, if not raw; a phrase that follows "read it" */
    const char *problem; /* what the file is instead, and what to run */
};

/* Turns the file's contents, in `bytes`, into the value. A damaged value is left as it is, and
 * anything else is a problem. */
void sketch_text_unwrap(struct sketch_text *saved);

#endif
