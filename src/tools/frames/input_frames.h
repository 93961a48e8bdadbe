/* The frames that a tool runs a model on: from files as replay takes them, or else the model's own. */
#pragma once

#include "replay/core/session.h"
#include "tools/frames/frames.h"

#define SUPPLY_HELP                                                                                          \
    "INPUT and NAME=FILE are as for replay. Without them it takes the recorded frames, or makes one up.\n"

struct supply {
    const thneed_model *model;
    port_file_list files;
    struct input_files reader;
    uint8_t **inputs; /* for each input; NULL for an optional one that keeps its default */
    size_t frame;     /* how many have been given */
};

/* Takes the words after the first `skipped`. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status supply_open(struct arena *arena, const thneed_model *model, word_list words,
                                         size_t skipped, struct supply *supply);
/* Points the session's inputs at the memory that each frame will be in. */
void supply_attach(const struct supply *supply, thneed_session *session);
/* There is at least one frame. */
THNEED_CHECKED thneed_status supply_next(struct supply *supply, bool *ended);
/* For a tool that needs any number of frames: the recorded ones come round again, and a file's last stays. */
THNEED_CHECKED thneed_status supply_next_without_end(struct supply *supply);
/* Whether that is the model's file or an input's. */
bool supply_reads_file(const struct supply *supply, const char *path);
/* "the recorded frames", and the like. */
const char *supply_describe(const struct supply *supply);
void supply_close(struct supply *supply);
