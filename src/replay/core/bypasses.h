/* Where the app gave a port an allocation of its own, the caller's object can simply take that one's place.
 */
#pragma once

#include "replay/core/session.h"

/* Gives, for each allocation, the transfer that a bound object can stand in for, or NONE. */
THNEED_CHECKED thneed_status bypasses_find(thneed_session *session, size_t **bypassable);
/* Whether the caller's object may take the place of the view that this transfer names. */
bool bypass_is_possible(const thneed_model *model, const size_t *bypassable, const struct command *transfer,
                        size_t view);
