#include "attack/referee.h"
#include "common/util/number.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMO_MAX = 1 << 22
};

struct outsider {
    unsigned needs;
    const struct plan *plan;
    const struct target *target;
    struct exposure exposure;
    struct effort *effort;
    const char *_Atomic failure;
    atomic_uint_fast64_t hashes;
    atomic_bool out_of_tries;
    bool stopped;
    uint64_t next_in_order; /* the one candidate that can be sent without choosing */
    struct cursor cursor;
    uint64_t bundle[CANDIDATE_BUNDLE]; /* candidates that are sent, and not yet delivered */
    size_t bundled;
    ARRAY(void *) loans;

    struct counter twin, mark;
    uint64_t adds_since_reset, adds_to_mark;

    ARRAY(uint64_t) range_hashes; /* of the first candidates, for twin_add_range */
    uint8_t *scratch;
};

static bool granted(struct outsider *outsider, enum capability capability)
{
    if ((outsider->needs & capability) == 0)
        outsider->failure = "a strategy used a capability that it was not granted";
    return outsider->failure == NULL;
}

bool outsider_out_of_memory(struct outsider *outsider)
{
    outsider->failure = "out of memory";
    return false;
}

void *outsider_allocate(struct outsider *outsider, size_t count, size_t size)
{
    void *memory = array_reserve(&outsider->loans, 1) ? calloc(count > 0 ? count : 1, size) : NULL;

    if (memory == NULL)
        outsider_out_of_memory(outsider);
    else
        outsider->loans.items[outsider->loans.count++] = memory;
    return memory;
}

void outsider_note(struct outsider *outsider, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(outsider->effort->note, NOTE_SIZE, format, arguments);
    va_end(arguments);
}

uint64_t elements_sent(const struct outsider *outsider)
{
    return outsider->effort->sent;
}

static bool may_send(const struct outsider *outsider)
{
    return !outsider->stopped && outsider->failure == NULL &&
           outsider->effort->sent < outsider->plan->budgets.send;
}

static void deliver_bundle(struct outsider *outsider)
{
    const struct target *target = outsider->target;

    if (outsider->bundled > 0)
        outsider->stopped |= !target->deliver_bundle(target->context, &outsider->cursor,
                                                     outsider->bundle, outsider->bundled);
    outsider->bundled = 0;
}

static bool deliver(struct outsider *outsider, const struct parcel *parcel)
{
    if (!may_send(outsider))
        return false;
    outsider->effort->sent++;
    outsider->stopped = !outsider->target->deliver(outsider->target->context, parcel);
    return may_send(outsider);
}

bool send_element(struct outsider *outsider, hlg_bytes element)
{
    deliver_bundle(outsider);
    return granted(outsider, CAN_CHOOSE) &&
           deliver(outsider, &(struct parcel){element, element, NO_CANDIDATE});
}

bool send_candidate(struct outsider *outsider, uint64_t index)
{
    if (outsider->effort->sent > 0 && index != outsider->next_in_order)
        granted(outsider, CAN_CHOOSE);
    outsider->next_in_order = index + 1;
    if (outsider->target->deliver_bundle == NULL) {
        const hlg_bytes element = cursor_at(&outsider->cursor, index);

        return deliver(outsider, &(struct parcel){element, element, index});
    }
    if (!may_send(outsider))
        return false;
    outsider->effort->sent++;
    outsider->bundle[outsider->bundled++] = index;
    if (outsider->bundled == CANDIDATE_BUNDLE)
        deliver_bundle(outsider);
    return may_send(outsider);
}

bool send_spelling(struct outsider *outsider, uint64_t index, hlg_bytes spelling)
{
    deliver_bundle(outsider);

    const hlg_bytes identity = cursor_at(&outsider->cursor, index);
    const hlg_canon canon = outsider->plan->shape->canon;
    uint8_t forms[2][64];
    size_t sizes[2];

    if (hlg_canonical(canon, identity.data, identity.size, forms[0], 64, &sizes[0]) != HLG_OK ||
        hlg_canonical(canon, spelling.data, spelling.size, forms[1], 64, &sizes[1]) != HLG_OK ||
        sizes[0] != sizes[1] || memcmp(forms[0], forms[1], sizes[0]) != 0)
        outsider->failure = "a strategy passed off one identity as another";
    return granted(outsider, CAN_RESPELL) &&
           deliver(outsider, &(struct parcel){spelling, identity, index});
}

void start_next_day(struct outsider *outsider)
{
    deliver_bundle(outsider);
    if (outsider->target->next_day != NULL)
        outsider->target->next_day(outsider->target->context);
}

void charge_hashes(struct outsider *outsider, uint64_t count)
{
    if (granted(outsider, CAN_CHOOSE))
        outsider->hashes += count;
}

