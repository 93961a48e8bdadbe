#pragma once

#include "replay/core/session.h"

/* Waits for the launch that was just enqueued, and shows it to the session's observer. */
THNEED_CHECKED thneed_status observe_launch(thneed_session *session, size_t command);
