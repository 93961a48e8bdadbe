/* Finding a tensor by its place, and its shape. The arena must end the process when it is exhausted. */
#pragma once

#include "analysis/analysis.h"
#include "tools/inspect/places.h"

/* Adds the places in analysis->tensors of what is written there. Fails if nothing is. */
THNEED_CHECKED thneed_status find_tensors_at(struct arena *arena, const struct analysis *analysis,
                                             const struct launch_place *place, index_list *tensors);
/* As the written bytes lie: an image's axes, rows with a pitch, or else one axis. Gives the rank. */
size_t tensor_shape(const thneed_model *model, const struct tensor *tensor, span_set written,
                    size_t shape[MAX_RANK]);
/* 0 unless the spans are rows of one length and at one distance. */
size_t regular_pitch(span_set spans);
