/* From a flag for each byte of an allocation to a few spans, which can be the ranges of a model. */
#pragma once

#include "graph/model.h"

typedef LIST(struct span) span_list;

/* For each allocation, where its views begin. */
index_list *list_view_offsets(struct arena *arena, const thneed_model *objects);
/* Runs of whole words with a byte whose flag has this value, joined across short gaps unless a view begins
 * there. */
span_list find_runs(struct arena *arena, const struct allocation *whole, const index_list *view_offsets,
                    const uint8_t *flags, uint8_t value);
