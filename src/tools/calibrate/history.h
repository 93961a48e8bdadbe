/* Every record's two extremes for each tensor, which exact percentiles need. All but the latest block of
 * records lie in a temporary file without a name. */
#pragma once

#include "base/arena.h"
#include "tools/calibrate/extremes.h"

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
