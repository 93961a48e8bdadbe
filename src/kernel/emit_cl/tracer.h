/* A tracer is a kernel with everything taken out that depends on data. One run of it marks, for every input,
 * the memory that the kernel may read, may write and always writes, and by which work-item. Its arguments are
 * a traced_launch, the cells, and the findings; work-items count from 1 in the order of their ids. */
#pragma once

#include "graph/model.h"
#include "kernel/ir/ir.h"

#define TRACER_NAME "trace"
#define MANY_ITEMS UINT32_MAX

enum { READS_ANYWHERE = 1, WRITES_ANYWHERE = 2, OUT_OF_BOUNDS = 4 };

/* As in kernels/tracer.cl. */
struct traced_parameter {
    int64_t readers, writers, certain; /* where each plane has the cell of its first byte, or -1 */
    int64_t size, extent[3], pitch[3], padding[6];
    uint8_t value[128];
};

struct traced_launch {
    uint64_t global[3], local[3], offset[3], dimensions, items, padding[5];
    struct traced_parameter parameters[MAX_PARAMETERS];
};

struct findings {
    uint32_t flags[MAX_PARAMETERS], active[3];
    /* The cells that were marked through each parameter, counted from its first. */
    uint32_t inverted_first[MAX_PARAMETERS], end[MAX_PARAMETERS];
};

struct tracer {
    const char *source;
    size_t granule; /* the bytes that one cell stands for; the caller sets the most that it takes */
};

THNEED_CHECKED thneed_status write_tracer(struct arena *arena, const struct kernel *kernel,
                                          const struct launch *launch, struct tracer *tracer);
