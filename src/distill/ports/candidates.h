/* Bytes that pass between the host and the device in each frame, and so may become the model's ports. */
#pragma once

#include "distill/memory/initial_bytes.h"
#include "distill/memory/layout.h"

struct candidate {
    size_t command; /* among the layout's */
    const struct frame_command *recorded;
    bool is_late;
    size_t argument;      /* NONE, unless it is a launch's scalar */
    struct bytes *values; /* for each frame. An output's has no data where the app did not read it. */
    size_t offset, size;  /* within what the app transferred */
    bool varies;

    /* Unless it is a scalar */
    command_list transfers; /* the command's variants, cut down to these bytes */
    struct view view;       /* this and the next three as in the first phase */
    struct box box;
    struct span span; /* in the view's allocation */
    bool is_linear;
    /* NONE, unless this is no read of the app's, but our preview of that output: the same memory before its
     * operation runs. It tells whether the operation wrote a mapped or shared buffer, or only read it. */
    size_t preview_of;
};
typedef LIST(struct candidate) candidate_list;

struct candidates {
    const struct layout *layout;
    candidate_list inputs, outputs; /* in the app's order, and then the previews */
};

/* Fails if there is no output. */
THNEED_CHECKED thneed_status find_candidates(struct arena *arena, const struct layout *layout,
                                             const struct initial_bytes *initial,
                                             struct candidates *candidates);

static inline bool is_scalar(const struct candidate *candidate)
{
    return candidate->argument != NONE;
}

static inline bool is_preview(const struct candidate *candidate)
{
    return candidate->preview_of != NONE;
}

static inline const struct event *candidate_sample(const struct candidate *candidate)
{
    return command_sample(candidate->recorded);
}

/* The operation that takes or gives its bytes. */
static inline struct description describe_candidate(const struct candidates *candidates,
                                                    const struct candidate *candidate)
{
    return describe_position(candidates->layout->frames, candidate->recorded->position);
}

/* Whether the command is an operation that names some of the candidate's bytes. */
bool operation_touches(const struct layout *layout, const struct placed_command *command,
                       const struct candidate *candidate);
/* Whether, in every frame, the host had the output's bytes before it gave the device the command. */
bool host_saw_before(const struct candidate *output, const struct frame_command *command);

enum { MIN_DISTINCTIVE_SIZE = 16 };
/* Whether bytes are too many and too varied to equal others by chance, as two zeros do. */
bool is_distinctive(struct bytes bytes);
