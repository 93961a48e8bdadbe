/* The parameters of a generated kernel, and the arguments that its launch takes. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/ir.h"

struct slot {
    struct parameter parameter;
    struct argument argument;
};

struct signature {
    struct arena *arena;
    const thneed_model *model;
    LIST(struct slot) slots;
};

/* Gives the name under which the kernel gets this argument. A view that comes twice has one name. */
const char *signature_add(struct signature *signature, const struct parameter *parameter,
                          const struct argument *argument);
/* The kernel's head. With may_restrict, buffers that overlap no other are marked so. */
void signature_write(const struct signature *signature, FILE *out, const char *name, bool may_restrict);

struct generated {
    const char *source;
    struct launch launch; /* without its program and its local size */
};

/* The name is the original's with a suffix. */
struct launch signature_launch(const struct signature *signature, const char *original, const char *suffix);
