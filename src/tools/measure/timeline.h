/* When each command ran, by the device's own clock. All times are in seconds. */
#pragma once

#include "replay/core/session.h"

/* From the start of its frame's first command. */
struct interval {
    double start, end;
    bool has_run; /* false in the frames of other phases */
};

/* Medians over the frames in which the command ran. */
struct command_time {
    double duration;
    double gap;  /* from the end of the command before it */
    size_t runs; /* at least 1 */
};

struct timed_frame {
    double start;               /* from the start of the first profiled frame */
    double span, busy;          /* from its first command's start to its last one's end, and without gaps */
    struct interval *intervals; /* for each command */
};

struct timeline {
    const thneed_model *model;
    struct target device;
    LIST(struct timed_frame) frames;
    struct command_time *timings; /* for each command */
    double span, busy;            /* medians over the frames */
    /* They differ where emulated images rule the gate out. */
    enum submission submission, stored_submission;
    bool emulates_images; /* a command's time then includes the copies to and from them */
};

/* Points session->inputs at the next frame's bytes. */
typedef thneed_status input_setter(void *data, thneed_session *session);

struct timeline_request {
    const char *device; /* as for a session */
    thneed_log_callback *log;
    size_t frames, warm_up_frames; /* At least 1. Both are rounded up to whole turns of the phases. */
    input_setter *set_inputs;
    void *data;
    void (*show_progress)(const char *step, size_t done, size_t total);
};

/* Uses OpenCL in this process. The arena must end the process when it is exhausted. */
THNEED_CHECKED thneed_status timeline_measure(struct arena *arena, const thneed_model *model,
                                              const struct timeline_request *request,
                                              struct timeline *timeline);
