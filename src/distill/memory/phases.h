/* Where commands point can change from frame to frame, and come round again: offsets that walk through a
 * ring, or turns among buffers that other commands name in every frame. Such a command has a variant for each
 * phase. */
#pragma once

#include "distill/frames/commands.h"

struct phases {
    size_t count;
    /* For each position and operand, whether it only names roots that the frame never lets go of, so that its
     * offset in them counts. NULL if no such offset repeats. */
    bool **in_fixed_roots;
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
