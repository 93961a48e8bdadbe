/* Element types of inputs and outputs: from an image's format, or from the kernel parameter next to the
 * transfer. */
#include "distill/draft.h"
#include "trial/driver_types.h"

struct typer {
    struct draft *draft;
    cl_program *programs; /* built again, with argument info */
};

static thneed_type parameter_type(struct typer *typer, const struct launch *launch, size_t argument)
{
    return driver_parameter_type(typer->draft->context, &typer->draft->model, typer->programs, launch,
                                 argument);
}

/* Walks from the channel towards the launch that makes or uses its bytes, through any copies. */
static thneed_type type_from_neighbor(struct typer *typer, const struct channel *channel, bool forwards)
{
    const struct draft *draft = typer->draft;
    size_t allocation = channel_view(draft, channel)->allocation;
    struct span span = region_span(&draft->model, channel_region(draft, channel));
    for (size_t column = channel->column; column < draft->columns.count; column += forwards ? 1 : NONE) {
        const struct command *command = &draft->columns.items[column].commands.items[0];
        for (size_t slot = 0; draft->columns.items[column].slot == NONE && slot < slot_count(command);
             slot++) {
            const struct view *view =
                slot_view(command, slot) ? &draft->model.views.items[*slot_view(command, slot)] : NULL;
            if (!view || view->allocation != allocation || !spans_overlap(view_span(view), span))
                continue;
            if (view->image.type)
                return image_element_type(&view->image);
            if (command->operation == OP_LAUNCH)
                return parameter_type(typer, &command->launch, slot);
            if (command->operation == OP_COPY && slot == forwards) {
                const struct region *other = forwards ? &command->target : &command->source;
                if (draft->model.views.items[other->view].image.type)
                    return image_element_type(&draft->model.views.items[other->view].image);
                allocation = draft->model.views.items[other->view].allocation;
                span = region_span(&draft->model, other);
                break;
            }
        }
    }
    return THNEED_TYPE_UNKNOWN;
}

static void find_type(struct typer *typer, struct channel *channel, bool is_input)
{
    const struct draft *draft = typer->draft;
    if (channel->argument != NONE)
        channel->type =
            parameter_type(typer, &channel_sample(draft, channel)->command.launch, channel->argument);
    else if (channel_view(draft, channel)->image.type)
        channel->type = image_element_type(&channel_view(draft, channel)->image);
    else
        channel->type = type_from_neighbor(typer, channel, is_input);
    if (channel->size % thneed_type_size(channel->type) != 0)
        channel->type = THNEED_TYPE_UNKNOWN;
}

void find_types(struct draft *draft)
{
    struct typer typer = {draft, NEW(draft->arena, cl_program, draft->model.programs.count)};
    EACH (input, draft->inputs)
        find_type(&typer, input, true);
    EACH (output, draft->outputs)
        find_type(&typer, output, false);
    driver_types_release(&draft->model, typer.programs);
}
