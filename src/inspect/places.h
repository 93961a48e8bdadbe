/* Launches and tensors as users name them: LAUNCH or LAUNCH:ARGUMENT. A launch is its number, or the name of
 * a kernel that only one launch runs. The arena must end the process when it is exhausted. */
#pragma once

#include "inspect/analysis.h"

struct launch_place {
    size_t launch;
    size_t argument;     /* a buffer or an image, or NONE */
    index_list commands; /* one, or one for each phase */
};

THNEED_CHECKED thneed_status find_place(struct arena *arena, const thneed_model *model, const char *text,
                                        struct launch_place *place);
/* Adds the places in analysis->tensors of what is written there. Fails if nothing is. */
THNEED_CHECKED thneed_status find_tensors_at(struct arena *arena, const struct analysis *analysis,
                                             const struct launch_place *place, index_list *tensors);
/* As the written bytes lie: an image's axes, rows with a pitch, or else one axis. Gives the rank. */
size_t tensor_shape(const thneed_model *model, const struct tensor *tensor, span_set written,
                    size_t shape[MAX_RANK]);
/* 0 unless the spans are rows of one length and at one distance. */
size_t regular_pitch(span_set spans);
