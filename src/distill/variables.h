/* Handles are no identity: apps make objects anew, swap them and draw them from pools. So objects are matched
 * by where they are used. Uses that share an allocation in every frame make one variable, and each variable
 * becomes one of the model's allocations, under the same index. */
#pragma once

#include "distill/draft.h"

struct variable {
    size_t part, slot; /* its first use */
    size_t last_part;
    bool drifts;      /* it moves about within its allocation, and all its views move along */
    struct span span; /* the bytes in use, as they lie in the last frame */
};
typedef LIST(struct variable) variable_list;

static inline const struct command *sample_command(const struct draft *draft, size_t part)
{
    return &frame_operation(draft->trace, &draft->frames, draft->frame_count - 1, part)->command;
}

static inline const struct view *view_in_frame(const struct draft *draft, size_t frame, size_t part,
                                               size_t slot)
{
    return trace_view(draft->trace,
                      *slot_view(&frame_operation(draft->trace, &draft->frames, frame, part)->command, slot));
}

/* What to add to the variable's offsets for a frame. Unsigned arithmetic makes it work both ways. */
static inline size_t variable_drift(const struct draft *draft, const struct variable *variable, size_t frame)
{
    if (!variable->drifts)
        return 0;
    return view_in_frame(draft, frame, variable->part, variable->slot)->offset -
           view_in_frame(draft, draft->frame_count - 1, variable->part, variable->slot)->offset;
}

/* Has an allocation start with the bytes that a span of the variable holds in a frame, before one of its
 * parts. */
void add_snapshot(struct draft *draft, const struct variable *variable, struct span span, size_t frame,
                  size_t part, size_t allocation);
/* Finds which variables take over each other's memory from frame to frame. */
void find_rotations(struct draft *draft, const variable_list *variables);
