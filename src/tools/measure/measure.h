/* Timing a model. All times are in seconds. Each function uses OpenCL in this process, and takes an arena
 * that ends the process when it is exhausted. */
#pragma once

#include "tools/frames/input_frames.h"
#include "tools/inspect/inspect.h"

struct timing_request {
    const char *device; /* as for a session */
    struct input_frames *inputs;
    size_t frames, warm_up_frames;
    double seconds; /* for bench_model, which ends at the first limit: negative, or frames 0, for none */
};

/* A model as the library runs it, by the host's clock. */
enum load_phase { LOAD_FILE, LOAD_DRIVER, LOAD_PROGRAMS, LOAD_SESSION, LOAD_PHASE_COUNT };

struct benchmark {
    struct target device; /* with the way in which the frames were submitted */
    double load[LOAD_PHASE_COUNT], first_frame;
    size_t programs, programs_without_binary;
    LIST(double) latencies; /* sorted; at least one */
    size_t peak_resident, device_memory;
    bool shares_host_memory;
};

/* Fills in all but the time for the file. */
THNEED_CHECKED thneed_status bench_model(struct arena *arena, const thneed_model *model,
                                         const struct timing_request *request, struct benchmark *benchmark);

/* When each command ran, by the device's own clock. */

/* From the start of its frame's first command. */
struct command_run {
    double start, end;
    bool has_run; /* false in the frames of other phases */
};

/* Medians over the frames in which the command ran. */
struct command_time {
    double duration;
    double gap;   /* from the end of the command before it */
    double share; /* of the time that all commands take */
    size_t runs;  /* at least 1 */
};

struct timed_frame {
    double start;      /* from the start of the first profiled frame */
    double span, busy; /* from its first command's start to its last one's end, and without gaps */
    struct command_run *intervals; /* for each command */
};

/* What a kernel, or a kind of transfer, takes of an average frame. */
struct cost {
    const char *name;
    bool is_transfer;
    size_t count;
    struct command_time time;
};

struct timeline {
    const thneed_model *model;
    struct outline outline;
    struct target device;
    LIST(struct timed_frame) frames;
    struct command_time *timings; /* for each command */
    /* Likewise, for machine code. The operations are of all the launches that are done in each. */
    struct compiled_command *compiled;
    LIST(struct cost) costs; /* kernels in the order of their first launches, and then transfers */
    double span, busy;       /* medians over the frames */
    /* They differ where emulated images rule the gate out. */
    enum submission submission, stored_submission;
    bool emulates_images; /* a command's time then includes the copies to and from them */
};

/* Both counts of frames must be at least 1, and are rounded up to whole turns of the phases. */
THNEED_CHECKED thneed_status timeline_measure(struct arena *arena, const thneed_model *model,
                                              const struct timing_request *request,
                                              struct timeline *timeline);
/* In Chrome's trace event format. */
THNEED_CHECKED thneed_status timeline_write_trace(struct arena *arena, const struct timeline *timeline,
                                                  struct pending_file *file);
