/*
 * A text log's layout, compiled from nginx's log_format or Apache's LogFormat.
 *
 * An outsider can put spaces, brackets and most other text in some fields, but both servers escape
 * quotes and tabs there. So those two cut a line into sections whose bounds no outsider can move.
 */
#ifndef COMMON_INPUT_LAYOUT_H
#define COMMON_INPUT_LAYOUT_H

#include "common/input/bytes.h"
#include "common/util/problem.h"

#define OTHER_SERVERS ". For a server other than nginx or Apache, write a $name for each field"

enum {
    PARTS_MAX = 256,
    NAME_SIZE = 64,
    LAYOUT_TEXT_MAX = 4096
};

enum shape_of_part {
    PART_TEXT,   /* no variable: the text that starts a section */
    PART_WORD,   /* ends at the first of its `stops` */
    PART_NUMBER, /* a word of digits, or a hyphen */
    PART_IDENT,  /* Apache's %l: a word, and nearly always a hyphen */
    PART_FREE    /* an outsider's text */
};

/* A variable, and the text that follows it. */
struct part {
    enum shape_of_part shape;
    const char *text; /* in which a space stands for a run of them */
    size_t text_size;
    bool after_space;     /* the text before it ends in one, or the line starts with it */
    bool before_optional; /* the next part may be empty */
    unsigned padding;     /* the further spaces that the format has at the end of `text` */
    bool may_be_list;     /* of addresses, with a space after each comma */
    unsigned spaces;      /* inside it, as in a time */
    unsigned colons;      /* as in $a:$b, it ends at this colon from its word's end */
    bool is_wanted;
    struct section *section;
    hlg_bytes value; /* in the reading that is being tried, and then in the one that is kept */
    hlg_bytes first_value; /* in the first reading that fits */
    char name[NAME_SIZE];
    bool stops[256];
};

struct section {
    struct part *first, *last;
    const struct part *first_free; /* or NULL */
    bool tries_all;                /* a wanted field is an outsider's, or stands after one */
    char bound;                    /* the quote or tab that ends it; 0 for the last */
    bool in_quotes, is_one_field;  /* an outsider's, with no text around it */
};

struct layout {
    size_t text_size;
    bool has_tabs;
    struct part parts[PARTS_MAX], *last;
    struct section sections[PARTS_MAX], *section; /* the last of them */
    char text[LAYOUT_TEXT_MAX];
};

/* `layout` is zeroed. `format` is the string alone, or the directive with its quotes. */
bool layout_compile(struct layout *layout, const char *format, struct problem *problem);

/* Returns the first part that has this name, or NULL. */
struct part *layout_find(struct layout *layout, const char *name);

#endif
