/* The commands of the frame: its operations, and the transfers that belong to every frame rather than to the
 * set-up. */
#pragma once

#include "distill/frames/frames.h"
#include "distill/support/notes.h"

struct frame_command {
    const struct event **events; /* for each frame; NULL where a transfer did not happen */
    size_t sample;               /* the last frame in which it did */
    size_t position;             /* of the operation that it is, or is attached to */
    size_t operand; /* for a transfer, the one of that operation that has its allocation; else NONE */
};
typedef LIST(struct frame_command) frame_command_list;

frame_command_list find_frame_commands(struct arena *arena, const struct frames *frames, struct notes *notes);
/* Whether uploads show that a frame is longer, or that the first frames are a tuning loop. */
struct recut recut_by_uploads(const struct frames *frames, const frame_command_list *commands);

static inline const struct event *command_sample(const struct frame_command *command)
{
    return command->events[command->sample];
}

static inline bool is_write(const struct frame_command *command)
{
    return command_sample(command)->command.operation == OP_WRITE;
}

/* The number of frames in which it ran. */
size_t count_events(const struct frame_command *command);
/* Whether a transfer's bytes differ among the frames from this one on. */
bool varies_from(const struct frame_command *command, size_t first);
