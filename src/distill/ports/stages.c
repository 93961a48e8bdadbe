#include "distill/ports/ports.h"

static bool is_seen_by(const struct port_plan *plan, const struct candidate *output, size_t command,
                       size_t stage)
{
    return output_use(plan, output) != PORT_DROPPED && output->command < command &&
           output->recorded->entry == plan->candidates->layout->commands.items[command].recorded.entry &&
           plan->stages[output->command] == stage &&
           host_saw_before(output, &plan->candidates->layout->commands.items[command].recorded);
}

/* Memory that the host only mapped to overwrite is a poor guess at what it computed from. */
static bool is_overwritten(const struct candidates *candidates, const struct candidate *output)
{
    EACH (input, candidates->inputs) {
        const struct event *write = input->recorded->events[output->recorded->sample];
        if (!is_scalar(input) && write && write->previous.data == candidate_sample(output)->data.data)
            return true;
    }
    return false;
}

/* Requires the stage's outputs that the command's new data may come from, and says if there are any. */
static bool require_sources(struct port_plan *plan, size_t command, size_t stage)
{
    const struct candidates *candidates = plan->candidates;
    bool any = false, any_kept = false;
    EACH (output, candidates->outputs)
        if (is_seen_by(plan, output, command, stage)) {
            any = true;
            any_kept |= !is_overwritten(candidates, output);
        }
    EACH (output, candidates->outputs)
        if (output_use(plan, output) != PORT_DUPLICATE && is_seen_by(plan, output, command, stage) &&
            (!any_kept || !is_overwritten(candidates, output)))
            plan->outputs[INDEX_IN(candidates->outputs, output)].use = PORT_REQUIRED;
    return any;
}

struct port_plan split_into_stages(struct arena *arena, const struct port_plan *plan)
{
    const struct candidates *candidates = plan->candidates;
    size_t count = candidates->layout->commands.count;
    struct port_plan staged = {
        candidates, plan->inputs,
        arena_copy(arena, plan->outputs, candidates->outputs.count * sizeof *plan->outputs),
        NEW(arena, size_t, count)};
    bool *takes_new_data = NEW(arena, bool, count);
    EACH (input, candidates->inputs) {
        const struct port_decision *decision = input_decision(plan, input);
        bool follows = decision->formula.kind == FORMULA_OF_INPUT &&
                       candidates->inputs.items[decision->formula.source].command > input->command;
        takes_new_data[input->command] |=
            brings_new_data(follows ? &plan->inputs[decision->formula.source] : decision);
    }
    for (size_t command = 0, stage = 0; command < count; command++) {
        stage += takes_new_data[command] && require_sources(&staged, command, stage);
        staged.stages[command] = stage;
    }
    return staged;
}
