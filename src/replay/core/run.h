/* Frames and stages. */
#pragma once

#include "replay/core/session.h"

/* Every stage in turn, with whatever the ports point at. */
THNEED_CHECKED thneed_status session_run_all_stages(thneed_session *session);
/* For callers that step through a frame themselves, and then count it in session->frame. */
THNEED_CHECKED thneed_status session_enqueue_command(thneed_session *session, size_t command);

/* The two halves of running a frame that has one stage, for a back end that does more in between. */
THNEED_CHECKED thneed_status session_prepare_frame(thneed_session *session);
THNEED_CHECKED thneed_status session_submit_stage(thneed_session *session, bool waits);
/* Unless the status is THNEED_OK, waits for what still uses the caller's memory and demands a reset. Gives
 * the status. */
thneed_status session_abandon_if_failed(thneed_session *session, thneed_status status);
