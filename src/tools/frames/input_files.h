/* All the input files of a run, kept in step. */
#pragma once

#include "tools/frames/frame_source.h"

struct input_files {
    LIST(struct frame_source) sources;
    size_t frame_limit; /* from --frames, or NONE */
    size_t frame_count; /* NONE while it is unknown */
};

/* Checks the regular files at once. */
THNEED_CHECKED thneed_status input_files_open(struct arena *arena, port_file_list files, size_t frame_limit,
                                              struct input_files *inputs);
typedef thneed_status source_preparer(const struct port_file *file, struct frame_source *source);
/* Likewise, with another function in the place of frame_source_prepare. */
THNEED_CHECKED thneed_status input_files_open_with(source_preparer *prepare, struct arena *arena,
                                                   port_file_list files, size_t frame_limit,
                                                   struct input_files *inputs);
/* Waits for the first bytes in each pipe, and settles frame_count if any file tells it. */
THNEED_CHECKED thneed_status input_files_start(struct input_files *inputs);
THNEED_CHECKED thneed_status input_files_read(struct input_files *inputs, size_t frame, bool *ended);
bool input_files_include(const struct input_files *inputs, const struct stat *file);
void input_files_close(struct input_files *inputs);
