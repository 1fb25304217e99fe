/* How often the audit's rules raise a false alarm, and which of our attacks they catch. */
#ifndef ATTACK_STUDIES_DETECTION_H
#define ATTACK_STUDIES_DETECTION_H

#include "attack/referee.h"
#include "attack/studies/study.h"

enum {
    HONEST_COUNTS = 19, /* 1, 3, 10, 30... 10^9 */
    NOMINAL_RATES = 3,
    SCENES = 4,
    SKETCHES_A_TRIAL = 300, /* honest ones, at each count */
    DETECTION_TRIALS = 20
};

extern const double nominal_rates[NOMINAL_RATES];

/* Where there are two figures, the first is by the value alone, and the second with --events. */
struct calibration {
    uint64_t count;
    unsigned sketches;
    unsigned alarms[NOMINAL_RATES][2];
    unsigned alarms_in_one_run; /* if one audit read the sketches of all the counts */
};

struct attack_trials {
    const struct attack *attack;
    const char *shape;
    uint64_t honest, send;
    double factor;  /* the geometric mean of reported over true */
    unsigned wrong; /* trials in which the count was wrong */
    unsigned caught[2];
    unsigned rules; /* a bit for each that fired in most trials */
};

struct detection {
    unsigned trials;
    struct calibration calibrations[HONEST_COUNTS], all_counts;
    bool calibrated; /* at each count, and over all of them */
    struct attack_trials attacked[ATTACKS][SCENES];
};

study_runner study_detection;

/* Fills in the alarms, for `count` and `sketches`. Returns false if memory ran out. */
bool calibrate(struct calibration *calibration, uint64_t seed);
/* Whether no number of alarms is above its nominal rate by more than chance. */
bool is_calibrated(const struct calibration *calibration);

#endif
