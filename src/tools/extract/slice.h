/* A range of launches as a model of its own. What they take from the rest of the frame becomes its inputs,
 * and what they write its outputs. */
#pragma once

#include "analysis/analysis.h"
#include "replay/core/session.h"

/* Runs one frame of the session, which becomes the slice's recorded frame. launches holds launches' numbers.
 * The slice lives in the arena, which must end the process when it is exhausted. */
THNEED_CHECKED thneed_status cut_slice(struct arena *arena, const struct analysis *analysis,
                                       thneed_session *session, struct span launches, thneed_model *slice);
