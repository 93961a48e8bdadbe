#pragma once

#include "replay/core/session.h"

/* Fails after a failure, and takes the working memory again if it was released. */
THNEED_CHECKED thneed_status session_make_ready(thneed_session *session);
