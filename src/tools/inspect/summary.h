/* Launches by number and by kernel, worked out in one pass. */
#pragma once

#include "graph/model.h"

struct kernel_use {
    const char *name;
    size_t launches; /* a launch's variants for all phases count as one */
};

struct outline {
    size_t counts[OPERATION_COUNT];  /* in a frame of the last phase */
    LIST(struct kernel_use) kernels; /* by name, in the order of their first launches */
    size_t *program_launches;        /* for each program */
    size_t *launch_numbers;          /* for each command, as model_launch_number gives them */
    size_t *kernel_of;               /* for each command: a place in kernels, or NONE */
};

/* The arena must end the process when it is exhausted. */
struct outline outline_model(struct arena *arena, const thneed_model *model);

/* Whether the program has a binary that this target's driver is offered. target may be NONE. */
bool program_offers_binary(const thneed_model *model, const struct program *program, size_t target);
