#include "distill/ports/ports.h"

struct port_plan require_all(struct arena *arena, const struct candidates *candidates)
{
    struct port_plan plan = {candidates, NEW(arena, struct port_decision, candidates->inputs.count),
                             NEW(arena, struct port_decision, candidates->outputs.count),
                             NEW(arena, size_t, candidates->layout->commands.count)};
    ENUMERATE (index, input, candidates->inputs)
        plan.inputs[index].entries = ENTRY_FLAG(input->recorded->entry);
    ENUMERATE (index, output, candidates->outputs)
        plan.outputs[index].entries = ENTRY_FLAG(output->recorded->entry);
    return plan;
}

bool comes_with(const struct port_plan *plan, const struct port_decision *one,
                const struct port_decision *other)
{
    for (size_t frame = 0; one->entries & ~other->entries && frame < plan->candidates->layout->frames->count;
         frame++)
        if (is_present(plan, one, frame) && !is_present(plan, other, frame))
            return false;
    return true;
}

static bool ever_meet(const struct port_plan *plan, const struct port_decision *one,
                      const struct port_decision *other)
{
    for (size_t frame = 0; frame < plan->candidates->layout->frames->count; frame++)
        if (is_present(plan, one, frame) && is_present(plan, other, frame))
            return true;
    return false;
}

/* Such a port belongs to a stage of its own entry point. */
static bool may_border_on_host_step(const struct port_plan *plan, const struct candidate *candidate,
                                    bool is_input)
{
    const candidate_list *others = is_input ? &plan->candidates->outputs : &plan->candidates->inputs;
    ENUMERATE (index, other, *others) {
        const struct candidate *output = is_input ? other : candidate, *input = is_input ? candidate : other;
        if (other->recorded->entry == candidate->recorded->entry &&
            (is_input ? plan->outputs : plan->inputs)[index].use == PORT_REQUIRED &&
            output->command < input->command && host_saw_before(output, input->recorded))
            return true;
    }
    return false;
}

static bool ran_once(const struct candidate *candidate)
{
    return own_command(candidate->recorded)->sample == 0;
}

static bool are_alike(const struct candidate *one, const struct candidate *other)
{
    if (one->size != other->size || one->argument != other->argument || is_field(one) ||
        one->has_length != other->has_length)
        return false;
    if (is_scalar(one))
        return candidate_sample(one)->signature == candidate_sample(other)->signature;
    return ran_once(one) || ran_once(other) ||
           (one->view.allocation == other->view.allocation && one->span.start == other->span.start);
}

static void share_side(struct port_plan *plan, const candidate_list *list, struct port_decision *decisions)
{
    bool is_input = decisions == plan->inputs;
    ENUMERATE (index, member, *list) {
        struct port_decision *own = &decisions[index];
        /* A rare entry point may have got the same picture each time. */
        bool is_still = is_input && !member->varies;
        for (size_t i = 0; i < (is_still ? list->count : index) && own->use == PORT_REQUIRED; i++) {
            const struct candidate *leader = &list->items[i];
            if (decisions[i].use != PORT_REQUIRED || decisions[i].entries & own->entries ||
                (is_input && !leader->varies) || !are_alike(leader, member) ||
                (is_still && ran_once(member)) || ever_meet(plan, &decisions[i], own) ||
                may_border_on_host_step(plan, leader, is_input) ||
                may_border_on_host_step(plan, member, is_input))
                continue;
            own->use = PORT_DUPLICATE;
            own->source = i;
            decisions[i].entries |= own->entries;
            for (size_t frame = 0; frame < plan->candidates->layout->frames->count; frame++)
                leader->values[frame] =
                    is_present(plan, own, frame) ? member->values[frame] : leader->values[frame];
        }
    }
}

void share_ports(struct port_plan *plan)
{
    if (!plan->candidates->layout->frames->timeline)
        return;
    share_side(plan, &plan->candidates->inputs, plan->inputs);
    share_side(plan, &plan->candidates->outputs, plan->outputs);
}
