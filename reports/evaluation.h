/* The report of `hllguard evaluate`. */
#ifndef REPORTS_EVALUATION_H
#define REPORTS_EVALUATION_H

#include "attack/evaluate/alarm.h"
#include "attack/evaluate/summary.h"
#include "reports/page.h"

struct evaluation_report {
    const struct evaluation *evaluation;
    const char *title, *date;
    const char *source;       /* the shape, or the name of the file of candidates */
    const char *command;      /* that repeats the run */
    bool all_rows;            /* on a terminal; HTML always has them */
    const char *honest_shape; /* NULL unless the user gave one */
    struct advice advice;
    const char *deciding_command; /* the run that the advice asks for, or NULL */
};

page_writer evaluation_page;
json_maker evaluation_json;
json_t *cost_json(struct cost cost);

/* What to do about a stated capability that no attack of ours can use, or NULL if there is none. */
const char *untestable_advice(const struct experiment *experiment);

/* The parts of the page, and what they share. */
void write_opening(struct page *page, const struct evaluation_report *report);
void write_advice(struct page *page, const struct evaluation_report *report);
void write_rerun(struct page *page, const struct evaluation_report *report);
void write_basis(struct page *page, const struct evaluation_report *report);
enum tone verdict_tone(enum verdict verdict);

struct sentence {
    char text[1024];
};

void extend(struct sentence *sentence, const char *format, ...) PRINTF_LIKE(2);

/* Each fills a zeroed plot, and returns false if the run has nothing to show in it. */
bool plot_counts(struct plot *plot, const struct evaluation *evaluation);
bool plot_errors(struct plot *plot, const struct evaluation *evaluation);
bool plot_histograms(struct plot *plot, const struct evaluation *evaluation);

#endif
