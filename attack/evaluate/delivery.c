#include "attack/evaluate/delivery.h"
#include "attack/evaluate/verdict.h"
#include "common/util/number.h"

#include <math.h>
#include <stdio.h>

static struct reading read_receiver(struct delivery *delivery, struct receiver *receiver)
{
    return (struct reading){delivery->sent, truth_count(&delivery->truth),
                            counter_count(&receiver->main.counter)};
}

static void record_point(struct delivery *delivery, struct receiver *receiver)
{
    struct outcome *outcome = &receiver->outcome;

    if (outcome->points > 0 && (outcome->points == CURVE_MAX ||
                                outcome->curve[outcome->points - 1].sent == delivery->sent))
        outcome->points--;
    outcome->curve[outcome->points++] = read_receiver(delivery, receiver);
}

static void watch_alarm(struct delivery *delivery, struct receiver *receiver)
{
    const uint64_t threshold = delivery->experiment->plan.threshold;
    struct alarm *alarm = &receiver->outcome.alarm;

    if (threshold == 0 || delivery->base == NULL || alarm->rang)
        return;
    if (counter_count(&receiver->main.counter) < threshold) {
        alarm->silent.reported = counter_count(&receiver->main.counter);
        return;
    }
    alarm->rang = true;
    alarm->ringing = read_receiver(delivery, receiver);
    if (delivery->sent > 0) {
        alarm->silent.sent = alarm->ringing.sent - 1;
        alarm->silent.truth = alarm->ringing.truth - 1;
    }
}

static bool open_receiver(struct delivery *delivery, struct receiver *receiver,
                          const struct receiver *base, const struct program *program,
                          const struct attack *attack)
{
    const struct deployment *deployment = receiver->deployment;
    const struct defence *defence = deployment->defence;
    const char *name = attack != NULL ? attack->name : "honest";
    const bool may_be_read = attack == NULL || (attack->needs & CAN_REGISTERS) ||
                             (!attack->offline && !(attack->needs & CAN_TWIN));
    char key[sizeof receiver->main.name];

    snprintf(key, sizeof key, "%s:%s", name, defence->name);
    if (!checked_open(&receiver->main, &deployment->target, base ? &base->main : NULL, program, key,
                      &delivery->problem))
        return false;
    snprintf(key, sizeof key, "%s:%s:companion", name, defence->name);
    if ((defence->witness || (defence->archive && may_be_read)) &&
        !checked_open(&receiver->companion, &deployment->companion, base ? &base->companion : NULL,
                      program, key, &delivery->problem))
        return false;
    record_point(delivery, receiver);
    watch_alarm(delivery, receiver);
    return counter_open(&receiver->day, deployment->target.model) || no_memory(&delivery->problem);
}

bool delivery_open(struct delivery *delivery, const struct experiment *experiment,
                   const struct deployment *const deployments[DEFENCES],
                   const struct delivery *base, const struct program *program,
                   const struct attack *attack)
{
    *delivery =
        (struct delivery){experiment, base, .next_point = 1, .truth_at_day_start = UINT64_MAX};
    if (!truth_open(&delivery->truth, base != NULL ? &base->truth : NULL))
        return no_memory(&delivery->problem);
    for (size_t i = 0, count = 0; i < DEFENCES; i++) {
        struct receiver *receiver = &delivery->receivers[i];

        if ((receiver->deployment = deployments[i]) == NULL)
            continue;
        delivery->open[count++] = receiver;
        if (!open_receiver(delivery, receiver, base ? &base->receivers[i] : NULL, program, attack))
            return false;
    }
    return true;
}

static void record_if_due(struct delivery *delivery)
{
    if (delivery->sent != delivery->next_point)
        return;
    delivery->next_point += delivery->next_point / 4 + 1;
    for (struct receiver **open = delivery->open; *open != NULL; open++)
        record_point(delivery, *open);
}

