/* Two models, or one on two devices, on the same input. */
#pragma once

#include "tools/compare/compare.h"
#include "tools/frames/input_frames.h"

enum { SIDES = 2 };

struct side {
    const char *path, *device;
    thneed_model *model;
    struct analysis analysis;
    thneed_session *session;
    struct tensor_reader *reader;
};

struct output_pair {
    size_t outputs[SIDES]; /* NONE where a model lacks it */
    thneed_type type;
    struct difference difference;
};

struct diff {
    struct side sides[SIDES]; /* the caller sets their paths and devices */
    double tolerance;

    struct input_frames inputs;
    size_t frame_count;
    /* The findings are those of the first frame that differs, or else of the last. */
    struct arena frame_arena;
    bool differs;
    struct pairing pairing;
    LIST(struct output_pair) outputs;
};

/* The arena must end the process when it is exhausted. diff_close follows, whatever comes of it. */
THNEED_CHECKED thneed_status diff_run(struct arena *arena, word_list inputs, struct diff *diff);
void diff_close(struct diff *diff);
