/* Whether counts differ by more than chance: the witness check. */
#ifndef AUDIT_COMPARE_H
#define AUDIT_COMPARE_H

#include "audit/inspection.h"

#define DEFAULT_FALSE_ALARM_RATE 0.001

/* From this count on, independent hashes give equal registers less than once in 10^15. */
#define MIN_COUNT_TO_DETECT_COPY 4

struct comparison {
    double false_alarm_rate;
    uint64_t events; /* or NO_EVENTS */
    bool by_witness; /* the second sketch is meant to check the first */

    uint64_t counts[2]; /* UINT64_MAX if saturated */
    double chance;      /* of a gap this wide */
    bool differ, exceeds_events;
    bool irregular;     /* a value was not written by PFADD, so its PFCOUNT may be forged */
    bool has_findings;  /* any of those three */
    bool share_a_hash;  /* so an attack on one works on both */
    bool is_incomplete; /* nothing was found, but such a witness could find nothing */
};

/* Fills in the results of a comparison whose first three fields are set. */
void compare_sketches(struct comparison *comparison, hlg_sketch *const sketches[2],
                      const hlg_value_info infos[2], const unsigned marks[2]);

/* The chance that two honest sketches of the same elements, hashed independently, read at least
 * this far apart. It is close at large counts, and errs on the high side at small ones. */
double chance_of_gap(uint64_t first, uint64_t second, unsigned precision);

/* The chance that an honest sketch of at most `events` elements reads `count` or more. */
double chance_of_excess(uint64_t count, uint64_t events, unsigned precision);

#endif
