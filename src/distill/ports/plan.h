/* What becomes of each candidate. */
#pragma once

#include "distill/ports/candidates.h"

enum port_use {
    PORT_REQUIRED,
    PORT_OPTIONAL,
    PORT_DROPPED,
    PORT_DUPLICATE,   /* an input that is always the same as the input source */
    PORT_DEVICE_COPY, /* an input that is always a part of the output source, earlier in the frame */
};

/* What a frame does to an input's bytes on the device. */
enum input_effect {
    INPUT_UNTESTED,
    INPUT_PRESERVED,
    INPUT_OVERWRITTEN,
    INPUT_UNUSED, /* overwritten before any use */
};

struct port_decision {
    enum port_use use;
    bool fed_back;                /* an input that is a part of the previous frame's output source */
    size_t source, source_offset; /* a candidate */
    enum input_effect effect;
};

struct port_plan {
    const struct candidates *candidates;
    struct port_decision *inputs, *outputs; /* for each candidate */
    size_t *stages;                         /* for each of the layout's commands */
};

/* Every candidate is a required port, in one stage. */
static inline struct port_plan require_all(struct arena *arena, const struct candidates *candidates)
{
    return (struct port_plan){candidates, NEW(arena, struct port_decision, candidates->inputs.count),
                              NEW(arena, struct port_decision, candidates->outputs.count),
                              NEW(arena, size_t, candidates->layout->commands.count)};
}

static inline const struct port_decision *input_decision(const struct port_plan *plan,
                                                         const struct candidate *input)
{
    return &plan->inputs[INDEX_IN(plan->candidates->inputs, input)];
}

static inline enum port_use output_use(const struct port_plan *plan, const struct candidate *output)
{
    return plan->outputs[INDEX_IN(plan->candidates->outputs, output)].use;
}

static inline bool has_own_port(const struct port_decision *decision)
{
    return decision->use == PORT_REQUIRED || decision->use == PORT_OPTIONAL;
}

/* Whether the caller must supply it in each frame, and cannot take it from the previous one. */
static inline bool brings_new_data(const struct port_decision *input)
{
    return input->use == PORT_REQUIRED && !input->fed_back;
}
