/* All the input files of a run, kept in step. */
#pragma once

#include "cli/frame_source.h"

struct replay_inputs {
    LIST(struct frame_source) sources;
    size_t frame_limit; /* from --frames, or NONE */
    size_t frame_count; /* NONE while it is unknown */
};

/* Checks the regular files at once. */
THNEED_CHECKED thneed_status replay_inputs_open(struct arena *arena, port_file_list files, size_t frame_limit,
                                                struct replay_inputs *inputs);
/* Waits for the first bytes in each pipe, and settles frame_count if any file tells it. */
THNEED_CHECKED thneed_status replay_inputs_start(struct replay_inputs *inputs);
THNEED_CHECKED thneed_status replay_inputs_read(struct replay_inputs *inputs, size_t frame, bool *ended);
bool replay_inputs_include(const struct replay_inputs *inputs, const struct stat *file);
void replay_inputs_close(struct replay_inputs *inputs);
