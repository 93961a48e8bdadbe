/* What the steps have to tell the user. It is collected, since it is void if the frames are cut again. */
#pragma once

#include "base/arena.h"

struct notes {
    struct arena *arena;
    word_list remarks;  /* only printed */
    word_list warnings; /* also kept in the model, for whoever replays it */
};

#define add_remark(notes, ...) add_note(notes, &(notes)->remarks, arena_format((notes)->arena, __VA_ARGS__))
#define add_warning(notes, ...) add_note(notes, &(notes)->warnings, arena_format((notes)->arena, __VA_ARGS__))

static inline void add_note(const struct notes *notes, word_list *lines, const char *line)
{
    *APPEND(notes->arena, *lines) = line;
}
