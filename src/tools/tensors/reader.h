/* Runs frames, and shows each tensor as its launch left it. */
#pragma once

#include "analysis/analysis.h"
#include "replay/core/session.h"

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
