/* THNEED_DEBUG, as openpilot's users know it: 1 lists each launch on stderr, and 2 adds its arguments. */
#pragma once

#include "base/error.h"

THNEED_CHECKED thneed_status replay_debug_attach(thneed_session *session);
