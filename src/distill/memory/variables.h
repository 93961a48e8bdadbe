/* Handles are no identity: apps make objects anew, swap them and draw them from pools. So objects are matched
 * by where they are used. Uses that share a root in every frame make one variable, and each variable becomes
 * one of the model's allocations, under the same index. */
#pragma once

#include "base/table.h"
#include "distill/memory/phases.h"

struct variable {
    size_t position, operand; /* its first use */
    size_t last_position;
    bool drifts;      /* it moves about within its root, and all its views move along */
    struct span span; /* the bytes in use, as they lie in the last frame */
};

struct variables {
    const struct frames *frames;
    const struct phases *phases;
    LIST(struct variable) list;
    size_t **by_operand;  /* for each position */
    struct table by_root; /* which comes first, for operands in fixed roots */
};

struct variables find_variables(struct arena *arena, const struct frames *frames,
                                const frame_command_list *commands, const struct phases *phases);

/* Some bytes of a variable, as they lie in the last frame. */
struct variable_span {
    size_t variable;
    struct span span;
};

struct variable_span operand_in_frame(const struct variables *variables, size_t frame, size_t position,
                                      size_t operand);
struct variable_span transfer_in_frame(const struct variables *variables, size_t frame,
                                       const struct frame_command *transfer);

size_t variable_root(const struct frames *frames, const struct variable *variable, size_t frame);
/* What to add to the variable's offsets for a frame. Unsigned arithmetic makes it work both ways. */
size_t variable_drift(const struct frames *frames, const struct variable *variable, size_t frame);
