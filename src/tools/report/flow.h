/* Which command's bytes each command reads, and how long those bytes are needed. */
#pragma once

#include "analysis/analysis.h"

/* The reader takes bytes from each of the commands from first to last. */
struct flow_edge {
    size_t first, last, reader;
    size_t allocation, size;
    bool is_carried; /* from an earlier frame */
};

/* What one command writes into one allocation. */
struct flow_value {
    size_t writer, allocation;
    span_set bytes;
    size_t last_reader;    /* in the same frame, or NONE */
    size_t carried_reader; /* the last one in a later frame, or NONE */
};

struct flow {
    LIST(struct flow_edge) edges;
    LIST(struct flow_value) values; /* in the order of their writers */
    size_t *weights_read;           /* bytes, for each command */
};

/* The arena must end the process when it is exhausted. */
struct flow flow_trace(struct arena *arena, const struct analysis *analysis);
