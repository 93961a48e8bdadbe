/* All that the report's page shows, as JSON. */
#pragma once

#include "analysis/analysis.h"
#include "serialize/json/writer.h"
#include "tools/measure/timeline.h"

struct report_subject {
    const char *name;
    const struct analysis *analysis;
    const struct timeline *timeline; /* NULL if the model did not run */
    const char *inputs;              /* what it ran on */
    word_list notes;                 /* what the page lacks, and why */
};

/* The caller deletes the tree. The arena must end the process when it is exhausted. */
cJSON *report_data(struct json_writer *writer, struct arena *arena, const struct report_subject *subject);
