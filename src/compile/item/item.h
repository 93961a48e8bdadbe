/* One work-item of a launch, as a function without calls in which all that the model knows is constant. */
#pragma once

#include "compile/llvm.h"
#include "compile/plan/plan.h"

enum { MAX_AXES = 12 };
/* The function's parameters. An index for each axis comes before them, and a pointer for each argument after.
 */
enum { PARAMETER_CALL = MAX_AXES, PARAMETER_LOCAL, PARAMETER_FRAME, PARAMETER_STATE, PARAMETER_ARGUMENTS };
/* It gives this, or the state in which it is to go on once its group has come to a barrier. */
enum { STATE_DONE = -1 };

/* A local id or a group's id, or a digit of one that the kernel takes apart. */
struct axis {
    size_t extent; /* 0 if it varies from frame to frame, which only a group's id can */
    size_t dimension;
    bool is_local;
};

struct item {
    const struct variant *variant;
    LLVMModuleRef module;
    LLVMValueRef function;
    struct axis axes[MAX_AXES];
    size_t order[MAX_AXES]; /* of the axes, from the one that the launch steps through first */
    size_t group_size[3];
    bool cooperates; /* with its group, through barriers or local memory */
    size_t local_size;
};

/* From a copy of the program's module. */
THNEED_CHECKED thneed_status item_create(LLVMModuleRef program, const thneed_model *model,
                                         const struct variant *variant, struct item *item);
/* With the parameters of an item, which the builder then stands in. */
LLVMValueRef item_add_function(const struct item *item, const char *name);
/* call is the parameter of the function that is being built. */
LLVMValueRef build_extent(const struct item *item, size_t axis, LLVMValueRef call);

/* Its parts. */

THNEED_CHECKED thneed_status build_kernel_call(struct item *item, const thneed_model *model,
                                               LLVMValueRef kernel);
/* Gives the place of so many more bytes of local memory. */
LLVMValueRef build_local_memory(struct item *item, size_t size);
THNEED_CHECKED thneed_status place_local_variables(struct item *item);
/* Gives an id that the kernel divides an axis for each digit, so that indexes become sums of axes, and cuts
 * off the ends of axes where it does nothing. */
void simplify_axes(struct item *item);
/* Leaves no choice about roundings to later passes. */
void fuse_products(LLVMValueRef function);
