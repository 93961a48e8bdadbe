/* What the steps have to tell the user. It is collected, since it is void if the frames are cut again. */
#pragma once

#include "base/arena.h"

struct notes {
    struct arena *arena;
    word_list remarks;  /* only printed */
    word_list warnings; /* also kept in the model, for whoever replays it */
};

void add_remark(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
void add_warning(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
