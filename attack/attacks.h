/* The table of attacks. docs/evaluate.md describes each. */
#ifndef ATTACK_ATTACKS_H
#define ATTACK_ATTACKS_H

#include "attack/strategy.h"

#define ATTACK_TABLE(ROW)                                                                          \
    ROW(ATTACK_CONTROL, control_attack)                                                            \
    ROW(ATTACK_FEW_REGISTERS, few_registers_attack)                                                \
    ROW(ATTACK_LOW_RANK, low_rank_attack)                                                          \
    ROW(ATTACK_BELOW_COUNT, below_count_attack)                                                    \
    ROW(ATTACK_BELOW_STATE, below_state_attack)                                                    \
    ROW(ATTACK_HIDE, hide_attack)                                                                  \
    ROW(ATTACK_DODGE, dodge_attack)                                                                \
    ROW(ATTACK_STATE_DODGE, state_dodge_attack)                                                    \
    ROW(ATTACK_INFLATE, inflate_attack)                                                            \
    ROW(ATTACK_STATE_INFLATE, state_inflate_attack)                                                \
    ROW(ATTACK_FORGE, forge_attack)                                                                \
    ROW(ATTACK_COLLIDE, collide_attack)                                                            \
    ROW(ATTACK_ORDER_DEFLATE, order_deflate_attack)                                                \
    ROW(ATTACK_ORDER_INFLATE, order_inflate_attack)                                                \
    ROW(ATTACK_TWIN_RESET, twin_reset_attack)                                                      \
    ROW(ATTACK_TWIN_SCREEN, twin_screen_attack)                                                    \
    ROW(ATTACK_TWIN_DODGE, twin_dodge_attack)                                                      \
    ROW(ATTACK_REPLY_DEFLATE, reply_deflate_attack)                                                \
    ROW(ATTACK_REPLY_INFLATE, reply_inflate_attack)                                                \
    ROW(ATTACK_COUNT_DEFLATE, count_deflate_attack)                                                \
    ROW(ATTACK_COUNT_INFLATE, count_inflate_attack)                                                \
    ROW(ATTACK_REGISTER_INFLATE, register_inflate_attack)                                          \
    ROW(ATTACK_SUBSETS, subsets_attack)                                                            \
    ROW(ATTACK_SUBSETS_DEFLATE, subsets_deflate_attack)                                            \
    ROW(ATTACK_DAILY, daily_attack)                                                                \
    ROW(ATTACK_RESPELL, respell_attack)

enum {
    ATTACK_TABLE(ROW_INDEX) ATTACKS
};

extern const struct attack ATTACK_TABLE(ROW_OBJECT) *const attacks[ATTACKS];

const char *attack_name(int index); /* NULL past the last */

/* Returns why the attack cannot be used with this plan, or NULL. */
const char *attack_obstacle(const struct attack *attack, const struct plan *plan);

/* Whether it can run on Redis's sketch with no alarm to aim at, and no limit on what it sends. */
static inline bool attack_suits_redis(const struct attack *attack)
{
    return !attack->needs_order && !(attack->settings & SETTING_THRESHOLD) &&
           attack != &state_inflate_attack;
}

/* The capabilities that a product's own interface does not give. */
unsigned interface_lacks(const struct model *model);
/* Returns why it does not give these, or NULL if it gives them all. */
const char *interface_obstacle(const struct model *model, unsigned needs);

#endif
