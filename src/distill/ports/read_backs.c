#include "base/number.h"
#include "distill/ports/ports.h"
#include "trial/driver_types.h"

struct inspector {
    struct context *context;
    const struct port_plan *plan;
    cl_program *programs; /* built again, with argument info */
};

/* The index after the last command of that one's entry point. */
static size_t end_of_entry(const struct layout *layout, size_t command)
{
    size_t end = layout->frames->timeline ? command : layout->commands.count;
    while (end < layout->commands.count &&
           layout->commands.items[end].recorded.entry == layout->commands.items[command].recorded.entry)
        end++;
    return end;
}

/* Why the app read it is known if it is an input, only goes back to the device, or feeds a host step. */
static bool is_explained(const struct port_plan *plan, const struct candidate *output)
{
    const struct candidates *candidates = plan->candidates;
    enum crossing crossing = candidate_sample(output)->crossing;
    if (output_use(plan, output) == PORT_DROPPED || crossing == CROSSING_WRITE_MAP ||
        gives_a_number(plan, INDEX_IN(candidates->outputs, output)) ||
        plan->stages[output->command] < plan->stages[end_of_entry(candidates->layout, output->command) - 1])
        return true;
    return output_use(plan, output) == PORT_OPTIONAL &&
           (crossing == CROSSING_CALL || output->size > FEW_NUMBERS_SIZE);
}

/* Integers are taken for the sizes and offsets that libraries pass to every launch. */
static bool takes_a_setting(const struct inspector *inspector, const struct placed_command *placed)
{
    const struct port_plan *plan = inspector->plan;
    const struct layout *layout = plan->candidates->layout;
    EACH (input, plan->candidates->inputs)
        if (input->command == INDEX_IN(layout->commands, placed) &&
            input_decision(plan, input)->use == PORT_OPTIONAL && !input_decision(plan, input)->formula.kind)
            return true;
    const struct command *command = &placed->variants.items[0];
    for (size_t i = 0; command->operation == OP_LAUNCH && i < command->launch.arguments.count; i++) {
        if (command->launch.arguments.items[i].kind != ARGUMENT_SCALAR)
            continue;
        thneed_type type = driver_parameter_type(inspector->context, &layout->objects, inspector->programs,
                                                 &command->launch, i);
        if (type == THNEED_TYPE_UNKNOWN || type >= THNEED_TYPE_FLOAT16)
            return true;
    }
    return false;
}

static const struct placed_command *find_dependent(const struct inspector *inspector,
                                                   const struct candidate *output)
{
    const struct layout *layout = inspector->plan->candidates->layout;
    for (size_t index = output->command + 1, end = end_of_entry(layout, output->command); index < end;
         index++) {
        const struct placed_command *later = &layout->commands.items[index];
        if (later->is_late || !host_saw_before(output, &later->recorded))
            continue;
        if ((output->size <= FEW_NUMBERS_SIZE && later->recorded.operand == NONE) ||
            takes_a_setting(inspector, later))
            return later;
    }
    return NULL;
}

void check_read_backs(struct arena *arena, struct context *context, const struct port_plan *plan,
                      struct notes *notes)
{
    const struct layout *layout = plan->candidates->layout;
    struct inspector inspector = {context, plan, NEW(arena, cl_program, layout->objects.programs.count)};
    EACH (output, plan->candidates->outputs) {
        const struct placed_command *later =
            is_explained(plan, output) ? NULL : find_dependent(&inspector, output);
        if (!later)
            continue;
        add_difference(notes, DIFFERENCE_READ_BACK,
                       "the app reads %zu byte%s back after %s, and only then goes on to %s. If its CPU code "
                       "decides anything by them, the model holds only what it decided while recording",
                       output->size, plural(output->size), describe_candidate(plan->candidates, output).text,
                       describe_position(layout->frames, later->recorded.position).text);
        break;
    }
    driver_types_release(&layout->objects, inspector.programs);
}
