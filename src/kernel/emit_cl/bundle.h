/* A launch's kernel, as it will be written again for one work-item to do the work of `width`. Values that
 * follow from member 0 of the family are computed once, and the others for each lane. */
#pragma once

#include "kernel/ir/lanes.h"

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
