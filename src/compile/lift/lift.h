/* Finds the statements that a batch of launches amounts to, from what it computes alone. They are guessed
 * from a few elements, and then proven on names for all. */
#pragma once

#include "compile/plan/plan.h"
#include "compile/statement/statement.h"

/* A statement's memories are the batch's areas, and after them temporary ones that one statement fills. */
struct lifted {
    LIST(struct statement) statements;
    const char *obstacle; /* why there are none */
};

/* It runs the kernel, which may crash. Once a process. */
struct lifted lift(LLVMModuleRef program, const struct plan *plan, const struct batch *batch);