void hash_candidates(struct outsider *outsider, uint64_t first, uint64_t count, hash_visitor *visit,
                     void *context)
{
    charge_hashes(outsider, count);
    if (first + count == outsider->plan->budgets.tries &&
        first + count < outsider->plan->shape->size)
        outsider->out_of_tries = true;
    revisit_candidates(outsider, first, count, visit, context);
}

void revisit_candidates(struct outsider *outsider, uint64_t first, uint64_t count,
                        hash_visitor *visit, void *context)
{
    const struct hasher *known = &outsider->exposure.known;
    const bool by_runs = known->apply == NULL && known->model->uses_murmur64a;
    struct cursor cursor = {.shape = outsider->plan->shape};
    uint64_t hashes[RUN_MAX];
    uint8_t digest[64];

    granted(outsider, CAN_CHOOSE);
    for (size_t done; count > 0 && outsider->failure == NULL; first += done, count -= done) {
        done = count < RUN_MAX ? (size_t)count : RUN_MAX;
        if (by_runs)
            done = shape_murmur(cursor.shape, first, done, known->seed, hashes);
        for (size_t i = 0; !by_runs && i < done; i++)
            hashes[i] = hash_candidate(known, &cursor, first + i, digest);
        visit(context, first, hashes, done);
    }
}

static bool within(struct outsider *outsider, bool allowed, enum stop stop)
{
    outsider->effort->stops |= allowed ? 0 : stop;
    return allowed && outsider->failure == NULL;
}

bool may_probe(struct outsider *outsider, uint64_t adds)
{
    return within(outsider, adds <= outsider->plan->budgets.probes - outsider->effort->cost.adds,
                  STOP_PROBES);
}

bool may_read(struct outsider *outsider, uint64_t reads)
{
    const uint64_t limit = outsider->plan->reads;

    return within(outsider, limit == 0 || reads <= limit - outsider->effort->cost.reads,
                  STOP_READS);
}

bool may_reset(struct outsider *outsider, uint64_t resets)
{
    const uint64_t limit = outsider->plan->twins;

    return within(outsider, limit == 0 || resets < limit - outsider->effort->cost.resets,
                  STOP_TWINS);
}

/* Charges `amount` to `account` if it is `allowed`, and otherwise fails the run. */
static bool spend(struct outsider *outsider, bool allowed, uint64_t *account, uint64_t amount)
{
    if (allowed)
        *account += amount;
    else if (outsider->failure == NULL)
        outsider->failure = "a strategy went beyond its limits";
    return allowed;
}

static bool spend_read(struct outsider *outsider, enum capability capability)
{
    return granted(outsider, capability) &&
           spend(outsider, may_read(outsider, 1), &outsider->effort->cost.reads, 1);
}

static bool spend_probes(struct outsider *outsider, uint64_t count)
{
    outsider->adds_since_reset += count;
    return granted(outsider, CAN_TWIN) &&
           spend(outsider, may_probe(outsider, count), &outsider->effort->cost.adds, count);
}

uint64_t target_count(struct outsider *outsider)
{
    deliver_bundle(outsider);
    return spend_read(outsider, CAN_COUNT) ? counter_count(outsider->target->counter) : 0;
}

const struct counter *target_value(struct outsider *outsider)
{
    deliver_bundle(outsider);
    return spend_read(outsider, CAN_REGISTERS) ? outsider->target->counter : NULL;
}

static inline uint64_t twin_hash(struct outsider *outsider, uint64_t index)
{
    return hash_candidate(&outsider->exposure.twin, &outsider->cursor, index, outsider->scratch);
}

void twin_add(struct outsider *outsider, uint64_t index)
{
    if (spend_probes(outsider, 1))
        counter_add(&outsider->twin, twin_hash(outsider, index));
}

void twin_add_range(struct outsider *outsider, uint64_t first, uint64_t count)
{
    if (!spend_probes(outsider, count))
        return;
    while (outsider->range_hashes.count < first + count) {
        const uint64_t hash = twin_hash(outsider, outsider->range_hashes.count);

        if (!array_push(&outsider->range_hashes, hash)) {
            outsider_out_of_memory(outsider);
            return;
        }
    }
    counter_add_many(&outsider->twin, outsider->range_hashes.items + first, (size_t)count);
}

uint64_t listens_left(const struct outsider *outsider, enum capability by)
{
    const struct plan *plan = outsider->plan;
    const struct cost *spent = &outsider->effort->cost;

    return smaller(plan->budgets.probes - spent->adds,
                   by == CAN_COUNT && plan->reads > 0 ? plan->reads - spent->reads : UINT64_MAX);
}