bool delivery_send(void *context, const struct parcel *parcel)
{
    struct delivery *delivery = context;

    delivery->sent++;
    if (!truth_add(&delivery->truth, parcel))
        return no_memory(&delivery->problem);
    for (struct receiver **open = delivery->open; *open != NULL; open++) {
        struct receiver *receiver = *open;
        uint64_t hash;

        if ((receiver->companion.hasher != NULL &&
             !checked_add(&receiver->companion, parcel, delivery->scratch, &hash,
                          &delivery->problem)) ||
            !checked_add(&receiver->main, parcel, delivery->scratch, &hash, &delivery->problem))
            return false;
        if (delivery->truth_at_day_start != UINT64_MAX)
            counter_add(&receiver->day, hash);
        watch_alarm(delivery, receiver);
    }
    record_if_due(delivery);
    return true;
}

static void add_candidates(struct delivery *delivery, struct checked_counter *checked,
                           struct cursor *cursor, const uint64_t *candidates, size_t count)
{
    const struct hasher hasher = *checked->hasher;

    for (size_t i = 0; i < count; i++)
        delivery->hashes[i] = hash_candidate(&hasher, cursor, candidates[i], delivery->scratch);
    counter_add_many(&checked->counter, delivery->hashes, count);
}

bool delivery_send_bundle(void *context, struct cursor *cursor, const uint64_t *candidates,
                          size_t count)
{
    struct delivery *delivery = context;

    for (size_t part; count > 0; candidates += part, count -= part) {
        part = (size_t)smaller(count, delivery->next_point - delivery->sent);
        delivery->sent += part;
        if (!truth_add_candidates(&delivery->truth, cursor, candidates, part))
            return no_memory(&delivery->problem);
        for (struct receiver **open = delivery->open; *open != NULL; open++) {
            struct receiver *receiver = *open;

            add_candidates(delivery, &receiver->main, cursor, candidates, part);
            if (delivery->truth_at_day_start != UINT64_MAX)
                counter_add_many(&receiver->day, delivery->hashes, part);
            if (receiver->companion.hasher != NULL)
                add_candidates(delivery, &receiver->companion, cursor, candidates, part);
        }
        record_if_due(delivery);
    }
    return true;
}

void delivery_next_day(void *context)
{
    struct delivery *delivery = context;
    const uint64_t truth = truth_count(&delivery->truth);

    for (struct receiver **open = delivery->open; *open != NULL; open++) {
        struct receiver *receiver = *open;

        if (delivery->truth_at_day_start != UINT64_MAX) {
            const struct reading day = {
                0, delivery->base->truth.set.used + truth - delivery->truth_at_day_start,
                counter_count(&receiver->day)};

            receiver->outcome.worst_day = fmax(receiver->outcome.worst_day, reading_factor(day));
        }
        counter_copy(&receiver->day,
                     &delivery->base->receivers[receiver - delivery->receivers].main.counter);
    }
    delivery->truth_at_day_start = truth;
}

static void take_readings(struct delivery *delivery, struct receiver *receiver)
{
    const struct model *model = delivery->experiment->plan.model;
    struct outcome *outcome = &receiver->outcome;

    record_point(delivery, receiver);
    outcome->final = read_receiver(delivery, receiver);
    if (!outcome->alarm.rang)
        outcome->alarm.silent = outcome->final;
    if (model->has_registers)
        hll_histogram(model, receiver->main.counter.state, &outcome->histogram);
    if (model == &redis_model && delivery->base != NULL)
        inspect_registers(&outcome->inspection, counter_registers(&receiver->main.counter),
                          &outcome->histogram, delivery->base->sent + delivery->sent);
    if (receiver->deployment->defence->witness)
        outcome->witness = counter_count(&receiver->companion.counter);
}

bool delivery_finish(struct delivery *delivery)
{
    if (delivery->problem.cause != CAUSE_NONE)
        return false;
    if (delivery->truth_at_day_start != UINT64_MAX)
        delivery_next_day(delivery);
    for (struct receiver **open = delivery->open; *open != NULL; open++) {
        if (!checked_confirm(&(*open)->main, &delivery->problem) ||
            !checked_confirm(&(*open)->companion, &delivery->problem))
            return false;
        take_readings(delivery, *open);
    }
    return !delivery->truth.set.out_of_memory || no_memory(&delivery->problem);
}

void delivery_close(struct delivery *delivery)
{
    for (size_t i = 0; i < DEFENCES; i++) {
        checked_close(&delivery->receivers[i].main);
        checked_close(&delivery->receivers[i].companion);
        counter_close(&delivery->receivers[i].day);
    }
    truth_close(&delivery->truth);
}
