/* From a model to one that has only what openpilot's format has. Whatever the format lacks is worked around
 * where that is exact, and refused otherwise. */
#pragma once

#include "kernel/import/clang.h"

struct lowering {
    struct arena *arena; /* ends the process when it is exhausted */
    const thneed_model *original;
    /* Begins with the original's allocations and views. Its ports are the required ones. */
    thneed_model model;
    struct table names, launch_by_kernel, view_by_allocation;
    size_t launch;             /* the number of the original's that is being lowered */
    index_list first_launches; /* for each program */

    struct clang_cache clang;
};

#define FAIL_TO_LOWER(...) FAIL(THNEED_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Both give a view. Without data, the buffer starts as zeros. */
size_t add_buffer(struct lowering *lowering, size_t size, struct bytes data);
size_t whole_view(struct lowering *lowering, size_t allocation);
