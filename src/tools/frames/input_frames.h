/* The frames that a tool runs a model on: from files as replay takes them, or else the model's own. */
#pragma once

#include "replay/core/session.h"
#include "tools/frames/frames.h"

struct input_frames {
    const thneed_model *model;
    port_file_list files;
    struct input_files reader;
    uint8_t **inputs; /* for each input; NULL for an optional one that keeps its default */
    size_t frame;     /* how many have been given */
    bool has_failed;
};

/* Each word is INPUT or NAME=FILE. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status input_frames_open(struct arena *arena, const thneed_model *model,
                                               word_list words, struct input_frames *frames);
/* Points the session's inputs at the memory that each frame will be in. */
void input_frames_attach(const struct input_frames *frames, thneed_session *session);
/* There is at least one frame. */
THNEED_CHECKED thneed_status input_frames_next(struct input_frames *frames, bool *ended);
/* For a tool that needs any number of frames: the recorded ones come round again, and a file's last stays. */
THNEED_CHECKED thneed_status input_frames_next_without_end(struct input_frames *frames);
/* "the recorded frames", and the like. */
const char *input_frames_describe(const struct input_frames *frames);
void input_frames_close(struct input_frames *frames);
