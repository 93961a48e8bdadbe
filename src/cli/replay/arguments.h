#pragma once

#include "tools/frames/frames.h"

struct replay_arguments {
    const char *model_path, *device;
    word_list inputs, outputs;
    size_t frame_limit; /* NONE without --frames */
    bool close_loops;
};

/* Exits after --help, --version and wrong usage. */
struct replay_arguments replay_parse_arguments(struct arena *arena, int count, char **words);
