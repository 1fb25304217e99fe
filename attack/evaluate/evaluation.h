/* The main job, every attack against every defence: what to run, and what was measured. */
#ifndef ATTACK_EVALUATE_EVALUATION_H
#define ATTACK_EVALUATE_EVALUATION_H

#include "attack/drivers/driver.h"
#include "attack/evaluate/defences.h"
#include "attack/referee.h"
#include "audit/inspection.h"

enum {
    CURVE_MAX = 96,
    BLACK_BOX_TRIALS = 3,      /* new counters that must all misread a list */
    BLACK_BOX_PROBES = 262144, /* the largest pool, unless the user gives one */
    BLACK_BOX_SECONDS = 60     /* after which no further attack is started */
};

struct experiment {
    struct plan plan;
    unsigned lacks;       /* capabilities that the outsider does not have */
    bool outsider_stated; /* by the user; otherwise it is taken to have them all */
    bool tries_stated, probes_stated;
    const struct shape *honest_shape; /* sampled, or a list in the canonical form of plan.shape */
    uint64_t honest;
    unsigned trials;
    double tolerance; /* the relative error that matters; 0 for five standard errors */
    bool attacks[ATTACKS];
    bool defences[DEFENCES];
    const struct program *program; /* to confirm on, or NULL */
    const char *counter;           /* the command that wraps a black box, or NULL */
    unsigned patience;             /* seconds to wait for that command */
    void (*progress)(double done); /* 0 to 1, from any thread; may be NULL */
};

/* From best to worst. */
enum verdict {
    VERDICT_NOT_APPLICABLE,
    VERDICT_HOLDS,
    VERDICT_INCONCLUSIVE,
    VERDICT_DETECTED,
    VERDICT_BROKEN
};

struct reading {
    uint64_t sent, truth, reported; /* `reported` may be SATURATED */
};

struct alarm {
    bool rang;
    struct reading ringing; /* the first at or above the threshold */
    struct reading silent;  /* the last before that, or the final one */
};

/* One attack on one defence, in one trial. */
struct outcome {
    enum verdict verdict;
    int side; /* -1 or 1 if the attack made the count too low or too high; otherwise 0 */
    struct reading final;
    double predicted; /* NaN where there is no formula */
    struct cost cost;
    unsigned stops;
    char note[NOTE_SIZE];
    uint64_t witness; /* its reading, if the defence has one */
    double worst_day; /* the highest factor of any one day; 0 if the attack has no days */
    struct alarm alarm;
    hlg_histogram histogram;         /* plain HyperLogLog only */
    struct inspection inspection;    /* Redis's sketch only; the events are the elements sent */
    struct reading curve[CURVE_MAX]; /* the first is of the honest users alone */
    size_t points;
};

struct row {
    const struct attack *attack;
    const struct defence *defence;
    enum defence_id defence_id;
    unsigned needs; /* capabilities, as this outsider would use them */
    struct outcome *trials;
    struct outcome *worst;        /* the trial that the row reports */
    const struct row *undefended; /* the same attack on the public count */
    struct budgets decided_by;    /* if it is inconclusive; 0 for a budget that is large enough */
    bool confirmed;
};

/* Which of a black box's counters have the same hash. */
enum sharing {
    SHARING_UNKNOWN,
    SHARING_NONE,
    SHARING_NAME, /* those of one name */
    SHARING_SOME,
    SHARING_PROCESS,
    SHARING_ALL
};

/* Count over truth, for about `at` ordinary identifiers. */
struct honest_error {
    uint64_t at; /* 0 if it was not measured */
    double mean, deviation;
};

/* What a black box showed of itself, at the largest pool. */
struct observation {
    enum verdict verdict;
    uint64_t pool, adds, reads;
    struct honest_error error;
    enum sharing sharing;
    bool exact, rounded, noisy;
    bool bent_once; /* some counter misread a list, though perhaps not all did */
    bool out_of_time;
};

struct evaluation {
    const struct experiment *experiment;
    struct row rows[ATTACKS * DEFENCES];
    size_t row_count;
    /* If the public count was not asked for, it is attacked all the same, to learn whether the
     * budgets suffice. These rows are not reported. */
    struct row unreported[ATTACKS];
    uint64_t honest;         /* distinct honest users */
    double honest_error;     /* one standard error, relative */
    hlg_canon canon;         /* the shape's */
    struct observation seen; /* of a black box */
};

/* A black box is the only defence of its run, and stands in the place of the public count. */
extern const struct defence counter_defence;

static inline const struct defence *defence_of(const struct experiment *experiment,
                                               enum defence_id id)
{
    return experiment->counter != NULL && id == DEFENCE_PUBLIC ? &counter_defence : defences[id];
}

/* evaluation_free follows either of these, even if it fails. */
bool evaluate_black_box(struct evaluation *evaluation, const struct experiment *experiment,
                        struct problem *problem);
bool evaluate(struct evaluation *evaluation, const struct experiment *experiment,
              struct problem *problem);
void evaluation_free(struct evaluation *evaluation);

#endif
