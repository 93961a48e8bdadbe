/* The marks that a tracer leaves in shadow memory, and the footprints that follow from them. */
#pragma once

#include "analysis/effects/effects.h"
#include "kernel/ir/ir.h"
#include "replay/opencl/context.h"

/* For one allocation, a cell for each granule of the hull of the launch's views, in up to three planes. */
struct shadow {
    size_t allocation;
    struct span hull;
    bool is_read, is_written;
    size_t readers, writers, certain; /* where each plane begins among the cells, or NONE */
};

struct marks {
    size_t granule, cell_count;
    LIST(struct shadow) shadows;
    const uint32_t *cells;
};

/* NULL if the launch does not name the allocation. */
struct shadow *find_shadow(const struct marks *marks, size_t allocation);
/* flags holds the tracer's flags for each parameter. */
void read_marks(struct arena *arena, const thneed_model *model, const struct launch *launch,
                const struct marks *marks, const uint32_t *flags, struct effect *effect);

/* Builds and runs the tracer of one launch.
 * In a child. The effect comes with a footprint for each view, and all of it is made exact. */
THNEED_CHECKED thneed_status run_tracer(struct arena *arena, struct context *context, cl_command_queue queue,
                                        const thneed_model *model, const struct kernel *kernel,
                                        const struct launch *launch, struct effect *effect);
