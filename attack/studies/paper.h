/* The experiments of Paterson and Raynal (ePrint 2021/1139), beside their published results. */
#ifndef ATTACK_STUDIES_PAPER_H
#define ATTACK_STUDIES_PAPER_H

#include "attack/referee.h"
#include "attack/studies/study.h"

enum {
    PAPER_FIGURES_MAX = 48,
    PAPER_RUNS = 50, /* behind each published mean */
    PAPER_DEVIATIONS = 3,
    PAPER_FITS = 2
};

struct figure {
    char experiment[64];
    const char *scenario; /* the paper's name for the outsider, such as "S1" */
    const char *quantity; /* "kept", "count" or "resets" */
    bool random;
    double published, ours;
    double spread; /* the standard deviation of one of our runs */
};

/* How well one scenario's published figures fit ours: the sum of their squared distances, in
 * standard errors. A fit is good if that is near the number of figures. */
struct scenario_fit {
    const char *scenario;
    unsigned figures;      /* those that vary from run to run */
    double as_means;       /* if each is a mean of PAPER_RUNS, as the paper says */
    double as_single_runs; /* if each is one run */
};

struct paper {
    unsigned runs;
    struct figure figures[PAPER_FIGURES_MAX];
    size_t count, agreeing;
    struct scenario_fit fits[PAPER_FITS];
};

study_runner study_paper;

/* A figure agrees if it is within this of ours: the range of our single runs. */
double figure_margin(const struct figure *figure);
bool figure_agrees(const struct figure *figure);

/* The stricter view: the gap in standard errors, if the published figure is a mean of `runs`. */
double figure_distance(const struct paper *paper, const struct figure *figure, unsigned runs);

#endif
