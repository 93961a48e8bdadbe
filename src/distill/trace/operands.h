/* The memory that a command names. An operation's operands are a launch's arguments, or the target and source
 * of a copy or fill. */
#pragma once

#include "graph/model.h"

#define EACH_VIEW(view, command)                                                                             \
    for (size_t view##_cursor = 0, view; (view = command_next_view(command, &view##_cursor)) != NONE;)

static inline size_t operand_count(const struct command *command)
{
    return command->operation == OP_LAUNCH ? command->launch.arguments.count
                                           : 1 + (command->operation == OP_COPY);
}

/* NONE for an argument that is no view. */
static inline size_t operand_view(const struct command *command, size_t operand)
{
    if (command->operation != OP_LAUNCH)
        return operand ? command->source.view : command->target.view;
    const struct argument *argument = &command->launch.arguments.items[operand];
    return argument->kind == ARGUMENT_VIEW ? argument->view : NONE;
}

/* A launch must have arguments of its own. */
static inline void set_operand_view(struct command *command, size_t operand, size_t view)
{
    if (command->operation == OP_LAUNCH)
        command->launch.arguments.items[operand].view = view;
    else
        (operand ? &command->source : &command->target)->view = view;
}

/* The bytes of its allocation that a region may touch. */
static inline struct span region_span(const thneed_model *model, const struct region *region)
{
    const struct view *view = &model->views.items[region->view];
    struct span span = box_span(&region->box);
    return view->image.type ? view_span(view)
                            : (struct span){view->offset + span.start, view->offset + span.end};
}

/* Whether the command names some of these bytes of an allocation. */
static inline bool names_bytes(const thneed_model *model, const struct command *command, size_t allocation,
                               struct span span)
{
    EACH_VIEW (index, command) {
        const struct view *view = &model->views.items[index];
        if (view->allocation == allocation && spans_overlap(view_span(view), span))
            return true;
    }
    return false;
}

/* Of a box, wherever it lies. */
static inline uint64_t hash_shape(uint64_t hash, struct box box)
{
    box.origin[0] = box.origin[1] = box.origin[2] = 0;
    return HASH_OBJECT(hash, box);
}
