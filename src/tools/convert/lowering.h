/* From a model to one that has only what openpilot's format has. Whatever the format lacks is worked around
 * where that is exact, and refused otherwise. */
#pragma once

#include "kernel/import/import.h"

struct lowering {
    struct arena *arena; /* ends the process when it is exhausted */
    const thneed_model *original;
    /* Begins with the original's allocations and views. Its ports are the required ones. */
    thneed_model model;
    struct table names, launch_by_kernel, view_by_allocation, own_images;
    size_t launch;             /* the number of the original's that is being lowered */
    index_list first_launches; /* for each program */

    struct front_end front_end;
};

#define FAIL_TO_LOWER(...) FAIL(THNEED_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Both give a view. Without data, the buffer starts as zeros. */
size_t add_buffer(struct lowering *lowering, size_t size, struct bytes data);
size_t whole_view(struct lowering *lowering, size_t allocation);
/* Of one of the original's launches. */
THNEED_CHECKED thneed_status read_launched_kernel(struct lowering *lowering, const struct launch *launch,
                                                  struct kernel *kernel);

/* The format finds a program by its kernel's name, and has no build options. */

/* In its code or its options. */
bool program_mentions(const struct program *program, const char *word);
/* Gives a launch its program, and a name that no other program's kernel has. */
THNEED_CHECKED thneed_status add_launch(struct lowering *lowering, struct launch launch,
                                        const struct program *program);
/* Leaves each program a source without options, or else its one binary. If an option that relaxes arithmetic
 * is lost, *loss names it and its launch, and only a run can tell whether that matters. */
THNEED_CHECKED thneed_status flatten_programs(struct lowering *lowering, const char **loss);

/* Copies and fills as launches of kernels/transfers.cl. */
THNEED_CHECKED thneed_status add_copy(struct lowering *lowering, struct region to, struct region from);
THNEED_CHECKED thneed_status add_fill(struct lowering *lowering, struct region to, struct bytes pattern);

/* Images, as openpilot's loader can make them on any device. */

struct image_plan {
    bool has_1d_images;
    command_list copies_back;
};

void lower_1d_allocations(struct lowering *lowering);
/* Gives a launch, which has arguments of its own, images with memory of their own, and adds the copies that
 * fill them. */
THNEED_CHECKED thneed_status lower_images(struct lowering *lowering, struct launch *launch,
                                          struct image_plan *plan);
THNEED_CHECKED thneed_status add_launch_with_images(struct lowering *lowering, struct launch launch,
                                                    struct program program, const struct image_plan *plan);

/* The app's own launches. What the format cannot pass to a kernel, an adapter passes by calling it.
 * input_views has the buffer of each of the original's inputs. */
THNEED_CHECKED thneed_status lower_launch(struct lowering *lowering, const struct launch *launch,
                                          const size_t *input_views);

/* Lowers a whole frame: its ports, its order and its memory.
 * The programs keep their options and binaries. */
THNEED_CHECKED thneed_status lower_model(struct lowering *lowering);
