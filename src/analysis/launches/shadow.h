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
    struct span marked;               /* the cells of each plane outside which there is no mark */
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

/* Where tracers run. The cells are kept, and blank, between them, so that a launch that touches one row of a
 * large buffer costs only that row. */
struct tracer_bench {
    struct context *context;
    cl_command_queue queue;
    cl_mem cells;
    uint32_t *host_cells;
    size_t capacity;
};

THNEED_CHECKED thneed_status tracer_bench_open(struct context *context, struct tracer_bench *bench);
void tracer_bench_close(struct tracer_bench *bench);

/* Builds and runs the tracer of one launch, which may crash or hang. The effect comes with a footprint for
 * each view, and all of it is made exact. */
THNEED_CHECKED thneed_status run_tracer(struct arena *arena, struct tracer_bench *bench,
                                        const thneed_model *model, const struct kernel *kernel,
                                        const struct launch *launch, struct effect *effect);
