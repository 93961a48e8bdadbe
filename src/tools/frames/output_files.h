/* All the output files of a run: raw frames or .npy arrays, which appear only if the run succeeds. */
#pragma once

#include "base/file.h"
#include "tools/frames/port_files.h"

struct frame_sink {
    const struct port_file *file;
    struct pending_file pending;
    bool is_array;
};

struct replay_outputs {
    LIST(struct frame_sink) sinks;
};

/* Every file has a path. */
THNEED_CHECKED thneed_status replay_outputs_open(struct arena *arena, port_file_list files,
                                                 struct replay_outputs *outputs);
/* frame_count may be NONE. */
THNEED_CHECKED thneed_status replay_outputs_start(struct replay_outputs *outputs, size_t frame_count);
THNEED_CHECKED thneed_status replay_outputs_write(struct replay_outputs *outputs);
THNEED_CHECKED thneed_status replay_outputs_commit(struct replay_outputs *outputs, size_t frame_count);
void replay_outputs_close(struct replay_outputs *outputs);
