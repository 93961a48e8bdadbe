/* Changes to a model. The arenas must end the process when they are exhausted. */
#pragma once

#include "graph/model.h"

/* The copy can be edited freely. It shares only bytes, text and the recorded frames. */
thneed_model model_copy(struct arena *arena, const thneed_model *model);
/* The same programs and memory, still shared, in one stage with no commands, ports or rotations. */
thneed_model model_without_frame(const thneed_model *model);
/* Removes the programs, views, allocations and rotations that no command needs, and renumbers the rest in
 * their order. Allocations with state stay. Gives the new index of each view that a command names. */
const size_t *model_tidy(struct arena *arena, thneed_model *model);
/* Whether a transfer is direct depends on all the commands, so it does not survive changes to them. */
void forget_direct_transfers(thneed_model *model);

/* A transfer's bytes lie that much further into the new view. */
void command_rename_view(struct command *command, size_t old, size_t new, size_t shift);

enum { PORTABLE_GROUP_SIZE = 64 };
/* Groups of at most this many work-items that divide the launch, and at most `width` on the first axis. */
void launch_choose_groups(struct launch *launch, size_t items, size_t width);
