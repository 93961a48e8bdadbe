/* Kernels that are written as OpenCL C. */
#pragma once

#include "kernel/ir/analyses.h"

/* The parameters of a generated kernel, and the arguments that its launch takes. */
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

/* A launch's kernel, as it will be written again for one work-item to do the work of `width`. Values that
 * follow from member 0 of the family are computed once, and the others for each lane. */

/* A constant buffer that each member reads its own row of, laid out again so that the lanes lie side by side:
 * [member / width][(offset in member 0 - start) / element][member % width]. */
struct packing {
    size_t element, step; /* in bytes; 0 if the parameter cannot be packed */
    bool is_packed;
    size_t start, length; /* of what member 0 reads */
    size_t view;
};

struct bundle {
    const struct kernel *kernel;
    const struct launch *launch;
    struct lanes lanes;
    size_t width;                /* divides the family's count */
    struct packing *packings;    /* for each parameter */
    const struct bundle *border; /* of width 1, for the work-items outside an interior family */
    bool contracts;              /* mad may round once instead of twice */

    /* By bundle_choose_vectors */
    size_t vector_length;
    bool *is_vector; /* for each value: its lanes are held in vectors of that length */
};

/* Finds its lanes, and each parameter's element and step. False if the members may branch apart. */
bool bundle_analyze(struct arena *arena, struct bundle *bundle, const size_t extent[3], struct family family);
void bundle_choose_vectors(struct arena *arena, struct bundle *bundle);
/* NULL unless the pointer leads into a packed parameter. */
const struct packing *bundle_packing(const struct bundle *bundle, const struct value *pointer);
/* A rough count of instructions for each lane, to choose among families. */
double bundle_cost(struct arena *arena, const struct bundle *bundle);

/* OpenCL C from the values of kernels, with every integer scalar and size as a constant. Each operation is a
 * statement of its own, so without options that relax it the arithmetic stays as it is.
 * One kernel that runs each of the bundles in turn. They share their family, their width and the extent. */
struct generated regenerate(struct arena *arena, const thneed_model *model, const struct bundle *bundles,
                            size_t count, const size_t extent[3]);

/* A kernel that calls the original, from its own source, with its scalars and sizes as constants. */
struct wrapping {
    const struct kernel *kernel;
    const struct program *program;
    /* Several launches, with the same sizes, become one with a further axis. */
    const struct launch *const *launches;
    size_t launch_count;
    size_t extent[3]; /* the work-items to run of each */
    bool bakes_integers, bakes_floats, may_restrict;
};

/* Whether one launch of a wrapper can give the kernel either of these arguments. */
bool can_choose_between(const struct parameter *parameter, const struct argument *a,
                        const struct argument *b);
/* Only if the kernel cooperates does the result need the original's local size. */
struct generated write_wrapper(struct arena *arena, const thneed_model *model,
                               const struct wrapping *wrapping);
/* The program's source, for a kernel that follows it to call this one. */
void write_callee(struct arena *arena, FILE *out, const struct kernel *kernel, const struct program *program);
