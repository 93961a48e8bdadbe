/* A model in the making: the app's frames as a table, with a column for each command and a row for each
 * frame. */
#pragma once

#include "distill/frames.h"
#include "replay/core/session.h"
#include "replay/opencl/context.h"

struct column {
    const struct event **events;   /* for each frame; NULL where a transfer did not happen */
    size_t sample;                 /* the last frame in which it did */
    size_t part;                   /* the frame's operation that it is, or hangs on */
    size_t slot;                   /* for a transfer, which of that operation's views has its allocation */
    LIST(struct command) commands; /* in the model's terms: one, or one for each phase */
    size_t stage;
    bool is_late; /* a write for a later frame, so the last ones were never used, and are missing */
};

enum fate {
    FATE_REQUIRED,
    FATE_OPTIONAL,
    FATE_DROPPED,
    FATE_SAME, /* an input that is always the same as the input source */
    FATE_COPY, /* an input that is always a part of the output source, earlier in the frame */
};

/* Bytes that pass between the host and the device in each frame, and may become a port. */
struct channel {
    size_t column;
    size_t argument;      /* NONE, unless it is a launch's scalar */
    struct bytes *values; /* for each frame. An output's has no data where the app did not read it. */
    size_t offset, size;  /* within what the app transferred */
    bool varies;
    thneed_type type;
    enum fate fate;
    size_t source, source_offset; /* a channel, for FATE_SAME, FATE_COPY and feedback */
    bool fed_back;
    bool is_overwritten; /* an input whose bytes are gone by the end of the frame */
    bool is_preserved;   /* the opposite. Where nothing could be probed, an input is neither. */
    bool is_witness;     /* an output of ours: what the output source held before its operation ran */
    bool is_passed_on;   /* an output that its operation only read */
    bool is_erratic;     /* an output that differs from run to run */
    size_t port;
};
typedef LIST(struct channel) channel_list;

/* Bytes of the trace's memory, just before an operation, that an allocation starts with. */
struct snapshot {
    size_t place, root;
    struct span span;
    size_t allocation, offset;
};

struct allocation_facts {
    bool is_fresh;    /* the app makes it anew in each frame */
    bool is_unlapped; /* the app takes it from a pool, and was not seen to come round to any member again */
    bool is_visitor;  /* the app moves it about in memory that is, in the model, another allocation's */
    bool is_borrowed; /* its first bytes are the journal's own, which cannot be changed */
    size_t host, offset_in_host; /* of a visitor, in the last frame */
};

struct draft {
    struct arena *arena;
    const struct trace *trace;
    struct context *context;
    struct frames frames;
    size_t frame_count;
    size_t *launches_before; /* each part */
    LIST(struct column) columns;
    channel_list inputs, outputs;
    bool has_varying_input;          /* known once the dead ones are dropped */
    LIST(struct snapshot) snapshots; /* where they overlap, the later in this list counts */
    LIST(struct allocation_facts) facts;
    thneed_model model;
    LIST(const char *) notes;
    double frame_seconds;

    /* Set by a step that finds the frames wrongly cut. */
    size_t frames_to_join, frames_to_skip;
};

/* The steps, in order */

void find_columns(struct draft *draft);
/* Gives the model its allocations, views, rotations and phases, and the columns their commands. */
THNEED_CHECKED thneed_status place_objects(struct draft *draft);
void move_late_writes(struct draft *draft);
/* Runs what the app did before the first frame, and gives each allocation the bytes that this leaves. */
THNEED_CHECKED thneed_status take_initial_bytes(struct draft *draft);
void find_channels(struct draft *draft);
/* Makes the model's commands and ports from the columns and the channels' fates. */
void assemble_model(struct draft *draft);
void find_types(struct draft *draft);

struct mismatch {
    size_t frame, output; /* frame is NONE if there is none */
};

/* Replays every frame against the app's outputs. Differences that undefined memory or non-deterministic
 * kernels explain are warned of, and no mismatch. */
THNEED_CHECKED thneed_status verify_frames(struct draft *draft, thneed_session *session,
                                           struct mismatch *mismatch);
THNEED_CHECKED thneed_status verify_second_run(struct draft *draft, thneed_session *session);
/* Gives each range of memory its role and drops dead inputs, after verify_frames on the same session. Unless
 * it may poison memory, all that changes counts as state. */
