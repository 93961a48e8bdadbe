/* What an app says of itself through thneed_marks.h. */
#pragma once

#include "serialize/journal/journal.h"

/* With the recorder's lock held. */
void add_frame_mark(struct record_command *record);
