/* What thneed diff found, between its two files. */
#pragma once

#include "cli/common/subcommand.h"
#include "tools/compare/compare.h"

enum { SIDES = 2 };

struct side {
    const char *path;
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

/* The findings are those of the first frame that differs, or else of the last. */
struct diff {
    struct tool tool;
    double tolerance;
    bool shows_all;
    struct side sides[SIDES];
    const char *input; /* described */
    size_t frame_count;
    struct pairing pairing;
    LIST(struct output_pair) outputs;
};

THNEED_CHECKED thneed_status print_diff(struct diff *diff);
