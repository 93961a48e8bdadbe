/* Running a model against the recording, to check it and to learn how it uses its memory. */
#pragma once

#include "distill/ports/ports.h"
#include "replay/core/session.h"

/* Running an assembled model on the app's device, with the recorded data. */
/* Destroy the context even after a failure. */
THNEED_CHECKED thneed_status open_app_device(const struct target *target, struct context **context);

/* One for each output candidate. */
uint8_t **new_output_buffers(struct arena *arena, const struct candidates *candidates);
/* Points the session's ports at the frame's recorded inputs and at such buffers. */
void feed_frame(const struct assembly *assembly, thneed_session *session, size_t frame,
                uint8_t *const *buffers);

/* Replays the recorded frames against the app's outputs. */
struct verification {
    /* With replay's values wherever the app read bytes that nothing had written */
    struct candidates candidates;
    bool *is_erratic;   /* for each output, whether it differs from run to run */
    bool *is_passed_on; /* likewise, whether its preview was always the same */
    bool is_deterministic;
    double frame_seconds;
    struct mismatch {
        size_t frame, output; /* frame is NONE if there is none */
    } mismatch;
};

/* An assembled model, and a session of it or of its file. */
struct subject {
    const struct assembly *assembly;
    thneed_session *session;
    struct context *setup_context; /* in which to run the app's set-up again */
};

/* Differences that undefined memory or non-deterministic kernels explain are warned of, and no mismatch. What
 * an earlier verification, which may be NULL, has explained stays so. */
THNEED_CHECKED thneed_status verify_frames(struct arena *arena, struct subject subject,
                                           const struct verification *earlier, struct notes *notes,
                                           struct verification *verification);
/* Gives the failure that tells the user of the mismatch. */
THNEED_CHECKED thneed_status fail_mismatch(const struct verification *verification);
/* If the app ran one frame, and again on other data, fails unless that run's outputs come out too. */
THNEED_CHECKED thneed_status verify_second_run(struct arena *arena, struct subject subject,
                                               const struct verification *verification);

/* How a frame uses its memory and its inputs. */

/* Bytes whose value before a frame may not matter. */
struct memory_part {
    size_t allocation;
    struct span span;
    bool only_changed; /* without the bytes that no frame changed */
    bool is_scratch;
};
typedef LIST(struct memory_part) memory_part_list;

struct usage {
    /* For each allocation */
    uint8_t **changed; /* a flag for each byte that a frame changed; NULL if none did */
    uint8_t **intact;  /* likewise, for bytes where poison was found intact after a frame */
    bool *is_scratch;  /* as a whole */

    memory_part_list parts;     /* what changes in the other allocations, unless they rotate */
    enum input_effect *effects; /* for each input candidate */
};

/* After verify_frames on the same session. Unless it may poison memory, and the kernels are deterministic,
 * nothing is found to be scratch or unused. */
THNEED_CHECKED thneed_status observe_usage(struct arena *arena, struct subject subject,
                                           const struct verification *verification, bool may_poison,
                                           struct notes *notes, struct usage *usage);

/* Weights, state or scratch? The executor keeps all memory from frame to frame whatever its role, so a wrong
 * label costs nothing. Only leaving bytes out of the file can do harm, and that needs the poison's word. */

/* Both give the layout's allocations with ranges, which point into the initial bytes. */
const struct allocation *assign_state(struct arena *arena, const struct layout *layout,
                                      const struct initial_bytes *initial);
/* Zeroes scratch in the initial bytes, since a copy would double the weights that lie beside it. */
const struct allocation *assign_roles(struct arena *arena, const struct layout *layout,
                                      const struct usage *usage, struct initial_bytes *initial);

/* Where most weights are used only every few frames, by turns, those frames are the layers of one longer
 * frame. */
struct recut recut_by_alike_layers(struct arena *arena, const struct layout *layout,
                                   const struct usage *usage, const struct initial_bytes *initial,
                                   struct notes *notes);

/* The first frames may be a warm-up, which belongs to the set-up. */

/* Scalars that change only while the data stands still were being tuned. Blank frames that come before real
 * ones warm up, and their effect on state is part of the set-up. The allocations have their roles. */
struct recut recut_by_warm_up(const struct candidates *candidates, const struct allocation *allocations);
/* The frames before one that replay got wrong may have been a warm-up that ended in a reset. */
struct recut recut_by_mismatch(const struct candidates *candidates, size_t frame);

/* A model can reproduce every recorded frame and still be wrong for others.
 * Warns of the signs of that, and fails for those that leave no doubt. It needs no device. */
THNEED_CHECKED thneed_status audit_model(struct arena *arena, const struct assembly *assembly,
                                         struct notes *notes);

/* An app may make its first input a reference picture, or the start of a running average. A model holds the
 * result as weights or initial state, which is right for the recorded run only. */
/* Runs the set-up again with other data in that input's place, and warns if it leaves something else. */
THNEED_CHECKED thneed_status check_first_input(struct arena *arena, struct context *context,
                                               const struct assembly *assembly, struct notes *notes);

/* Leaves a model of the trace with only the programs that it launches, and with the binaries of the context
 * in which it has run. */
THNEED_CHECKED thneed_status take_programs(struct arena *arena, struct context *context,
                                           const struct trace *trace, thneed_model *model,
                                           struct notes *notes);
