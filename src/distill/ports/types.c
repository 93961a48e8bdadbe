#include "analysis/launches/launches.h"
#include "analysis/refinement.h"
#include "distill/ports/ports.h"
#include "trial/driver_types.h"

struct typer {
    struct context *context;
    struct kernel_cache *kernels;
    const struct layout *layout;
    cl_program *programs; /* built again, with argument info */
};

static thneed_type parameter_type(struct typer *typer, const struct launch *launch, size_t argument)
{
    const thneed_model *objects = &typer->layout->objects;
    const struct kernel *kernel = read_kernel(typer->kernels, objects, launch);
    thneed_type type = kernel ? find_argument_types(typer->kernels->arena, objects, launch, kernel)[argument]
                              : THNEED_TYPE_UNKNOWN;
    return type ? type : driver_parameter_type(typer->context, objects, typer->programs, launch, argument);
}

/* Walks from the candidate towards the launch that makes or uses its bytes, through any copies. */
static thneed_type type_from_neighbor(struct typer *typer, const struct candidate *candidate, bool forwards)
{
    const struct layout *layout = typer->layout;
    const struct view *views = layout->objects.views.items;
    size_t allocation = candidate->view.allocation;
    struct span span = candidate->span;
    for (size_t index = candidate->command; index < layout->commands.count; index += forwards ? 1 : NONE) {
        const struct placed_command *placed = &layout->commands.items[index];
        const struct command *command = &placed->variants.items[0];
        for (size_t operand = 0; placed->recorded.operand == NONE && operand < operand_count(command);
             operand++) {
            size_t view = operand_view(command, operand);
            if (view == NONE || views[view].allocation != allocation ||
                !spans_overlap(view_span(&views[view]), span))
                continue;
            if (views[view].image.type)
                return image_element_type(&views[view].image);
            if (command->operation == OP_LAUNCH)
                return parameter_type(typer, &command->launch, operand);
            if (command->operation == OP_COPY && operand == forwards) {
                const struct region *other = forwards ? &command->target : &command->source;
                if (views[other->view].image.type)
                    return image_element_type(&views[other->view].image);
                allocation = views[other->view].allocation;
                span = region_span(&layout->objects, other);
                break;
            }
        }
    }
    return THNEED_TYPE_UNKNOWN;
}

static thneed_type find_type(struct typer *typer, const struct candidate *candidate, bool is_input)
{
    thneed_type type;
    if (is_field(candidate))
        type = THNEED_TYPE_UINT64;
    else if (is_scalar(candidate))
        type = parameter_type(typer, &candidate_sample(candidate)->command.launch, candidate->argument);
    else if (candidate->view.image.type)
        type = image_element_type(&candidate->view.image);
    else
        type = type_from_neighbor(typer, candidate, is_input);
    return candidate->size % thneed_type_size(type) == 0 ? type : THNEED_TYPE_UNKNOWN;
}

struct port_types find_types(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                             const struct candidates *candidates)
{
    const thneed_model *objects = &candidates->layout->objects;
    struct typer typer = {context, kernels, candidates->layout,
                          NEW(arena, cl_program, objects->programs.count)};
    struct port_types types = {NEW(arena, thneed_type, candidates->inputs.count),
                               NEW(arena, thneed_type, candidates->outputs.count)};
    for (size_t i = 0; i < candidates->inputs.count; i++)
        types.inputs[i] = find_type(&typer, &candidates->inputs.items[i], true);
    for (size_t i = 0; i < candidates->outputs.count; i++)
        types.outputs[i] = find_type(&typer, &candidates->outputs.items[i], false);
    driver_types_release(objects, typer.programs);
    return types;
}
