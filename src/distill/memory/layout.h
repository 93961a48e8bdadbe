/* The model's memory, and the frame's commands in terms of it. */
#pragma once

#include "distill/memory/rotations.h"

typedef LIST(struct command) command_list;

struct placed_command {
    struct frame_command recorded;
    command_list variants; /* with the model's views: one, or one for each phase */
    bool is_late;          /* a write for a later frame, so the last ones were never used, and are missing */
};

/* Bytes of a root, just before the operation at a place, that an allocation starts with. */
struct snapshot {
    size_t place, root;
    struct span span;
    size_t allocation, offset;
};
typedef LIST(struct snapshot) snapshot_list;

struct layout {
    const struct frames *frames;
    /* The trace's programs and targets, with new allocations (without ranges), views, rotations and phases */
    thneed_model objects;
    LIST(struct placed_command) commands;
    snapshot_list snapshots;     /* where they overlap, the later in this list counts */
    LIST(struct origin) origins; /* for the first allocations, which are the variables */
    bool *rotates;               /* for each allocation */
};

/* Finds the phases, the variables and their rotations, and makes allocations and views of them. */
THNEED_CHECKED thneed_status lay_out_memory(struct arena *arena, const struct frames *frames,
                                            const frame_command_list *commands, struct layout *layout);

static inline size_t allocation_size(const struct layout *layout, size_t allocation)
{
    return layout->objects.allocations.items[allocation].size;
}
