/* Decides which candidates the app's author would call inputs and outputs. docs/capture.md has the rules. */
#pragma once

#include "distill/ports/plan.h"

/* What running the frame has shown. */
struct port_evidence {
    const enum input_effect *effects;     /* for each input */
    const bool *is_passed_on;             /* for each output, whether its operation only read it */
    const struct allocation *allocations; /* with their roles */
};

struct port_plan decide_ports(struct arena *arena, const struct candidates *candidates,
                              struct port_evidence evidence, struct notes *notes);
