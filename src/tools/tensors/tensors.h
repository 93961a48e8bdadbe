/* A model's tensors and weights. */
#pragma once

#include "analysis/analysis.h"
#include "replay/core/session.h"
#include "tools/inspect/inspect.h"

/* Finding a tensor by its place, and its shape. The arena must end the process when it is exhausted. */

/* Adds the places in analysis->tensors of what is written there. Fails if nothing is. */
THNEED_CHECKED thneed_status find_tensors_at(struct arena *arena, const struct analysis *analysis,
                                             const struct launch_place *place, index_list *tensors);
/* As the written bytes lie: an image's axes, rows with a pitch, or else one axis. Gives the rank. */
size_t tensor_shape(const thneed_model *model, const struct tensor *tensor, span_set written,
                    size_t shape[MAX_RANK]);
/* 0 unless the spans are rows of one length and at one distance. */
size_t regular_pitch(span_set spans);

/* Runs frames, and shows each tensor as its launch left it. */

/* Valid during the call. */
struct tensor_value {
    const struct tensor *tensor;
    span_set written;   /* in this frame */
    struct bytes bytes; /* those, packed in their order, and aligned for any type. They may be none. */
};

typedef thneed_status tensor_visitor(void *data, const struct tensor_value *value);

struct tensor_reader;

/* One for each session, which may each be in a thread of its own. */
THNEED_CHECKED thneed_status tensor_reader_create(const struct analysis *analysis, thneed_session *session,
                                                  struct tensor_reader **reader);
/* One frame, with whatever the session's ports point at. Tensors come in their order, and only those whose
 * command runs in this frame's phase. */
THNEED_CHECKED thneed_status tensor_reader_run(struct tensor_reader *reader, tensor_visitor *visit,
                                               void *data);
void tensor_reader_destroy(struct tensor_reader *reader);

/* The constant bytes of a model, under the names by which they are taken out and put back. The arena must end
 * the process when it is exhausted. */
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
