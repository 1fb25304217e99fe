/*
 * All that a strategy can see. The outsider is opaque, and each function refuses a strategy whose
 * row does not list the capability. So one piece of code runs against every defence, and cannot
 * cheat.
 */
#ifndef ATTACK_STRATEGY_H
#define ATTACK_STRATEGY_H

#include "attack/capability.h"
#include "attack/forecast.h"
#include "attack/shapes/shape.h"

/* What an attack exploits in a defence. This is theory: it sets the prediction, not the verdict. */
enum weakness {
    WEAK_KNOWN_HASH = 1 << 0,
    WEAK_INVERTIBLE = 1 << 1,
    WEAK_COLLISIONS = 1 << 2,
    WEAK_TWIN = 1 << 3,
    WEAK_SPELLING = 1 << 4
};

/* The parts of a plan that only some attacks obey. */
enum setting {
    SETTING_REGISTERS = 1 << 0,
    SETTING_MAX_RANK = 1 << 1,
    SETTING_COUNT = 1 << 2,
    SETTING_PREFIX_LENGTH = 1 << 3,
    SETTING_SHARD = 1 << 4,
    SETTING_THRESHOLD = 1 << 5
};

/* How an attack can take a file of candidates that is not held in memory. */
enum batching {
    BATCH_NEVER,
    BATCH_FILTER, /* each candidate is judged alone */
    BATCH_FOLD    /* choosing from each part, and then from the chosen, gives the same result */
};

enum {
    PREFIX_UNKNOWN = -1
};

#define DEFAULT_FORGED_COUNT UINT64_C(1000000000000)

/* Budgets bound the work of a run. They are not facts about the outsider. */
struct budgets {
    uint64_t send;   /* elements to the target */
    uint64_t tries;  /* candidates hashed in a search */
    uint64_t probes; /* adds to twins */
};

/* What the outsider knows: its limits, and its settings. A setting of 0 is left to the strategy. */
struct plan {
    const struct shape *shape; /* NULL only for a strategy that needs none */
    const struct model *model;
    struct budgets budgets;
    uint64_t honest;    /* about how many honest users the target has */
    uint64_t threshold; /* of the target's alarm, or 0 */
    uint64_t limit;     /* identifiers that the outsider can have counted; 0 for any number */
    uint64_t twins;     /* that the outsider can fill from empty; 0 for any number */
    uint64_t reads;     /* of a count or a stored value; 0 for any number */
    uint64_t seed;
    unsigned threads;
    bool in_matrix; /* the other attacks run too, so one that adds nothing to them is left out */
    uint64_t shard, shards; /* this is part `shard` of `shards`, counting from 0 */

    uint64_t registers;
    unsigned max_rank;
    uint64_t count;    /* to forge; may be SATURATED */
    int prefix_length; /* of the salt, whose bytes alone are secret */
};

struct outsider;

struct attack {
    const char *name;
    const char *summary;
    unsigned needs;    /* capabilities */
    unsigned exploits; /* a weakness; 0 for the control */
    unsigned settings;
    enum batching batching;
    bool offline;      /* it reads no counter, so its choice rests on the public hash alone */
    bool needs_order;  /* it works only on a count that depends on the order of the elements */
    bool shapeless;    /* plan.shape may be NULL */
    bool best_first;   /* it sends its strongest elements first, so fewer may do more */
    bool reads_rarely; /* it reads each twin once, so that --twins and --reads set its cost */

    /* The strategy. It sends its elements, and leaves its prediction in `forecast`. */
    void (*run)(struct outsider *outsider, const struct plan *plan, struct forecast *forecast);
    /* Returns why the attack cannot be used with this plan, or NULL. May itself be NULL. */
    const char *(*obstacle)(const struct plan *plan);
    /* Changes budgets that are ample for most attacks to what this one takes. May be NULL. */
    void (*adjust_budgets)(const struct plan *plan, uint64_t honest, struct budgets *ample);
};

/* Each returns false once the strategy should stop: the budget is spent, or something failed.
 * Without CAN_CHOOSE, candidates must be sent in order. */
bool send_element(struct outsider *outsider, hlg_bytes element);
bool send_candidate(struct outsider *outsider, uint64_t index);
/* CAN_RESPELL. Sends another spelling of a candidate, which is checked to be the same identity. */
bool send_spelling(struct outsider *outsider, uint64_t index, hlg_bytes spelling);
uint64_t elements_sent(const struct outsider *outsider);

/* What follows goes to the next day's counter. The target is the union of the days. */
void start_next_day(struct outsider *outsider);

/* Says how the result falls short of the request. */
void outsider_note(struct outsider *outsider, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed memory that lasts until the strategy returns. On NULL the run has failed: just return. */
void *outsider_allocate(struct outsider *outsider, size_t count, size_t size);

/* Fails the run for want of memory. Returns false. */
bool outsider_out_of_memory(struct outsider *outsider);

/* CAN_CHOOSE. `visit` gets the hashes of `count` candidates from `first` on, in order and in
 * pieces. These two may be called from several threads. */
typedef void hash_visitor(void *context, uint64_t first, const uint64_t *hashes, size_t count);
void hash_candidates(struct outsider *outsider, uint64_t first, uint64_t count, hash_visitor *visit,
                     void *context);
/* The same for candidates that it has hashed before. An outsider would have kept their hashes, so
 * this costs nothing. */
void revisit_candidates(struct outsider *outsider, uint64_t first, uint64_t count,
                        hash_visitor *visit, void *context);
/* CAN_CHOOSE. Records work on MurmurHash64A that the strategy did itself. */
void charge_hashes(struct outsider *outsider, uint64_t count);

uint64_t target_count(struct outsider *outsider);              /* CAN_COUNT */
const struct counter *target_value(struct outsider *outsider); /* CAN_REGISTERS, or NULL */

/* CAN_TWIN. Going beyond a budget or a limit fails the run, so ask first. An answer of false is
 * recorded as what stopped the attack. */
bool may_probe(struct outsider *outsider, uint64_t adds);
bool may_read(struct outsider *outsider, uint64_t reads);
bool may_reset(struct outsider *outsider, uint64_t resets); /* each takes another twin */

void twin_add(struct outsider *outsider, uint64_t index);
/* Adds `count` candidates from `first` on. It is quick for those that it has added before. */
void twin_add_range(struct outsider *outsider, uint64_t first, uint64_t count);
void twin_reset(struct outsider *outsider);

uint64_t twin_count(struct outsider *outsider);              /* CAN_COUNT */
const struct counter *twin_value(struct outsider *outsider); /* CAN_REGISTERS, or NULL */

/* Adds up to `most` candidates from `first` on, and after each listens `by` CAN_REPLY or CAN_COUNT.
 * It stops after the first that is heard to raise the twin, and returns how many came before. */
uint64_t twin_listen(struct outsider *outsider, enum capability by, uint64_t first, uint64_t most);
/* How many adds are left, if each is listened to in that way. */
uint64_t listens_left(const struct outsider *outsider, enum capability by);

/* twin_replay is a reset followed by every add up to the last twin_mark, and is charged as that.
 * The twin is deterministic, so the simulation restores a copy instead of repeating them. */
void twin_mark(struct outsider *outsider);
void twin_replay(struct outsider *outsider);

#endif
