/* From the app's memory objects to the model's allocations, and their first bytes. */
#pragma once

#include "distill/frames/frames.h"

struct context;

/* Where commands point can change from frame to frame, and come round again: offsets that walk through a
 * ring, or turns among buffers that other commands name in every frame. Such a command has a variant for each
 * phase. */
struct phases {
    size_t count;
    /* For each position and operand, whether it only names roots that the frame never lets go of, so that its
     * offset in them counts. NULL if no such offset repeats. */
    bool **in_fixed_roots;
    bool offsets_vary; /* they never come round, so they must follow a number */
};

THNEED_CHECKED thneed_status find_phases(struct arena *arena, const struct frames *frames,
                                         const frame_command_list *commands, struct phases *phases);
/* Whether the command points where it did so many frames before. */
bool offsets_repeat(const struct frames *frames, const struct phases *phases,
                    const struct frame_command *command, size_t period);
/* Whether the operand has the same root in every frame. */
bool keeps_root(const struct frames *frames, size_t position, size_t operand);

static inline bool is_in_fixed_roots(const struct phases *phases, size_t position, size_t operand)
{
    return phases->in_fixed_roots && phases->in_fixed_roots[position][operand];
}

/* Handles are no identity: apps make objects anew, swap them and draw them from pools. So objects are matched
 * by where they are used. Uses that share a root in every frame make one variable, and each variable becomes
 * one of the model's allocations, under the same index. */
struct variable {
    size_t position, operand; /* its first use */
    size_t last_position;
    bool drifts;      /* it moves about within its root, and all its views move along */
    struct span span; /* the bytes in use, as they lie in the last frame */
};

struct variables {
    const struct frames *frames;
    const struct phases *phases;
    LIST(struct variable) list;
    size_t **by_operand;  /* for each position */
    struct table by_root; /* which comes first, for operands in fixed roots */
};

struct variables find_variables(struct arena *arena, const struct frames *frames,
                                const frame_command_list *commands, const struct phases *phases);

/* Some bytes of a variable, as they lie in the last frame. */
struct variable_span {
    size_t variable;
    struct span span;
};

struct variable_span operand_in_frame(const struct variables *variables, size_t frame, size_t position,
                                      size_t operand);
struct variable_span transfer_in_frame(const struct variables *variables, size_t frame,
                                       const struct frame_command *transfer);

size_t variable_root(const struct frames *frames, const struct variable *variable, size_t frame);
/* What to add to the variable's offsets for a frame. Unsigned arithmetic makes it work both ways. */
size_t variable_drift(const struct frames *frames, const struct variable *variable, size_t frame);

/* Ping-pong buffers, rings, pools, and state that moves into a new object in each frame are all one thing: a
 * variable gets the memory that another had some frames before. Such links form cycles, or chains that are
 * closed into cycles by giving the newly made object the memory of the one that was dropped. */

/* Where a variable's memory comes from in each frame. */
struct origin {
    size_t source;        /* the variable that last had it, or NONE */
    size_t lag;           /* frames ago: 0 if none had it, NONE if that follows no rule */
    bool is_fresh;        /* the app makes it anew */
    bool is_in_open_ring; /* the app takes it from a pool, and was not seen to come round to any member again
                           */
    size_t enclosing, offset_in_enclosing; /* the variable within whose memory it moves about, or NONE */
};

struct rotations {
    struct origin *origins;  /* for each variable */
    LIST(index_list) cycles; /* each variable is in one, followed by its source */
};

struct rotations find_rotations(struct arena *arena, const struct variables *variables);

/* The model's memory, and the frame's commands in terms of it. */

struct placed_command {
    struct frame_command recorded;
    command_list variants; /* with the model's views: one, or one for each phase */
    bool is_late;          /* a write for a later frame, so the last ones were never used, and are missing */
};

/* Bytes of a root, just before the operation at a place, that an allocation starts with. */
struct snapshot {
    size_t place, root;
    struct span span;
    size_t allocation, offset;
};
typedef LIST(struct snapshot) snapshot_list;

struct layout {
    const struct frames *frames;
    /* The trace's programs and targets, with new allocations (without ranges), views, rotations and phases */
    thneed_model objects;
    LIST(struct placed_command) commands;
    snapshot_list snapshots;          /* where they overlap, the later in this list counts */
    LIST(struct origin) origins;      /* for the first allocations, which are the variables */
    bool *rotates;                    /* for each allocation */
    const struct variable *variables; /* one for each origin; NULL where there are entry points */
    bool offsets_vary;
};

/* Finds the phases, the variables and their rotations, and makes allocations and views of them. */
THNEED_CHECKED thneed_status lay_out_memory(struct arena *arena, const struct frames *frames,
                                            const frame_command_list *commands, struct layout *layout);

/* One layout of those of all entry points, in which they share the memory that the app had them share. */
THNEED_CHECKED thneed_status merge_layouts(struct arena *arena, const struct frames *frames,
                                           const struct layout *parts, struct layout *merged);

static inline size_t allocation_size(const struct layout *layout, size_t allocation)
{
    return layout->objects.allocations.items[allocation].size;
}

/* An upload that the app makes near the end of a frame may not be used before the next, and so is attached to
 * that one. It shows by being absent from the first frame, which finds what the set-up left there.
 * The layout with each such upload moved back to the end of its own frame. */
struct layout move_late_writes(struct arena *arena, const struct layout *layout);

/* Weights and initial state are whatever the app's own commands had left in memory by the first frame. Those
 * commands make a model of their own, which runs once. */
struct replacement {
    const struct event *write;
    struct bytes data;
};
typedef LIST(struct replacement) replacement_list;

struct setup_request {
    /* Gets some of an allocation's first bytes: each byte once at most, and the others are 0. They last only
     * for the call, unless they are the journal's. */
    void (*take)(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal);
    void *data;
    uint8_t undefined;             /* what memory holds that nothing wrote */
    replacement_list replacements; /* other bytes for some writes */
};

THNEED_CHECKED thneed_status run_setup(struct context *context, const struct layout *layout,
                                       struct setup_request request);

/* What the set-up leaves in each allocation, without a copy of what the journal has as it is. */
struct initial_bytes {
    const uint8_t *data;
    bool is_borrowed; /* from the journal, so they cannot be changed */
};

/* Gives one for each allocation. Memory that nothing wrote holds the byte undefined. */
THNEED_CHECKED thneed_status find_initial_bytes(struct arena *arena, struct context *context,
                                                const struct layout *layout, uint8_t undefined,
                                                struct initial_bytes **initial);

/* From a flag for each byte of an allocation to a few spans, which can be the ranges of a model. */
typedef LIST(struct span) span_list;

/* For each allocation, where its views begin. */
index_list *list_view_offsets(struct arena *arena, const thneed_model *objects);
/* Runs of whole words with a byte whose flag has this value, joined across short gaps unless a view begins
 * there. */
span_list find_runs(struct arena *arena, const struct allocation *whole, const index_list *view_offsets,
                    const uint8_t *flags, uint8_t value);
