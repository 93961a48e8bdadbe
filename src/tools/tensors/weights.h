/* The constant bytes of a model, under the names by which they are taken out and put back. The arena must end
 * the process when it is exhausted. */
#pragma once

#include "analysis/analysis.h"

struct weight {
    const char *name;  /* weights3, or weights3_4096 for a part from that byte on, or an optional input's */
    size_t input;      /* NONE, unless it is that input's default */
    size_t allocation; /* else it lies here */
    struct span span;
    thneed_type type;
    size_t command, argument; /* of the first launch that is given it; NONE if there is none */
};
typedef LIST(struct weight) weight_list;

weight_list list_weights(struct arena *arena, const struct analysis *analysis);
/* By its name, or as LAUNCH:ARGUMENT. */
THNEED_CHECKED thneed_status find_weight(struct arena *arena, const struct analysis *analysis,
                                         const char *text, struct weight *weight);
/* Of one that is listed. */
struct bytes weight_bytes(struct arena *arena, const thneed_model *model, const struct weight *weight);
/* The bytes must last as long as the model. */
void replace_weight(struct arena *arena, thneed_model *model, const struct weight *weight,
                    const uint8_t *bytes);
