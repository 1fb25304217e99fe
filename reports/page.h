/*
 * A report is written once, as headings, paragraphs, tables and plots, and comes out as terminal
 * text or as one self-contained HTML file. Every string is escaped on the way.
 */
#ifndef REPORTS_PAGE_H
#define REPORTS_PAGE_H

#include "common/util/array.h"
#include "reports/plot.h"
#include "reports/text.h"

enum medium {
    MEDIUM_TEXT,
    MEDIUM_COLOUR,
    MEDIUM_HTML
};

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
    TONE_FAINT
};

enum {
    COLUMNS_MAX = 16
};

enum link {
    LINK_NONE,
    LINK_TO_MEANING,
    LINK_MEANING
};

struct cell {
    char *text;
    enum tone tone;
    enum link link;
};

struct page {
    FILE *out;
    enum medium medium;
    bool out_of_memory;
    bool in_panels;
    size_t columns;
    bool right_aligned[COLUMNS_MAX];
    ARRAY(struct cell) cells;
};

/* The three kinds of renderer. Each takes the result that its header names, and decides nothing. A
 * NULL or a false means that memory ran out. */
typedef void page_writer(struct page *page, const void *result);
typedef json_t *json_maker(const void *result);
typedef bool file_writer(FILE *out, const void *result);

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

void page_open(struct page *page, FILE *out, enum medium medium, const char *title);
/* Returns false if memory ran out on the way. */
bool page_close(struct page *page);

void page_heading(struct page *page, const char *text);
/* The report's answer, in one sentence. */
void page_lead(struct page *page, enum tone tone, const char *text);
/* Under the title: what made the report, and when. On a terminal it follows the title. */
void page_byline(struct page *page, const char *title, const char *text);
void page_paragraph(struct page *page, const char *format, ...) PRINTF_LIKE(2);
void page_item(struct page *page, const char *format, ...) PRINTF_LIKE(2);
void page_command(struct page *page, const char *line);
/* On a terminal, a blank line after items or commands. A heading needs none before it. */
void page_break(struct page *page);

/* Starts a panel. On a wide screen, panels stand side by side until page_panels_end. */
void page_panel(struct page *page);
void page_panels_end(struct page *page);
/* In HTML, what comes before page_fold_end is hidden until the summary is clicked. */
void page_fold(struct page *page, const char *summary);
void page_fold_end(struct page *page);

struct bar {
    const char *label;
    double length; /* relative to the others; infinite is drawn as the longest */
    struct numeral figure;
    enum tone tone;
};

void page_bars(struct page *page, const char *caption, const struct bar *bars, size_t count);

/* A table is its columns, then its cells row by row, then its end. `titles` are separated by |,
 * and one that starts with > is aligned to the right. */
void page_columns(struct page *page, const char *titles);
void page_cell(struct page *page, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
void page_text(struct page *page, const char *text);
/* A cell, or a column's title, that links to the cell of page_meaning with the same name. */
void page_name(struct page *page, const char *name);
void page_name_column(struct page *page, const char *name);
void page_meaning(struct page *page, const char *name);
void page_table_end(struct page *page);

/* Left out of terminal text. */
void page_plot(struct page *page, const struct plot *plot);

#endif
