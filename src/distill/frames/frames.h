/* The app's frames, lined up. An operation's position counts within its frame. Each frame holds the same
 * operations, unless the app has entry points: then it has the positions of those that it runs. */
#pragma once

#include "distill/support/notes.h"
#include "distill/trace/trace.h"
#include "graph/variation.h"

struct frames {
    const struct trace *trace;
    size_t count, length;
    size_t **places; /* for each frame and position. Early frames may have other operations between. */
    size_t *launches_before;         /* each position */
    size_t skipped;                  /* the app's frames before these, which count as set-up */
    size_t setup_end;                /* where the operations begin that can belong to the first of these */
    bool was_warmed_up;              /* by skipped frames that were blank, and changed its state */
    const struct timeline *timeline; /* NULL without entry points */
};

struct entry {
    const char *name;
    struct frames runs; /* as if the app did nothing else */
    size_t first_position;
    index_list frames; /* that it runs in */
};

struct timeline {
    LIST(struct entry) entries;
    entry_set *sets;         /* for each frame */
    size_t *numbers;         /* likewise, its place in the history */
    LIST(entry_set) history; /* with the frames that were only watched; empty if their order is not known */
    struct schedule schedule;
    size_t odd_place; /* of an operation that is neither set-up nor an entry point's, or NONE */
};

static inline entry_set frame_entries(const struct frames *frames, size_t frame)
{
    return frames->timeline ? frames->timeline->sets[frame] : ENTRY_FLAG(0);
}

typedef LIST(size_t *) place_lists;
struct frames frames_at(const struct trace *trace, place_lists places, size_t length);

/* What a step gives that finds the frames wrongly cut. All zero if they are right. */
struct recut {
    size_t skip;   /* so many at the start are set-up */
    size_t join;   /* of the rest, each run of so many is one frame */
    bool warms_up; /* the skipped ones are blank, and change the state */
};

static inline bool recut_is_needed(struct recut recut)
{
    return recut.skip || recut.join;
}

struct frames frames_recut(const struct frames *frames, struct recut recut);

/* NULL if the frame does not run that entry point. */
static inline const struct event *frame_operation(const struct frames *frames, size_t frame, size_t position)
{
    size_t place = frames->places[frame][position];
    return place == NONE ? NULL : operation_at(frames->trace, place);
}

/* As the last frame with it has it. */
static inline const struct command *sample_operation(const struct frames *frames, size_t position)
{
    size_t frame = frames->count - 1;
    while (frames->places[frame][position] == NONE)
        frame--;
    return &frame_operation(frames, frame, position)->command;
}

/* From the place of its first operation to after that of its last. */
struct span frame_places(const struct frames *frames, size_t frame);

static inline const struct event *first_operation(const struct frames *frames)
{
    return operation_at(frames->trace, frame_places(frames, 0).start);
}

/* The operand must be a view. */
static inline const struct view *view_in_frame(const struct frames *frames, size_t frame, size_t position,
                                               size_t operand)
{
    return trace_view(frames->trace,
                      operand_view(&frame_operation(frames, frame, position)->command, operand));
}

/* The place after the previous frame's last operation. */
static inline size_t frame_start(const struct frames *frames, size_t frame)
{
    return frame ? frame_places(frames, frame - 1).end : frames->setup_end;
}

/* Equal for frames that would give the same model. */
uint64_t fingerprint_frames(const struct frames *frames);
/* As the app would count it: with the skipped frames, and those that the shim only watched. */
size_t frame_number(const struct frames *frames, size_t frame);
/* Whether some of its transfers may have other bytes than the app's, which the shim did not keep. */
bool has_stand_ins(const struct frames *frames, size_t frame);
/* The frames before the first gap in the journal that follows one of them. */
size_t count_unbroken_frames(const struct frames *frames);
/* "launch 3 (conv3x3)" */
struct description describe_position(const struct frames *frames, size_t position);

/* The stretch of a trace in which the operations repeat. */
struct period {
    size_t start, end;   /* places in the trace */
    size_t length;       /* 0 if nothing repeats */
    enum crossing reads; /* the least explicit kind of read-back that had to be counted */
    size_t uploads;      /* repetitions that got data */
    size_t changes;      /* those that got other data than the one before */
};

/* The stretch holds a launch and a read-back, and by preference is fed with changing data, long and late. */
struct period find_period(const struct trace *trace);
/* Places of operations that read back, from the last, ever more sparsely. A repetition may end at each. */
index_list sample_read_backs(const struct trace *trace, enum crossing reads);

/* Reorders the trace if its threads hide a longer stretch than the period that it has now, and says so. */
bool untangle_threads(struct trace *trace, const struct period *strict);

/* The trace's operations as if the app finished each frame before it began the next. Empty if it does. */
event_list undo_pipelining(const struct trace *trace, const struct period *period);

/* Puts the operations in an order that repeats, if the app's threads or pipelining hid it, and gives the
 * period of that order. */
struct period reorder_into_period(struct trace *trace);

/* A cycle of operations has no beginning of its own. Gives the place at which the app's first whole frame in
 * the stretch begins. */
size_t find_cut(const struct trace *trace, const struct period *period);

/* Cuts the period into frames and adds those before it. Without a period, it guesses at two frames or one. */
THNEED_CHECKED thneed_status find_frames(const struct trace *trace, const struct period *period,
                                         struct frames *frames);

/* The commands of the frame: its operations, and the transfers that belong to every frame rather than to the
 * set-up. */
struct frame_command {
    const struct event **events; /* for each frame; NULL where a transfer did not happen */
    size_t sample;               /* the last frame in which it did */
    size_t position;             /* of the operation that it is, or is attached to */
    size_t operand; /* for a transfer, the one of that operation that has its allocation; else NONE */
    /* Where there are entry points: its own, and itself in terms of that one's runs */
    size_t entry;
    const struct frame_command *in_entry;
};
typedef LIST(struct frame_command) frame_command_list;

/* is_written tells for each root whether a kernel's code can write it, and may be NULL. */
frame_command_list find_frame_commands(struct arena *arena, const struct frames *frames,
                                       const bool *is_written, struct notes *notes);
/* Whether uploads show that a frame is longer, or that the first frames are a tuning loop. */
struct recut recut_by_uploads(const struct frames *frames, const frame_command_list *commands);

static inline const struct event *command_sample(const struct frame_command *command)
{
    return command->events[command->sample];
}

/* These two see a command as if its entry point were the whole app. */
static inline const struct frames *own_frames(const struct frames *frames,
                                              const struct frame_command *command)
{
    return frames->timeline ? &frames->timeline->entries.items[command->entry].runs : frames;
}

static inline const struct frame_command *own_command(const struct frame_command *command)
{
    return command->in_entry ? command->in_entry : command;
}

static inline bool is_write(const struct frame_command *command)
{
    return command_sample(command)->command.operation == OP_WRITE;
}

/* The number of frames in which it ran. */
size_t count_events(const struct frame_command *command);
/* Whether a transfer's bytes differ among the frames from this one on. */
bool varies_from(const struct frame_command *command, size_t first);