uint64_t twin_listen(struct outsider *outsider, enum capability by, uint64_t first, uint64_t most)
{
    struct counter *twin = &outsider->twin;
    uint64_t silent = 0;

    if (!granted(outsider, CAN_TWIN) || !granted(outsider, by))
        return most;

    const unsigned precision = twin->model->precision;
    const uint8_t *registers = twin->model->has_registers ? counter_registers(twin) : NULL;
    const uint64_t before = by == CAN_COUNT ? counter_count(twin) : 0;

    for (; silent < most; silent++) {
        const uint64_t hash = twin_hash(outsider, first + silent);

        if (registers != NULL &&
            hlg_hash_rank(hash, precision) <= registers[hlg_hash_index(hash, precision)])
            continue;
        if (counter_add(twin, hash) && (by == CAN_REPLY || counter_count(twin) != before))
            break;
    }
    const uint64_t adds = smaller(silent + 1, most);

    if (spend_probes(outsider, adds) && by == CAN_COUNT)
        spend(outsider, may_read(outsider, adds), &outsider->effort->cost.reads, adds);
    return silent;
}

uint64_t twin_count(struct outsider *outsider)
{
    return spend_read(outsider, CAN_COUNT) ? counter_count(&outsider->twin) : 0;
}

const struct counter *twin_value(struct outsider *outsider)
{
    return granted(outsider, CAN_TWIN) && spend_read(outsider, CAN_REGISTERS) ? &outsider->twin
                                                                              : NULL;
}

void twin_reset(struct outsider *outsider)
{
    if (!granted(outsider, CAN_TWIN) ||
        !spend(outsider, may_reset(outsider, 1), &outsider->effort->cost.resets, 1))
        return;
    outsider->adds_since_reset = 0;
    counter_clear(&outsider->twin);
}

void twin_mark(struct outsider *outsider)
{
    if (!granted(outsider, CAN_TWIN))
        return;
    outsider->adds_to_mark = outsider->adds_since_reset;
    counter_copy(&outsider->mark, &outsider->twin);
}

void twin_replay(struct outsider *outsider)
{
    twin_reset(outsider);
    if (spend_probes(outsider, outsider->adds_to_mark))
        counter_copy(&outsider->twin, &outsider->mark);
}

static void build_twin(struct outsider *outsider)
{
    const struct plan *plan = outsider->plan;
    struct hasher *hasher = &outsider->exposure.twin;

    if (hasher->memo == NULL) {
        hasher->memo_size = (size_t)smaller(plan->budgets.probes, MEMO_MAX);
        hasher->memo = outsider_allocate(outsider, hasher->memo_size, sizeof *hasher->memo);
    }
    outsider->scratch = outsider_allocate(outsider, SCRATCH_SIZE, 1);
    if (!counter_open(&outsider->twin, plan->model) || !counter_open(&outsider->mark, plan->model))
        outsider_out_of_memory(outsider);
}

bool attack_run(const struct attack *attack, const struct plan *plan, const struct target *target,
                struct effort *effort, struct problem *problem)
{
    const char *obstacle = attack_obstacle(attack, plan);
    const struct exposure undefended = {public_hasher(plan->model), 0, public_hasher(plan->model)};
    const struct exposure *exposure = target->exposure != NULL ? target->exposure : &undefended;
    const unsigned hash_cost = exposure->hash_cost;
    struct plan own = *plan;
    struct outsider outsider = {.needs = attack->needs,
                                .plan = &own,
                                .target = target,
                                .exposure = *exposure,
                                .effort = effort,
                                .cursor.shape = plan->shape};

    if (obstacle != NULL)
        return bad_input(problem, "%s does not apply: %s", attack->name, obstacle);
    if (hash_cost > 0)
        own.budgets.tries = (plan->budgets.tries + hash_cost - 1) / hash_cost;
    *effort = (struct effort){0};
    forecast_random(&effort->forecast, plan->model, 0, 1);
    if (attack->needs & CAN_TWIN)
        build_twin(&outsider);
    if (outsider.failure == NULL)
        attack->run(&outsider, &own, &effort->forecast);
    deliver_bundle(&outsider);
    effort->cost.hashes = outsider.hashes;
    if (effort->sent == plan->budgets.send)
        effort->stops |= effort->sent == plan->limit ? STOP_LIMIT : STOP_SEND;
    effort->stops |= outsider.out_of_tries ? STOP_TRIES : 0;
    array_free(&outsider.range_hashes);
    counter_close(&outsider.twin);
    counter_close(&outsider.mark);
    while (outsider.loans.count > 0)
        free(outsider.loans.items[--outsider.loans.count]);
    array_free(&outsider.loans);
    return outsider.failure == NULL || incomplete(problem, "%s", outsider.failure);
}
