/* The parts of a calibration. */
#pragma once

#include "analysis/analysis.h"
#include "replay/core/session.h"
#include "tools/data_set/data_set.h"

/* The least and greatest finite elements of a tensor, and counts of the others.
 * Extremes are kept as keys: signed integers of the element's width, in the order of the values. Those are
 * exact for every type, and -0.0 lies below 0.0, so the order in which values arrive cannot matter. */
struct extremes {
    int64_t low, high; /* low is the greater if there is no finite value */
    uint64_t count, nans, negative_infinities, positive_infinities;
};

#define NO_EXTREMES ((struct extremes){.low = INT64_MAX, .high = INT64_MIN})

static inline bool extremes_exist(const struct extremes *extremes)
{
    return extremes->low <= extremes->high;
}

/* The bytes must be aligned for the type. Those of an unknown type are only counted. */
struct extremes extremes_of(thneed_type type, struct bytes bytes);
void extremes_merge(struct extremes *total, const struct extremes *part);
/* A long double holds every 64-bit integer on x86-64 and aarch64. */
long double key_value(thneed_type type, int64_t key);

/* Every record's two extremes for each tensor, which exact percentiles need. All but the latest block of
 * records lie in a temporary file without a name. */

/* Within a block, a tensor's pairs of keys lie together, so that they are read back in one piece. */
struct history_column {
    size_t width;  /* of a key; 0 for a tensor that is not kept */
    size_t offset; /* the size of one record's pairs in the columns before it */
};

struct history {
    LIST(struct history_column) columns;
    size_t record_size, block_records, record_count;
    uint8_t *block;
    int descriptor; /* open once there is more than one block */
};

/* Both take an arena that ends the process when it is exhausted. */
void history_add_column(struct arena *arena, struct history *history, size_t width);
void history_start(struct arena *arena, struct history *history);
/* One for each column. Records may come in any order. */
THNEED_CHECKED thneed_status history_append(struct history *history, const struct extremes *record);
/* Leaves out the records without a finite value. Each array needs room for all records. */
THNEED_CHECKED thneed_status history_read(const struct history *history, size_t column, int64_t *lows,
                                          int64_t *highs, size_t *count);
void history_close(struct history *history);

/* No result depends on the order in which records are added. */
typedef LIST(double) percent_list;

/* The least and greatest finite value along one axis. */
struct channels {
    size_t rank, sizes[MAX_RANK], axis; /* the rank is 0 if they are not known */
    double *lows, *highs;               /* for each, infinite while it has none */
};

/* Each of these takes an arena that ends the process when it is exhausted. */
/* An axis of NONE is chosen as for a picture: the last if it is short, else the first that is not 1. */
struct channels channels_create(struct arena *arena, const size_t *sizes, size_t rank, size_t axis);
/* Leaves out bytes that are not the whole array. */
void channels_add(struct channels *channels, thneed_type type, struct bytes bytes);
void channels_merge(struct channels *total, const struct channels *part);

/* value = (q - zero_point) * scale, for q in int8. */
struct quantization {
    float scale;
    int zero_point;
};

/* As ONNX Runtime's quantizer has it: the range is widened to hold 0, which is then exact. */
struct quantization quantize_to_int8(double low, double high, bool is_symmetric);

/* A launch's variants for several phases share one. */
struct tensor_range {
    enum row_kind { ROW_INPUT, ROW_TENSOR, ROW_WEIGHT, ROW_KIND_COUNT } kind;
    const char *name;
    const char *kernel; /* that writes a tensor, or is the first to be given a weight */
    thneed_type type;
    const struct tensor *tensor; /* the first of them, or NULL */
    size_t input;
    struct channels channels;
    struct extremes total;
    size_t elements;                        /* the most that one record wrote; bytes, for an unknown type */
    size_t written_records, finite_records; /* those that wrote any value, and any finite one */
    long double *of_minima, *of_maxima;     /* for each percentile, if there is a finite value */
};

struct ranges {
    const struct analysis *analysis;
    percent_list percents;
    LIST(struct tensor_range) rows, weights; /* the latter are the same in every record */
    size_t *row_of;                          /* for each of the analysis's tensors */
    size_t record_count;
    struct history history;
};

/* shapes is NULL unless channels are wanted. The arena must end the process when it is exhausted. */
void ranges_start(struct arena *arena, const struct analysis *analysis, const struct data_set *set,
                  const found_shape_list *shapes, percent_list percents, struct ranges *ranges);
/* One for each row. */
THNEED_CHECKED thneed_status ranges_add_record(struct ranges *ranges, const struct extremes *record);
/* Finds the percentiles, by linear interpolation between the two nearest records. */
THNEED_CHECKED thneed_status ranges_finish(struct arena *arena, struct ranges *ranges);

/* What sessions may share, and what records may pass on to each other. */

/* Whether it is proven that nothing writes the allocations that trust_weights would share. */
bool weights_are_constant(const struct analysis *analysis);
/* Weights are what no recorded frame changed. Those that a launch may write, and a later frame read, are
 * state that the capture did not see move. Gives the tensor that writes them, or NULL. The arena must end the
 * process when it is exhausted. */
const struct tensor *find_hidden_state(struct arena *arena, const struct analysis *analysis);
/* The number of one that prints or uses its program's variables, which all sessions share. Else NONE. */
size_t find_pinned_launch(const struct analysis *analysis);

/* Runs a data set's records on several sessions at once, each in a thread of its own. */

enum record_start {
    START_AT_OWN_FRAME,   /* record N runs as frame N, which a model with state can do only in one job */
    START_AT_FIRST_FRAME, /* for a model without state, which has nothing else to reset */
    START_WITH_RESET
};

typedef LIST(thneed_session *) session_list;

/* Adds every record to the ranges. A failure is that of the first record that fails, whichever job met one
 * first. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status jobs_run(struct arena *arena, session_list sessions, enum record_start start,
                                      struct data_set *set, struct ranges *ranges);