THNEED_CHECKED thneed_status find_roles(struct draft *draft, thneed_session *session, bool may_poison);
void decide_fates(struct draft *draft);
/* Has frames joined that only pass one step's result on to the next, or warns if they come unevenly. */
void find_repeated_steps(struct draft *draft);
void find_stages(struct draft *draft);
/* Looks for signs that the model is right for the recorded frames only. */
THNEED_CHECKED thneed_status audit_draft(struct draft *draft);
/* Parts of the audit: offsets that may only seem to repeat, and state or weights made from the first input.
 */
void check_phases(struct draft *draft);
THNEED_CHECKED thneed_status check_seeding(struct draft *draft);
/* Keeps the programs that the frame uses, with this driver's binaries. */
THNEED_CHECKED thneed_status take_programs(struct draft *draft);
void print_summary(const struct draft *draft, const char *path);

/* Shared by the steps */

/* Printed with the summary. */
void draft_note(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
/* Also kept in the model, for whoever replays it. */
void draft_warn(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);

struct replacement {
    const struct event *write;
    struct bytes data;
};
typedef LIST(struct replacement) replacement_list;

/* Takes some of an allocation's first bytes. They last only for the call, unless they are the journal's. */
typedef void setup_taker(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal);

/* The set-up run. Memory that nothing wrote holds the byte undefined. The replacements, if given, swap some
 * writes' bytes. Each byte is taken once at most, and those that are not are 0. */
THNEED_CHECKED thneed_status run_setup(const struct draft *draft, uint8_t undefined,
                                       const replacement_list *replacements, setup_taker *take, void *data);

struct initial_bytes {
    const uint8_t *data;
    bool is_borrowed;
};

/* The set-up run, with a result for each allocation. */
THNEED_CHECKED thneed_status collect_setup(const struct draft *draft, struct arena *arena, uint8_t undefined,
                                           struct initial_bytes **initial);

/* Points the session's ports at the frame's recorded inputs and at buffers, one for each output channel. */
void feed_frame(const struct draft *draft, thneed_session *session, size_t frame, uint8_t *const *buffers);
uint8_t **new_output_buffers(const struct draft *draft);

/* "launch 3 (conv3x3)", for the column's operation. */
const char *describe_column(const struct draft *draft, size_t column);
const char *describe_part(const struct draft *draft, size_t part);
/* The number of frames in which the column's command ran. */
size_t count_events(const struct draft *draft, const struct column *column);

static inline const struct column *column_of(const struct draft *draft, const struct channel *channel)
{
    return &draft->columns.items[channel->column];
}

static inline const struct event *column_sample(const struct column *column)
{
    return column->events[column->sample];
}

static inline const struct event *channel_sample(const struct draft *draft, const struct channel *channel)
{
    return column_sample(column_of(draft, channel));
}

/* Of a channel that is no scalar, in the first phase. */
static inline struct region *channel_region(const struct draft *draft, const struct channel *channel)
{
    struct command *command = &column_of(draft, channel)->commands.items[0];
    return command->operation == OP_READ ? &command->source : &command->target;
}

static inline const struct view *channel_view(const struct draft *draft, const struct channel *channel)
{
    return &draft->model.views.items[channel_region(draft, channel)->view];
}

static inline bool is_linear_channel(const struct draft *draft, const struct channel *channel)
{
    return channel->argument == NONE && !channel_view(draft, channel)->image.type &&
           box_is_linear(&channel_region(draft, channel)->box);
}

/* Whether the column's operation names some of the bytes that the channel moves. */
bool column_touches(const struct draft *draft, const struct column *column, const struct channel *channel);

/* An operation's views by position: a launch's arguments, or a copy's target and source. */
static inline size_t slot_count(const struct command *command)
{
    return command->operation == OP_LAUNCH ? command->launch.arguments.count
                                           : 1 + (command->operation == OP_COPY);
}

/* NULL if that argument is no view. */
static inline size_t *slot_view(const struct command *command, size_t slot)
{
    if (command->operation != OP_LAUNCH)
        return (size_t *)(slot ? &command->source.view : &command->target.view);
    struct argument *argument = &command->launch.arguments.items[slot];
    return argument->kind == ARGUMENT_VIEW ? &argument->view : NULL;
}
