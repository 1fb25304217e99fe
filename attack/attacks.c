#include "attack/attacks.h"
#include "attack/models/products/table.h"

const struct attack *const attacks[ATTACKS] = {ATTACK_TABLE(ROW_ADDRESS)};

const char *attack_name(int index)
{
    return index < ATTACKS ? attacks[index]->name : NULL;
}

const char *attack_obstacle(const struct attack *attack, const struct plan *plan)
{
    if (attack->needs_order && plan->model->order_free)
        return "the order of the elements does not change this count";
    if ((attack->settings & SETTING_THRESHOLD) && plan->threshold == 0)
        return "it aims at an alarm, which --threshold gives";
    return attack->obstacle != NULL ? attack->obstacle(plan) : NULL;
}

unsigned interface_lacks(const struct model *model)
{
    if (model->traits == NULL)
        return 0;
    return CAN_REPLY | (model->traits->shows_state ? 0 : CAN_REGISTERS);
}

const char *interface_obstacle(const struct model *model, unsigned needs)
{
    const unsigned missing = needs & interface_lacks(model);

    if (missing & CAN_REPLY)
        return "this product does not say whether an element changed its sketch";
    return missing != 0 ? "this product does not show its sketch" : NULL;
}
