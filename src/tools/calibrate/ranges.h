/* The range of each tensor over a data set. No result depends on the order in which records are added. */
#pragma once

#include "analysis/analysis.h"
#include "tools/calibrate/history.h"

typedef LIST(double) percent_list;

/* A launch's variants for several phases share one. */
struct tensor_range {
    const struct tensor *tensor; /* the first of them */
    struct extremes total;
    size_t elements;                        /* the most that one record wrote; bytes, for an unknown type */
    size_t written_records, finite_records; /* those that wrote any value, and any finite one */
    long double *of_minima, *of_maxima;     /* for each percentile, if there is a finite value */
};

struct ranges {
    const struct analysis *analysis;
    percent_list percents;
    LIST(struct tensor_range) rows;
    size_t *row_of; /* for each of the analysis's tensors */
    size_t record_count;
    struct history history;
};

/* The arena must end the process when it is exhausted. */
void ranges_start(struct arena *arena, const struct analysis *analysis, percent_list percents,
                  struct ranges *ranges);
/* One for each row. */
THNEED_CHECKED thneed_status ranges_add_record(struct ranges *ranges, const struct extremes *record);
/* Finds the percentiles, by linear interpolation between the two nearest records. */
THNEED_CHECKED thneed_status ranges_finish(struct arena *arena, struct ranges *ranges,
                                           progress_callback *show_progress);
void ranges_close(struct ranges *ranges);
