#pragma once

#include "distill/ports/plan.h"
#include "distill/ports/types.h"

struct assembly {
    thneed_model model; /* it still has all the trace's programs and targets */
    struct port_plan plan;
    size_t *input_ports, *output_ports; /* for each candidate, its port or NONE */
};

/* Makes a model of the layout's commands and the planned ports. The allocations are the layout's, with
 * ranges. */
struct assembly assemble_model(struct arena *arena, struct port_plan plan, struct port_types types,
                               const struct allocation *allocations);

/* The output must have a port. */
static inline const thneed_port *output_port(const struct assembly *assembly, size_t output)
{
    return &assembly->model.outputs.items[assembly->output_ports[output]].info;
}
