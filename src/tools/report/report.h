/* A web page on a model. */
#pragma once

#include "analysis/analysis.h"
#include "tools/measure/measure.h"

#include <cjson/cJSON.h>

/* Which command's bytes each command reads, and how long those bytes are needed.
 * The reader takes bytes from each of the commands from first to last. */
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

/* All that the report's page shows, as JSON. */
struct report_subject {
    const char *name;
    const struct analysis *analysis;
    const struct timeline *timeline; /* NULL if the model did not run */
    const char *inputs;              /* what it ran on */
    word_list notes;                 /* what the page lacks, and why */
};

/* Analyzes and times the model as far as it runs here, or without a request not at all. */
THNEED_CHECKED thneed_status report_study(struct arena *arena, const thneed_model *model,
                                          const struct timing_request *request,
                                          struct report_subject *subject);
/* The caller deletes the tree. The arena must end the process when it is exhausted. */
cJSON *report_data(struct json_writer *writer, struct arena *arena, const struct report_subject *subject);

/* The report as one file: its markup, style and scripts, with the data inside. */
THNEED_CHECKED thneed_status page_write(const cJSON *data, struct pending_file *file);
